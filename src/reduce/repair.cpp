#include "cushrink/reduce/repair.h"

#include "cushrink/failure/diagnostic.h"

namespace cushrink {
namespace {

/// `c` in `a::b<int>::c<long>(int)`.
StringRef lastNameIn(StringRef quoted) {
  StringRef last;
  int depth = 0;
  std::size_t scanned = 0;
  for (const StringRef word : wordsIn(quoted.split('(').first)) {
    const StringRef skipped = quoted.slice(scanned, word.data() - quoted.data());
    depth += static_cast<int>(skipped.count('<')) - static_cast<int>(skipped.count('>'));
    scanned += skipped.size() + word.size();
    if (depth == 0)
      last = word;
  }
  return last;
}

} // namespace

Lacks lacksOf(StringRef text, StringRef output) {
  Lacks lacks;
  std::vector<StringRef> lines;
  for (const Diagnostic &error : diagnosticsIn(output)) {
    if (error.severity != Severity::Error)
      continue;
    // The missing name is the last one quoted: `class "A<int>" has no member "b"`.
    const char quote = error.text.contains('"') ? '"' : '\'';
    if (const StringRef name = lastNameIn(error.text.rsplit(quote).first.rsplit(quote).second); !name.empty())
      lacks.named.push_back(name.str());
    else if (error.text.ends_with(" is not a template"))
      lacks.named.push_back(error.text.split(' ').first.str());
    if (lines.empty()) {
      lines = linesOf(text);
      lacks.complaint = shortened(error.text, 200);
    }
    if (error.line > 0 && error.line <= lines.size())
      for (const StringRef word : wordsIn(lines[error.line - 1]))
        lacks.nearby.push_back(word.str());
  }
  return lacks;
}

} // namespace cushrink
