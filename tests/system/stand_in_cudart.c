/* As much of the CUDA runtime as a generated `main` calls, on top of stand_in_libcuda.c. It knows one kernel, and
   one managed variable. */
#define _GNU_SOURCE
#include <elf.h>
#include <string.h>

int cuModuleLoadDataEx(void **module, const char *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name);
int cuLaunchKernelEx(void *shape, void *function, void *parameters);

#define GIVES(name, status) int name(void) { return status; }
GIVES(__cudaRegisterFatBinaryEnd, 0) GIVES(__cudaUnregisterFatBinary, 0) GIVES(__cudaRegisterVar, 0)
GIVES(__cudaPushCallConfiguration, 0) GIVES(__cudaPopCallConfiguration, 0) GIVES(__cudaGetKernel, 0)
GIVES(cudaDeviceSynchronize, 0) GIVES(__cudaInitModule, 1)

typedef struct { int magic; short version, headerBytes; size_t bytes; } Fatbin;
static void *module, *kernel;
/* The code of a -G build is compressed, and counts as right. */
static int right = -40;

void **__cudaRegisterFatBinary(Fatbin **wrapper) {
  const Elf64_Ehdr *image = memmem(wrapper[1], wrapper[1]->headerBytes + wrapper[1]->bytes, ELFMAG, SELFMAG);
  /* The link stub registers one too, which has no kernel. */
  if (kernel == NULL && image != NULL && image->e_machine == EM_CUDA && image->e_ehsize == sizeof *image)
    cuModuleLoadDataEx(&module, (const char *)image);
  return &module;
}
void __cudaRegisterFunction(void **handle, void *stub, char *name) {
  if (module == NULL || cuModuleGetFunction(&kernel, module, name) != 0)
    kernel = NULL;
}
void __cudaRegisterManagedVar(void **handle, void **pointer, void *address, char *name) {
  size_t size;
  if (kernel == NULL || cuModuleGetGlobal_v2(pointer, &size, module, name) != 0)
    *pointer = &right;
}
int __cudaLaunchKernel(void) { return kernel != NULL && cuLaunchKernelEx(NULL, kernel, NULL); }
