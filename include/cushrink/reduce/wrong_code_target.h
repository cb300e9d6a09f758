#pragma once

#include "cushrink/reduce/target.h"

namespace cushrink {

/// A build that is trusted: the user's command with these flags added, by this toolkit.
struct Reference {
  Words flags;
  std::optional<Toolkit> toolkit;

  Command applyTo(const Command &command) const;
  std::string describe() const;
};

/// -Xptxas -O0, and -G.
std::vector<Reference> defaultReferences();

/// The name and driver of the first GPU; empty if there is none.
std::string findGpu();

/// The target for --wrong-code: the program prints or returns something else than its reference builds, which
/// agree and repeat. Null if it prints the same. Throws if it needs a GPU and there is none, or cannot be
/// judged.
std::unique_ptr<Target> wrongCodeTarget(const Task &task, std::vector<Reference> references);

} // namespace cushrink
