// Mathematics without <cmath>, shared with a firmware build.
#pragma once

#ifdef __CUDACC__
#define PORTABLE __host__ __device__ inline
#else
#define PORTABLE inline
#endif

namespace portable {
constexpr double pi = 3.14159265358979323846;

PORTABLE double magnitude(double x) { return __builtin_fabs(x); }
PORTABLE double root(double x) { return __builtin_sqrt(x); }
PORTABLE double round_down(double x) { return __builtin_floor(x); }
PORTABLE double sine(double x) { return __builtin_sin(x); }
PORTABLE double wrap_angle(double x) { return x - 2 * pi * round_down(x / (2 * pi) + 0.5); }
} // namespace portable
