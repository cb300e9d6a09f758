#pragma once

#include "cushrink/target/launch/bench.h"

namespace cushrink {

/// The language of a launch's program, in which an expression that becomes an input keeps the value that it
/// has when the program runs.
SharedLanguage withRunTimeValues(SharedLanguage language, std::shared_ptr<const Bench> bench);

} // namespace cushrink
