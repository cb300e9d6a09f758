/* A CUDA driver without a GPU, whose device memory is the process's own. It cannot run code. Each kernel that
   stores anything writes -40, or -3 if its cubin has the three-way minimum that only an optimising ptxas makes for
   sm_90. It writes to a variable named out* if there is one, and else through the pointer that its parameter
   points to. The undo log's code is done here in C. */
#define _GNU_SOURCE
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DOES_NOTHING(name) int name(void) { return 0; }
DOES_NOTHING(cuInit) DOES_NOTHING(cuDevicePrimaryCtxRetain) DOES_NOTHING(cuCtxSetCurrent) DOES_NOTHING(cuCtxGetCurrent)
DOES_NOTHING(cuModuleUnload) DOES_NOTHING(cuStreamIsCapturing) DOES_NOTHING(cuMemFree_v2)
DOES_NOTHING(cuStreamSynchronize) DOES_NOTHING(cuMemCreate) DOES_NOTHING(cuMemMap) DOES_NOTHING(cuMemSetAccess)
DOES_NOTHING(cuFuncSetAttribute)

typedef struct { char *cubin; char variables[64][8192]; } Module;
typedef struct { Module *module; char *name; } Function;
typedef struct { char *address, *slot, before[32], expected[32]; } Entry;
typedef struct { void *table; Entry *entries; unsigned mask, capacity, count, differing; } Log;

static struct { char *start; size_t size; } allocations[64];
static int count, streamError;

int cuStreamQuery(void) { return streamError; }
int cuDeviceGetAttribute(int *value, int attribute) { return *value = attribute == 75 ? 9 : 0, 0; }
int cuMemAddressReserve(void **start, size_t size, size_t alignment, void *wanted) {
  *start = mmap(getenv("ADDRESSES_ARE_TAKEN") && (size_t)wanted >> 44 == 5 ? NULL : wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return 0;
}
int cuMemAlloc_v2(void **start, size_t size) {
  /* The program's are small, and lie where no other process has anything. */
  cuMemAddressReserve(start, size, 0, size < 4096 ? (char *)0x500000000000 + 4096 * count : NULL);
  allocations[count].size = size;
  allocations[count++].start = *start;
  return 0;
}
int cuMemGetAddressRange_v2(char **start, size_t *size, char *pointer) {
  for (int at = 0; at < count; ++at)
    if (pointer >= allocations[at].start && pointer < allocations[at].start + allocations[at].size)
      return *start = allocations[at].start, *size = allocations[at].size, 0;
  return 1;
}
#define COPIES(name) int name(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
COPIES(cuMemcpyHtoD_v2) COPIES(cuMemcpyDtoH_v2) COPIES(cuMemcpyHtoDAsync_v2) COPIES(cuMemcpyDtoHAsync_v2)
int cuMemsetD8Async(void *to, unsigned char value, size_t size) { return !memset(to, value, size); }

static Elf64_Shdr *sectionOf(Module *module, const char *prefix, const char *name) {
  Elf64_Ehdr *header = (void *)module->cubin;
  Elf64_Shdr *sections = (void *)(module->cubin + header->e_shoff);
  for (int at = 0; at < header->e_shnum; ++at) {
    const char *own = module->cubin + sections[header->e_shstrndx].sh_offset + sections[at].sh_name;
    if (!strncmp(own, prefix, strlen(prefix)) && !strcmp(own + strlen(prefix), name))
      return sections + at;
  }
  return NULL;
}
static void *variableOf(Module *module, const char *prefix, size_t *size) {
  Elf64_Shdr *table = sectionOf(module, ".symtab", "");
  Elf64_Sym *symbols = (void *)(module->cubin + table->sh_offset);
  for (size_t at = 0; at < table->sh_size / sizeof *symbols && at < 64; ++at)
    if (!strncmp(module->cubin + sectionOf(module, ".strtab", "")->sh_offset + symbols[at].st_name, prefix, strlen(prefix)))
      return *size = symbols[at].st_size, module->variables[at];
  return NULL;
}
static int hasInstruction(Function *function, int opcode) {
  Elf64_Shdr *code = sectionOf(function->module, ".text.", function->name);
  for (size_t at = 0; at < code->sh_size; at += 16)
    if ((*(short *)(function->module->cubin + code->sh_offset + at) & 0x1ff) == opcode)
      return 1;
  return 0;
}

int cuModuleLoadDataEx(Module **module, const char *image) {
  const Elf64_Ehdr *header = (void *)image;
  if (memcmp(image, ELFMAG, 4))
    return 1;
  const size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
  (*module = calloc(1, sizeof(Module)))->cubin = memcpy(malloc(size), image, size);
  return 0;
}
int cuModuleLoad(Module **module, const char *name) {
  static char bytes[1 << 20];
  FILE *file = fopen(name, "r");
  fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return cuModuleLoadDataEx(module, bytes);
}
int cuModuleGetGlobal_v2(void **address, size_t *size, Module *module, const char *name) {
  return !(*address = variableOf(module, name, size));
}
int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  *(*function = malloc(sizeof(Function))) = (Function){module, strdup(name)};
  return !sectionOf(module, ".text.", name);
}
int cuFuncGetModule(Module **module, Function *function) { return !(*module = function->module); }
int cuFuncGetName(char **name, Function *function) { return !(*name = function->name); }
int cuFuncGetParamInfo(Function *function, size_t index, size_t *offset, size_t *size) {
  Elf64_Shdr *notes = sectionOf(function->module, ".nv.info.", function->name);
  *offset = 0, *size = 8;
  return index > 0 || !memmem(function->module->cubin + notes->sh_offset, notes->sh_size, "\x04\x17\x0c", 4);
}

