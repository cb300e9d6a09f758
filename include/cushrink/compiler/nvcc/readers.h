#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// The host compiler, and then the newest and the oldest of the other toolkits.
std::vector<Replay> otherReadersFor(const Task &task, const Form &form);

} // namespace cushrink
