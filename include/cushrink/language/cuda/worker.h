#pragma once

#include "cushrink/language/cuda/analysis.h"

/// Clang runs in a child, a second copy of this program, under limits. If it crashes or hangs, results are
/// missing.
namespace cushrink {

struct Products {
  bool review = false;
  bool graph = false;
  Words passes;
};

struct Parsed {
  std::optional<Review> review;
  Listing listing;
  /// What it took; 0 if Clang did not finish.
  double seconds = 0;
};

/// `secondsBefore` is what the text that this one came from took.
Parsed listInWorker(const ParseSetting &setting, const ParseInput &input, const Products &wanted,
                    double secondsBefore, const Runner &runner);
/// Without an outline, the prelude is never sliced.
Prelude outlineInWorker(std::string text, const std::string &standard, const Runner &runner);

/// If these are a worker's arguments, does its work and returns the exit status. Call first in `main`.
std::optional<int> serveAsWorker(int argc, char **argv);

} // namespace cushrink
