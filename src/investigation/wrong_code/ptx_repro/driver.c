/* Makes one launch with two builds of a kernel, and compares the memory that they leave.
       driver launch.txt expected.cubin actual.cubin [TRIES [KERNEL]]
   It exits with 1 if they differ, 0 if not, and 2 if it cannot tell. In launch.txt, bytes are in hexadecimal.
   The memory lies at the addresses that it had in the original program. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *cuda;
static char **arguments;
#define CALL(function, ...) ((int (*)())dlsym(cuda, #function))(__VA_ARGS__)
#define MUST(function, ...) (CALL(function, __VA_ARGS__) == 0 ? (void)0 : fail(#function))

static struct { unsigned grid[3], block[3], shared; void *stream, *attributes; unsigned count; } shape;
static struct { long id; unsigned value[16]; } attributes[2] = {{4}, {2}}; /* cluster, cooperative */
static struct Item { char *kind, *name, *bytes, *expected, *actual; size_t address, size; } *items;
static size_t count;

static void fail(const char *what) { fprintf(stderr, "%s failed\n", what), exit(2); }
static void hang(int signal) { (void)!write(1, "the kernel does not end\n", 24), _exit(1); }

/* The addresses are taken by chance, and another process has another layout. */
static void startAgain(void) {
  const char *turn = getenv("REPRO_TURN");
  if (!turn || *turn < '9') setenv("REPRO_TURN", (char[]){turn ? *turn + 1 : '1', 0}, 1), execv("/proc/self/exe", arguments);
}

/* A wrong build may read shared memory that the kernel has not set, which would otherwise often be 0. */
static void fillSharedMemory(void) {
  static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.entry fill() { .shared .b32 all[12288];"
      ".reg .b32 at, end; .reg .pred more; mov.u32 at, all; add.u32 end, at, 49152; L: st.volatile.shared.u32 [at], 0xA5A5A5A5;"
      "add.u32 at, at, 4; setp.lt.u32 more, at, end; @more bra L; }";
  void *module, *kernel;
  if (CALL(cuModuleLoadDataEx, &module, ptx, 0, NULL, NULL) == 0 && CALL(cuModuleGetFunction, &kernel, module, "fill") == 0)
    MUST(cuLaunchKernel, kernel, 1024, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

static void map(size_t address, size_t size) {
  static size_t mapped;
  const size_t chunk = 32 << 20;
  int device[8] = {1, 0, 1, 0}, access[3] = {1, 0, 3};
  for (size_t at = address / chunk * chunk, given, memory; at < address + size; at += chunk) {
    if (at < mapped) continue;
    MUST(cuMemAddressReserve, &given, chunk, 0L, at, 0L);
    if (given != at) startAgain(), fail("reserving the original addresses");
    MUST(cuMemCreate, &memory, chunk, device, 0L), MUST(cuMemMap, at, chunk, 0L, memory, 0L);
    MUST(cuMemSetAccess, at, chunk, access, 1L);
    mapped = at + chunk;
  }
}

/* The bytes hold its resource, sampling and array descriptors, the extent of an array's copy, and the data. */
static void makeTexture(size_t wanted, size_t *words, size_t size) {
  size_t handle = 0, *data = words + 39, copy[25] = {[4] = 1, (size_t)data, [15] = 3, [22] = words[36], words[37], words[38]};
  if ((int)*words == 0) MUST(cuArray3DCreate_v2, words + 1, words + 31), copy[18] = words[1], MUST(cuMemcpy3D_v2, copy);
  else MUST(cuMemAlloc_v2, words + 1, size), MUST(cuMemcpyHtoD_v2, words[1], data, size - 39 * sizeof *words);
  while (handle < wanted) MUST(cuTexObjectCreate, &handle, words, words + 18, NULL);
  if (handle != wanted) fail("giving a texture its handle");
}

static void readLaunch(const char *path) {
  FILE *file = fopen(path, "r");
  unsigned *grid = shape.grid, *block = shape.block, *cluster = attributes[0].value;
  if (!file || fscanf(file, "version 1 grid %u %u %u block %u %u %u cluster %u %u %u shared %u cooperative %u", grid,
                      grid + 1, grid + 2, block, block + 1, block + 2, cluster, cluster + 1, cluster + 2,
                      &shape.shared, attributes[1].value) != 11)
    fail("reading the launch");
  shape.attributes = attributes + !*cluster, shape.count = !!*cluster + attributes[1].value[0];
  for (struct Item item = {0}; fscanf(file, "%ms %ms %ms", &item.kind, &item.name, &item.bytes) == 3;) {
    for (item.size = 0; item.bytes[2 * item.size] && item.bytes[2 * item.size + 1]; ++item.size)
      item.bytes[item.size] = strtol((char[]){item.bytes[2 * item.size], item.bytes[2 * item.size + 1], 0}, 0, 16);
    if (*item.kind == 'm') map(item.address = strtoul(item.name, 0, 16), item.size);
    if (*item.kind == 't') makeTexture(atol(item.name), (size_t *)item.bytes, item.size);
    else (items = realloc(items, (count + 1) * sizeof item))[count] = item, ++count;
  }
}

static int run(const char *cubin) {
  void *module, *kernel, **parameters = calloc(count + 1, sizeof *parameters);
  size_t used = 0, size;
  MUST(cuModuleLoad, &module, cubin), MUST(cuModuleGetFunction, &kernel, module, arguments[4] && arguments[5] ? arguments[5] : "cushrink_kernel");
  for (struct Item *item = items; item < items + count; ++item) {
    if (*item->kind == 'v') MUST(cuModuleGetGlobal_v2, &item->address, &size, module, item->name);
    if (*item->kind == 'p') parameters[used++] = item->bytes;
    else if (item->size && item->bytes) MUST(cuMemcpyHtoD_v2, item->address, item->bytes, item->size);
    else item->size = size, item->bytes = 0;
  }
  CALL(cuFuncSetAttribute, kernel, 8, shape.shared), CALL(cuFuncSetAttribute, kernel, 14, !!*attributes[0].value);
  fillSharedMemory();
  MUST(cuLaunchKernelEx, &shape, kernel, parameters, NULL);
  const int status = CALL(cuStreamSynchronize, NULL);
  for (struct Item *item = items; status == 0 && item < items + count; ++item)
    if (*item->kind != 'p') MUST(cuMemcpyDtoH_v2, item->actual = calloc(item->size + 4, 1), item->address, item->size);
  return status;
}

int main(int argc, char **argv) {
  void *context;
  if (argc < 4 || !(cuda = dlopen("libcuda.so.1", RTLD_NOW))) fail("loading the driver");
  MUST(cuInit, 0), MUST(cuDevicePrimaryCtxRetain, &context, 0), MUST(cuCtxSetCurrent, context);
  arguments = argv, readLaunch(argv[1]);
  if (run(argv[2]) != 0) fail("the reference build");
  for (size_t at = 0; at < count; ++at) items[at].expected = items[at].actual;
  signal(SIGALRM, hang);
  for (int tries = argc > 4 ? atoi(argv[4]) : 1, status; tries > 0; --tries) {
    alarm(10);
    if ((status = run(argv[3])) != 0) return printf("the kernel faults with error %d\n", status), 1;
    for (struct Item *item = items; item < items + count; ++item)
      for (size_t at = 0; item->actual && at < item->size; at += 4) {
        const int expected = *(int *)(item->expected + at), actual = *(int *)(item->actual + at);
        if (expected != actual) return printf("%s + %zu: expected %d, actual %d\n", item->name, at, expected, actual), 1;
      }
  }
  return puts("the builds agree"), 0;
}
