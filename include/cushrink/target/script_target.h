#pragma once

#include "cushrink/target/target.h"

namespace cushrink {

/// The target for --test, by C-Vise's convention: the script runs in a scratch folder that holds the
/// candidate under the input's own name, and exits with 0 if it is interesting. Null if the input itself is
/// not.
std::unique_ptr<Target> scriptTarget(const Task &task, const fs::path &script);

} // namespace cushrink
