#pragma once

#include "cushrink/investigation/investigation.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

/// For --test, by C-Vise's convention: the script runs in a scratch folder that holds the candidate under the
/// input's own name, and exits with 0 if it is interesting.
std::unique_ptr<Investigation> findByScript(const Brief &brief);

} // namespace cushrink
