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
  const std::vector<StringRef> lines = output.contains("error") ? linesOf(text) : std::vector<StringRef>();
  const auto lineAt = [&](unsigned number) {
    return number > 0 && number <= lines.size() ? lines[number - 1].trim() : "";
  };
  for (const Diagnostic &error : diagnosticsIn(output)) {
    if (error.severity != Severity::Error)
      continue;
    // The missing name is the last one quoted: `class "A<int>" has no member "b"`.
    const char quote = error.text.contains('"') ? '"' : '\'';
    if (const StringRef name = lastNameIn(error.text.rsplit(quote).first.rsplit(quote).second); !name.empty())
      lacks.named.push_back(name.str());
    else if (error.text.ends_with(" is not a template"))
      lacks.named.push_back(error.text.split(' ').first.str());
    // A structured binding uses these without naming them.
    if (error.text.contains("components to bind"))
      lacks.named.insert(lacks.named.end(), {"tuple_size", "tuple_element", "get"});
    if (lacks.complaint.empty())
      lacks.complaint =
          formatted("{}\n      at {}", shortened(error.text, 200), shortened(lineAt(error.line), 200));
    for (const StringRef word : wordsIn(lineAt(error.line)))
      lacks.nearby.push_back(word.str());
    lacks.blamedLines.insert(digestOf(lineAt(error.line)));
  }
  // `instantiation of "f<int>" at line 12`, below an error.
  bool belowError = false;
  for (const StringRef line : linesOf(output)) {
    if (const auto diagnostic = parseDiagnostic(line))
      belowError = diagnostic->severity == Severity::Error;
    else if (unsigned number = 0; belowError && !line.rsplit(" at line ").second.consumeInteger(10, number))
      lacks.blamedLines.insert(digestOf(lineAt(number)));
  }
  lacks.blamedLines.erase(digestOf(""));
  return lacks;
}

} // namespace cushrink
