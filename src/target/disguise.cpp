#include "cushrink/target/disguise.h"

#include "cushrink/search/search.h"
#include "cushrink/syntax/comments.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

namespace cushrink {
namespace {

Candidates emptyStrings(const Tokens &tokens) {
  llvm::MapVector<StringRef, Candidate> byText;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens.is(at, TokenKind::String) && tokens[at].ends_with("\"") && tokens[at] != "\"\"" &&
        tokens[at + 1] != "(" && tokens[at - 1] != "extern")
      byText[tokens[at]].edits.push_back({tokens.span(at), "\"\""});
  return {llvm::make_second_range(byText).begin(), llvm::make_second_range(byText).end()};
}

llvm::StringSet<> publicWordsIn(const Source &source, const Language &language, const Secrets &secrets) {
  llvm::StringSet<> known;
  const std::string prelude = language.preludeFor(source.text);
  known.insert_range(wordsIn(prelude));
  for (const StringRef line : linesOf(source.text))
    if (const Origins::File *file = source.origins.at(line.data() - source.text.data()).file;
        file != nullptr && file->role == Origins::Role::Library &&
        llvm::any_of(secrets.publicFolders, [&](const fs::path &folder) {
          return StringRef(file->name).starts_with(folder.native());
        }))
      known.insert_range(wordsIn(line));
  return known;
}

Candidates renameSecrets(const Source &source, const Tokens &tokens, const Language &language,
                         const Secrets &secrets) {
  const llvm::StringSet<> known = publicWordsIn(source, language, secrets);
  const std::vector<StringRef> words = wordsIn(tokens.text());
  llvm::StringSet<> taken(llvm::from_range, words);
  taken.insert_range(secrets.words);
  llvm::MapVector<StringRef, Candidate> byWord;
  unsigned number = 0;
  for (const StringRef word : words) {
    const auto begin = static_cast<Offset>(word.data() - tokens.text().data());
    const int token = tokens.indexAt(begin);
    if (known.contains(word) || tokens.lexer().isReserved(word) ||
        !llvm::binary_search(secrets.words, word) ||
        (tokens[token] == word && !language.isAuthorsName(tokens, token)))
      continue;
    Edits &edits = byWord[word].edits;
    std::string name = edits.empty() ? "" : edits.front().text;
    while (name.empty() || (edits.empty() && taken.contains(name)))
      name = formatted("n{}", ++number);
    edits.push_back({{begin, begin + static_cast<Offset>(word.size())}, name});
  }
  return {llvm::make_second_range(byWord).begin(), llvm::make_second_range(byWord).end()};
}

} // namespace

Source disguise(Source source, const Setup &setup, const Secrets &secrets, const Runner &runner) {
  const auto apply = [&](llvm::function_ref<Candidates(const Tokens &)> list) {
    const Tokens tokens(source.text, setup.language->traits.lexer);
    Repairer repairer(*setup.oracle);
    const Finding finding = search({.tokens = tokens,
                                    .candidates = list(tokens),
                                    .bulk = true,
                                    .ordered = true,
                                    .mayGrow = true,
                                    .thorough = true},
                                   repairer, runner);
    source = source.after(finding.edits);
  };
  apply(passes::removeComments);
  apply([&](const Tokens &tokens) { return renameSecrets(source, tokens, *setup.language, secrets); });
  // A library's strings are left alone: the instructions of its inline asm would each cost tests to keep.
  apply([&](const Tokens &tokens) {
    Candidates candidates = emptyStrings(tokens);
    llvm::erase_if(candidates, [&](const Candidate &candidate) {
      const Origins::File *file = source.origins.at(candidate.edits.front().span.begin).file;
      return file != nullptr && file->role == Origins::Role::Library;
    });
    return candidates;
  });
  return source;
}

} // namespace cushrink
