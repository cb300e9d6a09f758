#include "cushrink/reduce/link_units.h"

#include "cushrink/syntax/tokens.h"

#include <list>

namespace cushrink {
namespace {

/// Followed by the numbers of the units that the text below it belongs to.
constexpr StringRef marker = "#pragma cushrink units";

struct Piece {
  const Source *source;
  Span span;
  std::string units;
  StringRef text() const { return StringRef(source->text).slice(span.begin, span.end); }
};

/// The declarations at namespace scope; a namespace's opening and its closing brace count as one each.
std::vector<Span> declarationsIn(const std::string &text) {
  const Tokens tokens(text);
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
      joined.text += marker.str() + piece.units + "\n";
    if (const Origins::Place place = piece.source->origins.at(piece.span.begin); place.file != nullptr)
      joined.origins.note(joined.text.size(), *place.file, place.line);
    joined.text += piece.text().str() + "\n";
  }
  return joined;
}

std::vector<std::pair<std::string, std::string>> filesOf(const std::string &text, const Command &command) {
  if (command.inputs.size() == 1)
    return {{command.inputs.front(), text}};
  std::vector<std::pair<std::string, std::string>> files;
  for (const auto [number, name] : llvm::enumerate(command.inputs)) {
    std::string own;
    bool included = true;
    for (StringRef line : linesOf(text)) {
      if (line.consume_front(marker))
        included = llvm::is_contained(llvm::split(line, ' '), std::to_string(number));
      else if (included && !(line.empty() && (own.empty() || own.ends_with("\n\n"))))
        own += line.str() + "\n";
    }
    files.emplace_back(name, own);
  }
  return files;
}

std::size_t countTokens(const std::string &text, const Command &command) {
  std::size_t tokens = 0;
  for (const auto &file : filesOf(text, command))
    tokens += countTokens(file.second);
  return tokens;
}

} // namespace cushrink
