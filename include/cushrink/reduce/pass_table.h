#pragma once

#include "cushrink/clang/analysis.h"
#include "cushrink/syntax/origins.h"

#include <variant>

namespace cushrink {

enum class Language : std::uint8_t { Cuda, Ptx };

struct Pass {
  using OnTokens = Candidates (*)(const Tokens &);
  using OnTokensAndPrelude = Candidates (*)(const Tokens &, const Prelude &);
  using OnGraph = Candidates (*)(const Slicer &, const Source &, const Clues &);
  using OnAst = Candidates (*)(Ast &);

  enum Trait : std::uint16_t {
    /// As in `Offer`.
    Bulk = 1,
    Ordered = 2,
    MayGrow = 4,
    /// Runs however little it removes, because it helps the others.
    Always = 8,
    /// Removes so much at once that it needs the dependency graph and is worth many repairs.
    Slices = 16,
    /// Runs only when the others have nothing left to find, or Clang cannot read the text.
    LastResort = 32,
    /// Runs once, after the fixed point.
    Final = 64,
    WrongCodeOnly = 128,
    /// Its candidates are probes, of which the first that fails is wanted.
    Locates = 256,
  };

  StringRef name;
  std::variant<OnTokens, OnTokensAndPrelude, OnGraph, OnAst> list;
  unsigned traits = 0;
  /// On a larger text the pass costs more than it finds.
  std::size_t mostTokens = SIZE_MAX;

  bool is(Trait trait) const { return (traits & trait) != 0; }
};

/// In the order in which they run.
llvm::ArrayRef<Pass> passesFor(Language language);

} // namespace cushrink
