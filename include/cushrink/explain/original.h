#pragma once

#include "cushrink/explain/explanation.h"

namespace cushrink {

/// What has been learnt from the repro, tried on the user's own source with `tryOriginal`.

/// It needs no sweep, so it can be looked for beside that.
void lookForPatch(const Task &task, const Repro &repro, const Bug &bug, const TryCommand &tryOriginal,
                  const HasTime &hasTime, Explanation &explanation);

/// Once something is known to help, a compile is made only if it is `affordable`. With `hasSpareTime`, every
/// toolkit that compiles the repro is confirmed.
void checkOnOriginal(const Task &task, const Repro &repro, const Bug &bug, const TryCommand &tryOriginal,
                     const HasTime &affordable, const HasTime &hasSpareTime, Explanation &explanation);

} // namespace cushrink
