#include "../library/driver.h"

#define NVRTC(name) ((Function)dlsym(library, "nvrtc" #name))

/* Compiles one source with NVRTC. `--call-header=NAME FILE` is a header in memory, and `--call-name=EXPRESSION`
   a name expression. */
int main(int argc, char **argv) {
  void *library = open_library(argv[1]), *program = NULL;
  const char *options[argc], *names[argc], *headers[argc], *header_names[argc], *source = NULL;
  int option_count = 0, name_count = 0, header_count = 0;
  size_t size = 0;
  for (int at = 2; at < argc; ++at) {
    if ((header_names[header_count] = after(argv[at], "--call-header=")))
      headers[header_count++] = read_file(argv[++at], &size);
    else if ((names[name_count] = after(argv[at], "--call-name=")))
      ++name_count;
    else if (at == argc - 1)
      source = argv[at];
    else
      options[option_count++] = argv[at];
  }
  NVRTC(CreateProgram)(&program, read_file(source, &size), source, header_count, headers, header_names);
  for (int at = 0; at < name_count; ++at)
    NVRTC(AddNameExpression)(program, names[at]);
  const int status = NVRTC(CompileProgram)(program, option_count, options);
  check(status, "nvrtcCompileProgram", NVRTC(GetProgramLogSize), NVRTC(GetProgramLog), program);
  return 0;
}
