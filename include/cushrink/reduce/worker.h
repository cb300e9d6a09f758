#pragma once

#include "cushrink/clang/analysis.h"

#include <map>
#include <stop_token>

/// Clang runs in a child, a second copy of this program, under limits. If it crashes or hangs, results are
/// missing.
namespace cushrink {

/// Above this size a review costs more than the test, and the compiler's own warnings must do.
constexpr std::size_t mostReviewedBytes = 100'000;

struct Listing {
  std::optional<DependencyGraph> graph;
  /// Comes with every listing of a text that is small enough.
  std::optional<Review> review;
  /// By the name of the pass.
  std::map<std::string, Candidates> candidates;
};

Listing listInWorker(const ParseInput &input, const Words &passes, bool withGraph);
std::optional<Review> reviewInWorker(const ParseInput &input, const std::stop_token &cancel = {});
/// Without an outline, the prelude is never sliced.
Prelude outlineInWorker(std::string text, const std::string &standard);

/// If these are a worker's arguments, does its work and returns the exit status. Call first in `main`.
std::optional<int> serveAsWorker(int argc, char **argv);

} // namespace cushrink
