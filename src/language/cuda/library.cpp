#include "cushrink/language/cuda/library.h"

#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/lexer.h"

namespace cushrink {
namespace {

bool isLibraryNamespace(StringRef name) { return isOneOf(name, {"std", "__gnu_cxx"}); }

/// The compiler itself looks these up in `std`.
bool mustStayInStd(StringRef name) {
  return isOneOf(name, {"initializer_list", "type_info", "align_val_t", "nothrow_t", "partial_ordering",
                        "weak_ordering", "strong_ordering", "source_location"});
}

Edits renamingsIn(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at)
    if (isLibraryNamespace(tokens[at]) && !mustStayInStd(tokens[at + 2]))
      edits.push_back({tokens.span(at), "own_" + tokens[at].ltrim('_').str()});
  return edits;
}

} // namespace

std::optional<Source> withOwnLibrary(const Source &source, const Language &language) {
  const Tokens tokens(source.text, cudaLexer);
  Edits edits = renamingsIn(tokens);
  if (edits.empty())
    return std::nullopt;
  const Tokens prelude(language.preludeFor(source.text), cudaLexer);
  std::string copy;
  for (int at = 0; at < prelude.size(); ++at) {
    if (prelude[at] != "namespace" || !isLibraryNamespace(prelude[at + 1]))
      continue;
    const int first = at;
    while (at < prelude.size() && prelude[at] != "{")
      at = prelude.after(at);
    at = prelude.after(at) - 1;
    copy += prelude.textOf(prelude.span(first, at)).str() + "\n";
  }
  copy = applyEdits(copy, renamingsIn(Tokens(copy, cudaLexer)));
  edits.insert(edits.begin(), insert(0, applyEdits(copy, restoreKeywords(Tokens(copy, cudaLexer)))));
  return source.after(edits);
}

} // namespace cushrink
