#pragma once

#include "cushrink/syntax/dependencies.h"
#include "cushrink/syntax/origins.h"

#include <variant>

namespace cushrink {

/// Above this size a test or a parse mostly takes seconds.
constexpr std::size_t dearTokens = 8000;

/// What passes know apart from the text.
struct Clues {
  /// Where the compiler was when it failed, as far as that is known. The function is mangled.
  std::string suspectFunction;
  Offset suspectOffset = noOffset;
  /// Names that renaming must not choose.
  Words avoidedNames;
  /// The failure comes before any code is generated.
  bool inFrontEnd = false;
  /// The innermost call of a constant expression that the compiler could not evaluate.
  Offset evaluatedOffset = noOffset;
  /// What the compiler needed for the first text, as a measure of what a parser may need; 0 if it is none.
  double compileSeconds = 0;
};

class Language;
/// What a language's parser makes of a text.
class Ast;

struct Pass {
  using OnTokens = Candidates (*)(const Tokens &);
  using OnTokensAndLanguage = Candidates (*)(const Tokens &, const Language &);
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
    /// Runs only when the others have nothing left to find, or the parser cannot read the text.
    LastResort = 32,
    /// Runs once, after the fixed point.
    Final = 64,
    /// Only for a text that must stay a whole program.
    ForPrograms = 128,
    /// Its candidates are probes, of which the first that fails is wanted.
    Locates = 256,
    /// Changes what the oracle will accept of later texts. It runs out of turn, when the oracle asks for it.
    Reframes = 512,
    /// Makes the tests cheaper, and runs only while the oracle asks for that.
    Cheapens = 1024,

    /// Runs again for as long as it changes the text, and is worth trying on one that defeats the parser.
    Repeats = 2048,
  };

  StringRef name;
  std::variant<OnTokens, OnTokensAndLanguage, OnGraph, OnAst> list;
  unsigned traits = 0;
  /// On a larger text the pass costs more than it finds.
  std::size_t mostTokens = SIZE_MAX;

  bool is(Trait trait) const { return (traits & trait) != 0; }
};

} // namespace cushrink
