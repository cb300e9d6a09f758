#pragma once

#include "cushrink/investigation/wrong_code/verdict/judge.h"

namespace cushrink {

struct Narrowed {
  Source ptx;
  WrongLaunch wrong;
};

/// The accused launch as one block, and one thread or one warp, as far as the same word stays wrong. The PTX
/// has the place of that thread in it.
Narrowed narrowLaunch(const Accusation &accusation, const Assembler &assembler, const Runner &runner);

} // namespace cushrink
