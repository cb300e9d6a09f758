#include "cushrink/language/cuda/link_units.h"

#include "cushrink/language/cuda/lexer.h"
#include "cushrink/syntax/tokens.h"

#include <list>

namespace cushrink {
namespace {

struct Piece {
  const Source *source;
  Span span;
  std::string units;
  StringRef text() const { return StringRef(source->text).slice(span.begin, span.end); }
};

/// The declarations at namespace scope; a namespace's opening and its closing brace count as one each.
std::vector<Span> declarationsIn(const std::string &text) {
  const Tokens tokens(text, cudaLexer);
  std::vector<Span> spans;
  for (int first = 0, at = 0; at < tokens.size(); ++at) {
    const bool opensNamespace =
        tokens[at] == "{" && (tokens[first] == "namespace" || tokens[first + 1] == "namespace");
    if (!opensNamespace)
      at = tokens.after(at) - 1;
    if (opensNamespace || tokens[at] == ";" || tokens.is(at, TokenKind::Directive) ||
        (tokens[at] == "}" && !isOneOf(tokens[at + 1], {";", ",", "{"}))) {
      spans.push_back(tokens.span(first, at));
      first = at + 1;
    }
  }
  return spans;
}

} // namespace

Source joinUnits(const std::vector<Source> &units) {
  if (units.size() == 1)
    return units.front();
  std::list<Piece> pieces;
  for (const auto [number, unit] : llvm::enumerate(units)) {
    auto next = pieces.begin();
    for (const Span span : declarationsIn(unit.text)) {
      const Piece piece{&unit, span, ""};
      auto same = piece.text() == "}" && next != pieces.end() && next->text() != "}"
                      ? pieces.end()
                      : std::find_if(next, pieces.end(),
                                     [&](const Piece &other) { return other.text() == piece.text(); });
      if (same == pieces.end())
        same = pieces.insert(next, piece);
      same->units += formatted(" {}", number);
      next = std::next(same);
    }
  }
  Source joined;
  std::string current;
  for (const Piece &piece : pieces) {
    if (std::exchange(current, piece.units) != piece.units)
      joined.text += unitMarker.str() + piece.units + "\n";
    if (const Origins::Place place = piece.source->origins.at(piece.span.begin); place.file != nullptr)
      joined.origins.note(joined.text.size(), *place.file, place.line);
    joined.text += piece.text().str() + "\n";
  }
  return joined;
}

} // namespace cushrink
