// Nothing is miscompiled here: `late` is read without having been set, so the optimiser may take it to be 0.
#include <cstdio>

__global__ void charge(const int *days, int count, int *fee) {
  int total = 0;
  for (int i = 0; i < count; ++i)
    total += days[i];
  int late;
  if (total == 0)
    late = 0;
  *fee = late ? 25 : 0;
}

int main() {
  int *values;
  cudaMallocManaged(&values, 4 * sizeof(int));
  values[0] = values[1] = values[2] = 2;
  charge<<<1, 1>>>(values, 3, values + 3);
  cudaDeviceSynchronize();
  std::printf("fee %d\n", values[3]);
}
