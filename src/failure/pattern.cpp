#include "cushrink/failure/pattern.h"

#include "cushrink/system/error.h"

#include <llvm/Support/Regex.h>

#include <regex>

namespace cushrink {

struct Pattern::Compiled {
  std::regex regex;
};

Pattern::Pattern(const std::string &expression) : expression_(expression) {
  try {
    compiled_ = std::make_shared<Compiled>(std::regex(expression));
  } catch (const std::regex_error &failure) {
    throw Error("--match '{}' is not a valid regular expression: {}", expression, failure.what());
  }
}

std::optional<StringRef> Pattern::firstLineIn(StringRef output) const {
  // std::regex recurses once for each character, so a very long line would overflow the stack.
  constexpr std::size_t searchedBytes = 4096;
  for (const StringRef line : linesOf(output))
    if (const StringRef start = line.take_front(searchedBytes);
        std::regex_search(start.begin(), start.end(), compiled_->regex))
      return line;
  return std::nullopt;
}

std::string Pattern::escape(StringRef text) { return llvm::Regex::escape(text); }

} // namespace cushrink
