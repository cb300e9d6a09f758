#include "cushrink/explain/user_line.h"

#include "cushrink/syntax/tokens.h"

#include <map>
#include <set>

namespace cushrink {
namespace {

using LineKey = std::pair<std::string, unsigned>;

LineKey keyAt(const Source &source, const Tokens &tokens, int at) {
  const Origins::Place place = source.origins.at(tokens.span(at).begin);
  return {place.file != nullptr ? place.file->name : "", place.line};
}

/// The user's lines, first those of which most is left. What a function does counts for more than its
/// heading.
std::vector<SourceLine> byWeight(const Source &source, const Tokens &tokens, const Language &language) {
  std::map<LineKey, int> weights;
  std::map<LineKey, std::vector<StringRef>> left;
  // Of the blocks in a function. The braces of a class or a namespace have no parameters before them.
  int depth = 0;
  bool afterParameters = false;
  for (int at = 0; at < tokens.size(); ++at) {
    const LineKey key = keyAt(source, tokens, at);
    left[key].push_back(tokens[at]);
    if (depth > 0 || (afterParameters && tokens[at] == "{"))
      depth += static_cast<int>(tokens[at] == "{") - static_cast<int>(tokens[at] == "}");
    afterParameters = tokens[at] == ")" || (afterParameters && !isOneOf(tokens[at], {";", "{", "}"}));
    constexpr int ofATrigger = 100;
    weights[key] += language.isLikelyTrigger(tokens, at) ? ofATrigger : 1 + 2 * depth;
  }
  std::vector<SourceLine> lines = linesBehind(source, tokens.lexer());
  // Nothing is left of a line for which only a placeholder such as `pass` stands.
  llvm::erase_if(lines, [&](const SourceLine &line) {
    const std::vector<StringRef> &kept = left[{line.file, line.line}];
    return !line.isUsers || (kept.size() == 1 && !StringRef(line.text).contains(kept.front()));
  });
  llvm::stable_sort(lines, [&](const SourceLine &a, const SourceLine &b) {
    return weights[{a.file, a.line}] > weights[{b.file, b.line}];
  });
  return lines;
}

/// The text without the statement that starts on the line; empty if none does.
std::string without(const SourceLine &line, const Source &source, const Tokens &tokens) {
  for (int first = 0; first < tokens.size(); ++first) {
    if (keyAt(source, tokens, first) != LineKey(line.file, line.line))
      continue;
    int last = first;
    while (last < tokens.size() && !isOneOf(tokens[last], {";", "{", "}", ")"}))
      last = tokens.after(last);
    return tokens[last] == ";" ? applyEdits(source.text, {{tokens.span(first, last), ";"}}) : "";
  }
  return "";
}

/// Of the user's lines that lasted longest, the first without which the failure goes.
std::optional<SourceLine> confirmedLine(const Reduction &reduction, const Runner &runner) {
  // Each test is of a small text.
  constexpr std::size_t mostTests = 24, mostBytes = 100'000;
  std::vector<std::pair<SourceLine, std::string>> trials;
  // A line that only declares may go in a later text, so each is tried in the last that has it.
  std::set<LineKey> tried;
  for (const Source &earlier : llvm::reverse(reduction.history)) {
    if (trials.size() >= mostTests || earlier.text.size() > mostBytes)
      break;
    const Tokens tokens(earlier.text, reduction.repro.language->traits.lexer);
    for (const SourceLine &line : byWeight(earlier, tokens, *reduction.repro.language))
      if (trials.size() < mostTests && tried.emplace(line.file, line.line).second)
        if (std::string text = without(line, earlier, tokens); !text.empty())
          trials.emplace_back(line, std::move(text));
  }
  const auto found = runner.first(trials.size(), [&](std::size_t at, const Runner &own) {
    return reduction.isCured(trials[at].second, own);
  });
  return found ? std::optional(trials[*found].first) : std::nullopt;
}

/// Where probes stand in for all of the user's code: the line that hands the library a type of the repro.
std::optional<SourceLine> lineNaming(const Reduction &reduction, const Lexer &lexer) {
  std::set<std::string> names;
  for (const SourceLine &line : linesBehind(reduction.source, lexer))
    for (const StringRef word : wordsIn(line.text))
      if (word.size() > 2 && !lexer.isReserved(word) && word != "std")
        names.insert(word.str());
  for (const Source &earlier : llvm::reverse(reduction.history))
    for (const SourceLine &line : linesBehind(earlier, lexer))
      for (const StringRef word : wordsIn(line.text))
        if (line.isUsers && names.contains(word.str()) && StringRef(line.text).contains(("<" + word).str()))
          return line;
  return std::nullopt;
}

} // namespace

std::optional<SourceLine> usersLineOf(const Reduction &reduction, const Failure &failure,
                                      const Runner &runner) {
  const Source &source = reduction.source;
  const Tokens tokens(source.text, reduction.repro.language->traits.lexer);
  const std::vector<SourceLine> left = byWeight(source, tokens, *reduction.repro.language);
  for (const SourceLine &line : left)
    if (line.line == failure.line && fs::path(line.file).filename() == fs::path(failure.file).filename())
      return line;
  int ofLibraries = 0;
  for (int at = 0; at < tokens.size(); ++at)
    if (const Origins::File *file = source.origins.at(tokens.span(at).begin).file)
      ofLibraries += static_cast<int>(file->role == Origins::Role::Library && tokens.is(at, TokenKind::Word));
  // The reduction has shown that each line of the repro is needed, but a library's may be the trigger.
  if (!left.empty() && ofLibraries == 0)
    return left.front();
  if (const auto line = left.empty() ? lineNaming(reduction, tokens.lexer()) : std::nullopt)
    return line;
  return reduction.isCured ? confirmedLine(reduction, runner) : std::nullopt;
}

} // namespace cushrink