static void touch(Module *module, void *address) {
  size_t size;
  Log **log = variableOf(module, "cushrink_log", &size);
  if (log == NULL)
    return;
  Entry *entry = (*log)->entries + (*log)->count++;
  memcpy(entry->before, entry->address = (char *)((size_t)address & -32), 32);
}
static int settle(Log *log, long actions) {
  for (Entry *entry = log->entries; entry < log->entries + log->count; ++entry) {
    if (actions & 1)
      memcpy(entry->expected, entry->address, 32);
    if (actions & 2)
      log->differing |= memcmp(entry->expected, entry->address, 32) != 0;
    if (actions & 4)
      memcpy(entry->address, entry->before, 32);
  }
  return 0;
}
/* As a generated `main` does for such a kernel: the parameter leads to one array, and that to another. */
static int setUp(Module *module) {
  static void *spare[4];
  size_t size;
  void **first = variableOf(module, "cushrink_memory0", &size) ?: spare;
  *first = variableOf(module, "cushrink_memory1", &size) ?: spare + 1;
  *(void **)variableOf(module, "cushrink_parameters", &size) = first;
  return 0;
}
/* With LEFTOVER set, an optimised kernel faults if it runs after one with guards: only the next one if it
   is "next", and else every one, by a file of that name. */
static int faultsOnLeftover(Function *function, int isOptimised) {
  static int followsGuards;
  size_t size;
  const char *which = getenv("LEFTOVER");
  const int hasGuards = variableOf(function->module, "cushrink_strayed", &size) != NULL;
  const int faults = which && isOptimised && (followsGuards || access(which, F_OK) == 0);
  if (which && hasGuards && strcmp(which, "next"))
    fclose(fopen(which, "w"));
  followsGuards = hasGuards;
  return faults;
}
int cuLaunchKernelEx(void *shape, Function *function, void ***parameters) {
  enum { genericStore = 0x185, globalStore = 0x186, threeWayMinimum = 0x00f };
  size_t size;
  if (!strcmp(function->name, "cushrink_settle"))
    return settle(*parameters[0], (long)*parameters[1]);
  if (!strcmp(function->name, "cushrink_setup"))
    return setUp(function->module);
  if (faultsOnLeftover(function, hasInstruction(function, threeWayMinimum)))
    return streamError = 700, 0;
  int *place = variableOf(function->module, "out", &size);
  if (place == NULL && cuFuncGetParamInfo(function, 0, &size, &size) == 0) {
    touch(function->module, *parameters[0]);
    touch(function->module, place = *(int **)*parameters[0] + 1);
  }
  if (place != NULL && (hasInstruction(function, globalStore) || hasInstruction(function, genericStore)))
    *place = hasInstruction(function, threeWayMinimum) ? -3 : -40;
  return 0;
}
int cuLaunchKernel(Function *function, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *stream, void *parameters) {
  return cuLaunchKernelEx(NULL, function, parameters);
}
int cuGetProcAddress_v2(const char *name, void **function) { return !(*function = cuLaunchKernel); }
