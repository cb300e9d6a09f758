#include "depot.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

int main(int argc, char **argv) {
  if (argc != 3)
    return std::fprintf(stderr, "usage: program BINS TARIFF-FILE\n"), 2;
  std::ifstream file(argv[2]);
  const std::vector<int> tariffs{std::istream_iterator<int>(file), {}};
  if (tariffs.size() != 8)
    return std::fprintf(stderr, "expected 8 tariffs in %s\n", argv[2]), 2;
  const auto start = std::chrono::steady_clock::now();
  const Totals totals = simulate(std::atoi(argv[1]), 12, tariffs);
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  std::printf("simulated in %.1f us\n", took.count());
  std::printf("stock %lld reserve %lld shortest %d\n", totals.stock, totals.reserve, totals.shortest);
}
