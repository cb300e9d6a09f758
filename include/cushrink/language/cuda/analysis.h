#pragma once

#include "cushrink/language/cuda/prelude.h"
#include "cushrink/language/language.h"

#include <functional>

/// What Clang can say about a text. Half-reduced code crashes and hangs Clang, so only the worker process
/// calls these.
namespace cushrink {

struct ParseInput {
  /// Parsed, but never edited.
  std::string prelude;
  std::string text;
  /// "c++17".
  std::string standard;
  /// The host that the text was preprocessed for, if not this one.
  std::string triple;
  Clues clues;
};

enum class Depth : std::uint8_t { Declarations, Bodies, BodiesAndFlaws };

/// Parses the text as plain C++, whatever errors it has.
void withAst(const ParseInput &input, Depth depth, const std::function<void(Ast &)> &use);

Review reviewOf(Ast &ast);
std::vector<Declared> namespaceOutlineOf(Ast &ast);
DependencyGraph dependenciesOf(Ast &ast);

} // namespace cushrink
