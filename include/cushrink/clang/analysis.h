#pragma once

#include "cushrink/syntax/dependencies.h"
#include "cushrink/syntax/prelude.h"

#include <array>
#include <functional>

/// What Clang can say about a text. Half-reduced code crashes and hangs Clang, so only the worker process
/// calls these.
namespace cushrink {

/// What passes know apart from the text.
struct Clues {
  /// Where the compiler was when it failed, as far as that is known. The function is mangled.
  std::string suspectFunction;
  Offset suspectOffset = noOffset;
  /// Names that renaming must not choose.
  Words avoidedNames;
};

struct ParseInput {
  /// Parsed, but never edited.
  std::string prelude;
  std::string text;
  /// "c++17".
  std::string standard;
  Clues clues;
};

/// The ways in which code can be invalid, each counted. No count may rise during a reduction.
enum class Flaw : std::uint8_t {
  Error,
  UninitialisedRead,
  MissingReturn,
  UndefinedBehaviour,
  UndefinedDeviceFunction
};
using Review = std::array<unsigned, 5>;

class Ast;

enum class Depth : std::uint8_t { Declarations, Bodies, BodiesAndFlaws };

/// Parses the text as plain C++, whatever errors it has.
void withAst(const ParseInput &input, Depth depth, const std::function<void(Ast &)> &use);

Review reviewOf(Ast &ast);
std::vector<Declared> namespaceOutlineOf(Ast &ast);
DependencyGraph dependenciesOf(Ast &ast);

} // namespace cushrink
