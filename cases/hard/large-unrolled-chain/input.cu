#include <cstdio>
__device__ __forceinline__ float f0(float x, const float *t, int i) {
  x = x / (t[0] + 2.f);
  x = x * t[i + 1] + 1.5f;
  x = sqrtf(fabsf(x) + 2.f);
  x = x * t[i + 3] + 1.5f;
  x = x > 0 ? x - t[i] : x * .5f;
  x = x > 0 ? x - t[i] : x * .5f;
  return x;
}
__device__ __forceinline__ float f1(float x, const float *t, int i) {
  x = x > 0 ? x - t[i] : x * .5f;
  x = x > 0 ? x - t[i] : x * .5f;
  x = x / (t[2] + 2.f);
  x = x * t[i + 3] + 1.5f;
  x = x > 0 ? x - t[i] : x * .5f;
  x = x * t[i + 5] + 1.5f;
  return x;
}
__device__ __forceinline__ float f2(float x, const float *t, int i) {
  x = x > 0 ? x - t[i] : x * .5f;
  x = x > 0 ? x - t[i] : x * .5f;
  x = x * t[i + 2] + 1.5f;
  x = x > 0 ? x - t[i] : x * .5f;
  x = sqrtf(fabsf(x) + 4.f);
  x = x / (t[5] + 2.f);
  return x;
}
__device__ __forceinline__ float f3(float x, const float *t, int i) {
  x = x * t[i + 0] + 1.5f;
  x = sqrtf(fabsf(x) + 1.f);
  x = x * t[i + 2] + 1.5f;
  x = x * t[i + 3] + 1.5f;
  x = x * t[i + 4] + 1.5f;
  x = x * t[i + 5] + 1.5f;
  return x;
}
__device__ __forceinline__ float f4(float x, const float *t, int i) {
  x = x > 0 ? x - t[i] : x * .5f;
  x = x / (t[1] + 2.f);
  x = x > 0 ? x - t[i] : x * .5f;
  x = x * t[i + 3] + 1.5f;
  x = x / (t[4] + 2.f);
  x = x > 0 ? x - t[i] : x * .5f;
  return x;
}
__device__ __forceinline__ float f5(float x, const float *t, int i) {
  x = x > 0 ? x - t[i] : x * .5f;
  x = x / (t[1] + 2.f);
  x = sqrtf(fabsf(x) + 2.f);
  x = x / (t[3] + 2.f);
  x = x / (t[4] + 2.f);
  x = x > 0 ? x - t[i] : x * .5f;
  return x;
}
__global__ void k(float *o, const float *t) {
  float x = o[threadIdx.x];
#pragma unroll
  for (int i = 0; i < 100; ++i) {
    x = f0(x, t, i);
    x = f1(x, t, i);
    x = f2(x, t, i);
    x = f3(x, t, i);
    x = f4(x, t, i);
    x = f5(x, t, i);
  }
#pragma unroll
  for (int i = 0; i < 100; ++i) {
    x = f0(x, t, i);
    x = f1(x, t, i);
    x = f2(x, t, i);
    x = f3(x, t, i);
    x = f4(x, t, i);
    x = f5(x, t, i);
  }
#pragma unroll
  for (int i = 0; i < 100; ++i) {
    x = f0(x, t, i);
    x = f1(x, t, i);
    x = f2(x, t, i);
    x = f3(x, t, i);
    x = f4(x, t, i);
    x = f5(x, t, i);
  }
  o[threadIdx.x] = x;
}
int main() {
  k<<<1, 1>>>(0, 0);
  puts("x");
}
