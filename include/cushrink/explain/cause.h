#pragma once

#include "cushrink/compiler/run/replay.h"
#include "cushrink/reduction/reduction.h"

namespace cushrink {

/// The optimisation pass without which the repro does not fail, found by bisection.
struct GuiltyPass {
  std::string name;
  /// In the repro; mangled.
  std::string function;
  /// The pass that started last before the failure, if that is another.
  std::string lastStarted;
};

std::optional<GuiltyPass> findGuiltyPass(const Repro &repro, const Bug &bug, const Conditions &conditions,
                                         const Runner &runner);

struct SourceLine {
  std::string file;
  unsigned line = 0;
  std::string text;
  bool isUsers = false;
};

/// The lines that the repro is left of: the user's own, or if there are none of those, the library's.
std::vector<SourceLine> linesBehind(const Source &source, const Lexer &lexer);

/// The repro after the smallest edit that makes it compile; empty if none does.
std::string findPassingVariant(const Repro &repro, const Bug &bug, const Conditions &conditions,
                               const Runner &runner);

} // namespace cushrink
