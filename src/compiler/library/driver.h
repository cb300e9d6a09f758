/* What the drivers share. Each takes the library's file, then options and inputs in any order. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int (*Function)();

static void *open_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library)
    exit(fprintf(stderr, "driver: error while loading shared libraries: %s\n", dlerror()) > 0);
  return library;
}

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0)
    exit(fprintf(stderr, "error: cannot read %s\n", path) > 0);
  *size = ftell(file);
  char *bytes = calloc(*size + 1, 1);
  rewind(file);
  *size = fread(bytes, 1, *size, file);
  fclose(file);
  return bytes;
}

/* The rest of an argument that starts so; else null. */
static char *after(char *argument, const char *start) {
  return strncmp(argument, start, strlen(start)) == 0 ? argument + strlen(start) : NULL;
}

/* Prints the log, and ends the program unless the call succeeded. */
static void check(int status, const char *call, Function get_size, Function get_log, void *handle) {
  size_t size = 0;
  if (handle && get_size(handle, &size) == 0 && size > 1) {
    char *log = calloc(size + 1, 1);
    get_log(handle, log);
    fprintf(stderr, "%s\n", log);
    free(log);
  }
  if (status != 0)
    exit(fprintf(stderr, "%s returned %d\n", call, status) > 0);
}
