#include "cushrink/process/shell.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <optional>

namespace cushrink {
namespace {

/// Appends the value of the variable that `rest` starts by naming, or else the dollar sign before it.
void expand(StringRef &rest, const Words &variables, std::string &word) {
  const StringRef name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  for (const StringRef variable : llvm::reverse(variables)) {
    if (variable.split('=').first == name) {
      word += variable.split('=').second;
      rest = rest.drop_front(name.size());
      return;
    }
  }
  word += '$';
}

} // namespace

// LLVM's GNU tokeniser is not used: it takes backslashes for escapes inside single quotes, and before any
// character inside double quotes, which the shell does not.
Words splitShell(StringRef line, const Words &variables) {
  Words words;
  std::string word;
  bool inWord = false;
  char quote = '\0';
  while (!line.empty()) {
    const char c = line.front();
    line = line.drop_front();
    if (quote != '\'' && c == '\\' && line.consume_front("\n"))
      continue;
    if (quote == '\0' && llvm::isSpace(c)) {
      if (std::exchange(inWord, false))
        words.push_back(std::exchange(word, {}));
      continue;
    }
    inWord = true;
    if (quote != '\0' ? c == quote : c == '\'' || c == '"') {
      quote = quote == '\0' ? c : '\0';
    } else if (quote != '\'' && c == '\\' && !line.empty() &&
               (quote == '\0' || StringRef("$`\"\\").contains(line.front()))) {
      word += line.front();
      line = line.drop_front();
    } else if (quote != '\'' && c == '$') {
      expand(line, variables, word);
    } else {
      word += c;
    }
  }
  if (inWord)
    words.push_back(word);
  return words;
}

Words splitWindows(StringRef line) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeWindowsCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

std::string quoteShell(StringRef word) {
  const auto plain = [](char c) { return llvm::isAlnum(c) || StringRef("_-+=/.,:@%").contains(c); };
  return !word.empty() && llvm::all_of(word, plain) ? word.str() : "'" + replaceAll(word, "'", "'\\''") + "'";
}

std::vector<char *> pointersTo(Words &words) {
  std::vector<char *> pointers;
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string joinShell(const Words &words) { return llvm::join(llvm::map_range(words, quoteShell), " "); }

} // namespace cushrink
