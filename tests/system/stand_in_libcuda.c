/* A CUDA driver without a GPU, whose device memory is the process's own. It cannot run code: each kernel writes
   -40 through the pointer that its parameter points to, but `faulty` writes -3 unless ptxas was given -O0. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DOES_NOTHING(name) int name(void) { return 0; }
DOES_NOTHING(cuInit) DOES_NOTHING(cuDevicePrimaryCtxRetain) DOES_NOTHING(cuCtxSetCurrent) DOES_NOTHING(cuCtxGetCurrent)
DOES_NOTHING(cuCtxSynchronize) DOES_NOTHING(cuModuleUnload) DOES_NOTHING(cuMemFree_v2) DOES_NOTHING(cuFuncGetModule)

static struct { char *start; size_t size; } allocations[256];
static int count, optimised = 1;

int cuMemAlloc_v2(char **start, size_t size) {
  allocations[count].size = size;
  *start = allocations[count++].start = calloc(size + 1, 1);
  return 0;
}
int cuPointerGetAttribute(size_t *answer, int attribute, char *pointer) {
  for (int at = 0; at < count; ++at)
    if (pointer == allocations[at].start)
      return *answer = attribute == 11 ? (size_t)pointer : allocations[at].size, 0;
  return 1;
}
int cuMemcpy(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return cuMemcpy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return cuMemcpy(to, from, size); }
int cuModuleLoad(void **module, const char *file) {
  static char bytes[1 << 20];
  FILE *cubin = *module = fopen(file, "r");
  const size_t size = fread(bytes, 1, sizeof bytes, cubin);
  optimised = !memmem(bytes, size, "-O 0", 4) && !memmem(bytes, size, ".debug_info", 11);
  return fclose(cubin);
}
int cuModuleGetFunction(char **function, void *module, const char *name) {
  *function = strdup(name);
  return strstr(name, "setup") != NULL;
}
int cuFuncGetName(char **name, char *function) { return !(*name = function); }
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
  return *offset = 0, *size = 8, index > 0;
}
int cuLaunchKernel(char *function, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *stream, int ****parameters) {
  ***parameters[0] = optimised && !strcmp(function, "faulty") ? -3 : -40;
  return 0;
}
int cuGetProcAddress_v2(const char *name, void **function) { return !(*function = cuLaunchKernel); }
