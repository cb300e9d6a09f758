// Before:  namespace n { int a; }  using namespace n;  int b = n::a;
// After:   int a;  int b = a;
// Also `extern "C" { }`, and using-declarations that would then name themselves.

#include "cushrink/language/cuda/token_passes.h"

#include <llvm/ADT/MapVector.h>

namespace cushrink::passes {
namespace {

/// The `{` of the namespace whose keyword is at `at`; -1 for an alias or a using-directive.
int openingBrace(const Tokens &tokens, int at) {
  while (at < tokens.size() && !isOneOf(tokens[at], {"{", ";", "="}))
    at = tokens.after(at);
  return tokens[at] == "{" && tokens.opens(at) ? at : -1;
}

int statementEnd(const Tokens &tokens, int at) {
  while (at < tokens.size() && tokens[at] != ";")
    ++at;
  return at;
}

/// Deletes the mention of a namespace at `at`, with whatever is pointless without it.
void eraseMention(const Tokens &tokens, int at, const Language &language, Edits &edits) {
  int first = at;
  while (tokens[first - 1] == "::" || (tokens[first] == "::" && tokens.isName(first - 1)))
    --first;
  const bool lastQualifier = tokens[at + 1] == "::" && tokens[at + 3] == ";";
  if (tokens[at + 1] == ";" && tokens[first - 1] == "namespace")
    edits.push_back(erase(tokens.span(first - 2, at + 1)));
  else if (tokens[at + 1] != "::" ||
           (language.declares(tokens[at]) && first == at && language.declares(tokens[at + 2])))
    return;
  else if (lastQualifier && tokens[first - 1] == "using" && first + 1 >= at)
    edits.push_back(erase(tokens.span(first - 1, statementEnd(tokens, at))));
  else
    edits.push_back(erase(tokens.span(at, at + 1)));
}

} // namespace

Candidates removeNamespaces(const Tokens &tokens, const Language &language) {
  Candidates candidates;
  llvm::MapVector<StringRef, Edits> named;
  std::vector<bool> inHeading(tokens.size());
  for (int at = 0; at < tokens.size(); ++at) {
    const bool linkage =
        tokens[at] == "extern" && tokens.is(at + 1, TokenKind::String) && tokens[at + 2] == "{";
    const int open =
        linkage || (tokens[at] == "namespace" && tokens[at - 1] != "using") ? openingBrace(tokens, at) : -1;
    if (open < 0)
      continue;
    std::fill(inHeading.begin() + at, inHeading.begin() + open, true);
    const Edits unwrap = {erase(tokens.span(tokens[at - 1] == "inline" ? at - 1 : at, open)),
                          erase(tokens.span(tokens.partner(open)))};
    if (!tokens.isName(at + 1))
      candidates.push_back({unwrap});
    else if (tokens[at + 2] != "::")
      llvm::append_range(named[tokens[at + 1]], unwrap);
    else
      named[tokens[at + 1]].push_back(erase(tokens.span(at + 1, at + 2)));
  }
  for (int at = 0; at < tokens.size(); ++at)
    if (auto *const found = named.find(tokens[at]); found != named.end() && !inHeading[at])
      eraseMention(tokens, at, language, found->second);
  for (auto &[name, edits] : named) {
    candidates.push_back({edits});
    // The qualifier may be what gets past a member of the same name; `::` does that too.
    Edits global = edits;
    for (Edit &edit : global)
      if (const TokenRange range = tokens.within(edit.span);
          range.size() == 2 && tokens[range.last] == "::" && !inHeading[range.first] &&
          tokens[range.first - 1] != "::" && tokens[range.last + 2] == "(")
        edit.span = tokens.span(range.first);
    candidates.push_back({global});
    // Code inside `std` uses the prelude's part of it without a qualifier.
    if (language.declares(name)) {
      edits.front().text = formatted("using namespace {};", name);
      candidates.push_back({edits});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
