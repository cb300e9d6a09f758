#include "../library/driver.h"

#define NVVM(name) ((Function)dlsym(library, "nvvm" #name))
#define CHECK(name, ...) \
  check(NVVM(name)(program, __VA_ARGS__), "nvvm" #name, NVVM(GetProgramLogSize), NVVM(GetProgramLog), program)

/* Compiles modules with libNVVM. `--call-verify` verifies them first, and `--call-only-verify` does no more.
   `--call-lazy=FILE` adds a library such as libdevice. */
int main(int argc, char **argv) {
  void *library = open_library(argv[1]), *program = NULL;
  const char *options[argc];
  int option_count = 0, verifies = 0, compiles = 1;
  size_t size = 0;
  NVVM(CreateProgram)(&program);
  for (int at = 2; at < argc; ++at) {
    const char *lazy = after(argv[at], "--call-lazy=");
    if (argv[at][0] != '-' || lazy) {
      const char *module = read_file(lazy ? lazy : argv[at], &size);
      if (lazy)
        CHECK(LazyAddModuleToProgram, module, size, lazy);
      else
        CHECK(AddModuleToProgram, module, size, argv[at]);
    } else if (after(argv[at], "--call-")) {
      verifies = 1;
      compiles = compiles && !after(argv[at], "--call-only-verify");
    } else {
      options[option_count++] = argv[at];
    }
  }
  if (verifies)
    CHECK(VerifyProgram, option_count, options);
  if (compiles)
    CHECK(CompileProgram, option_count, options);
  return 0;
}
