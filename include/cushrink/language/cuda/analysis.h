#pragma once

#include "cushrink/language/cuda/prelude.h"
#include "cushrink/language/language.h"

#include <functional>

/// What Clang can say about a text. Half-reduced code crashes and hangs Clang, so only the worker process
/// calls these.
namespace cushrink {

/// What many texts share.
struct ParseSetting {
  /// Parsed, but never edited.
  std::string prelude;
  /// "c++17".
  std::string standard;
  /// The host that the text was preprocessed for, if not this one.
  std::string triple;
};

struct ParseInput {
  std::string text;
  Clues clues;
};

enum class Depth : std::uint8_t { Declarations, Bodies, BodiesAndFlaws };

/// Parses the text as plain C++, whatever errors it has. `read` is called only once the prelude is parsed,
/// and must give a text of at most `room` bytes.
void withAst(const ParseSetting &setting, Depth depth, std::size_t room,
             const std::function<ParseInput()> &read, const std::function<void(Ast &)> &use);

Review reviewOf(Ast &ast);
std::vector<Declared> namespaceOutlineOf(Ast &ast);
DependencyGraph dependenciesOf(Ast &ast);

} // namespace cushrink
