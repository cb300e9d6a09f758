#include "../library/driver.h"

#define NVRTC(name) ((Function)dlsym(nvrtc, "nvrtc" #name))
/* Before CUDA 12.3 the functions have only versioned names. */
#define LINK(name) \
  ((Function)dlsym(library, dlsym(library, "nvJitLinkCreate") ? "nvJitLink" #name : "__nvJitLink" #name "_12_0"))
#define CHECK(name, status) check(status, "nvJitLink" #name, LINK(GetErrorLogSize), LINK(GetErrorLog), linker)

static char *compile_to_lto_ir(void *nvrtc, const char *path, int count, const char **options, size_t *size) {
  void *program = NULL;
  NVRTC(CreateProgram)(&program, read_file(path, size), path, 0, NULL, NULL);
  const int status = NVRTC(CompileProgram)(program, count, options);
  check(status, "nvrtcCompileProgram", NVRTC(GetProgramLogSize), NVRTC(GetProgramLog), program);
  NVRTC(GetLTOIRSize)(program, size);
  char *ir = malloc(*size);
  NVRTC(GetLTOIR)(program, ir);
  return ir;
}

/* Links inputs with nvJitLink; each one's suffix says what it is. A .cu is first compiled by the NVRTC of
   `--call-nvrtc=FILE`, with each `--call-nvrtc-option=OPTION`. */
int main(int argc, char **argv) {
  /* In the order of nvJitLinkInputType. */
  const char *suffixes[] = {".cu", ".cubin", ".ptx", ".ltoir", ".fatbin", ".o", ".a", ".index", "", "", ".any"};
  void *library = open_library(argv[1]), *nvrtc = NULL, *linker = NULL;
  const char *options[argc], *nvrtc_options[argc];
  int option_count = 0, nvrtc_count = 0;
  for (int at = 2; at < argc; ++at) {
    if (after(argv[at], "--call-nvrtc="))
      nvrtc = open_library(after(argv[at], "--call-nvrtc="));
    else if ((nvrtc_options[nvrtc_count] = after(argv[at], "--call-nvrtc-option=")))
      ++nvrtc_count;
    else if (argv[at][0] == '-')
      options[option_count++] = argv[at];
  }
  const int status = LINK(Create)(&linker, option_count, options);
  CHECK(Create, status);
  for (int at = 2; at < argc; ++at) {
    for (int type = 0; argv[at][0] != '-' && type <= 10; ++type) {
      if (strcmp(strrchr(argv[at], '.'), suffixes[type]) != 0)
        continue;
      size_t size = 0;
      const char *data = type == 0 ? compile_to_lto_ir(nvrtc, argv[at], nvrtc_count, nvrtc_options, &size) : read_file(argv[at], &size);
      if (size > 0)
        CHECK(AddData, LINK(AddData)(linker, type == 0 ? 3 : type, data, size, argv[at]));
    }
  }
  CHECK(Complete, LINK(Complete)(linker));
  return 0;
}
