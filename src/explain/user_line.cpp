#include "cushrink/explain/user_line.h"

#include <set>

namespace cushrink {
namespace {

std::vector<SourceLine> usersLinesIn(const Source &source, const Lexer &lexer) {
  std::vector<SourceLine> lines = linesBehind(source, lexer);
  llvm::erase_if(lines, [](const SourceLine &line) { return !line.isUsers; });
  return lines;
}

/// The line of which most is left. What a function does counts for more than its heading.
const SourceLine &weightiest(const std::vector<SourceLine> &lines, const Source &source, const Lexer &lexer) {
  const Tokens tokens(source.text, lexer);
  std::map<std::pair<std::string, unsigned>, int> weights;
  int depth = 0;
  for (int at = 0; at < tokens.size(); ++at) {
    depth += static_cast<int>(tokens[at] == "{") - static_cast<int>(tokens[at] == "}");
    // A built-in is mostly the trigger itself.
    constexpr int ofABuiltIn = 100;
    if (const Origins::Place place = source.origins.at(tokens.span(at).begin); place.file != nullptr)
      weights[{place.file->name, place.line}] +=
          tokens[at].starts_with("__builtin") ? ofABuiltIn : 1 + 2 * std::max(depth, 0);
  }
  return *llvm::max_element(lines, [&](const SourceLine &a, const SourceLine &b) {
    return weights[{a.file, a.line}] < weights[{b.file, b.line}];
  });
}

} // namespace

std::optional<SourceLine> usersLineOf(const Reduction &reduction, const Failure &failure) {
  const Lexer &lexer = reduction.repro.language->traits.lexer;
  if (const std::vector<SourceLine> left = usersLinesIn(reduction.source, lexer); !left.empty()) {
    const auto named = llvm::find_if(left, [&](const SourceLine &line) {
      return line.line == failure.line && fs::path(line.file).filename() == fs::path(failure.file).filename();
    });
    return named != left.end() ? *named : weightiest(left, reduction.source, lexer);
  }
  // Only a library's code is left. Of the user's lines that name some of it, the one that lasted longest
  // leads there; a template's argument is likelier than a plain mention to have brought library code with it.
  std::set<std::string> names;
  for (const SourceLine &line : linesBehind(reduction.source, lexer))
    for (const StringRef word : wordsIn(line.text))
      if (word.size() > 2 && !lexer.isReserved(word) && word != "std")
        names.insert(word.str());
  std::optional<SourceLine> lastLeft;
  for (const Source &earlier : llvm::reverse(reduction.history)) {
    const std::vector<SourceLine> lines = usersLinesIn(earlier, lexer);
    for (const StringRef before : {"<", ""})
      for (const SourceLine &line : lines)
        for (const StringRef word : wordsIn(line.text))
          if (names.contains(word.str()) && StringRef(line.text).contains((before + word).str()))
            return line;
    if (!lastLeft && !lines.empty())
      lastLeft = weightiest(lines, earlier, lexer);
  }
  return lastLeft;
}

} // namespace cushrink
