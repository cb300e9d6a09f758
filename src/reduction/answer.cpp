#include "cushrink/reduction/answer.h"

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

void addMissing(const Message &error, const std::vector<StringRef> &lines, MissingNames &missing) {
  // Enough of a line to know it again in the log.
  constexpr std::size_t loggedBytes = 200;
  const auto lineAt = [&](unsigned number) {
    return number > 0 && number <= lines.size() ? lines[number - 1].trim() : "";
  };
  const StringRef text = error.text;
  // The missing name is the last one quoted: `class "A<int>" has no member "b"`.
  const char quote = text.contains('"') ? '"' : '\'';
  if (const StringRef name = lastNameIn(text.rsplit(quote).first.rsplit(quote).second); !name.empty())
    missing.named.push_back(name.str());
  else if (text.ends_with(" is not a template"))
    missing.named.push_back(text.split(' ').first.str());
  // A structured binding uses these without naming them.
  if (text.contains("components to bind"))
    missing.named.insert(missing.named.end(), {"tuple_size", "tuple_element", "get"});
  if (missing.complaint.empty())
    missing.complaint = formatted("{}\n      at {}", shortened(text, loggedBytes),
                                  shortened(lineAt(error.line), loggedBytes));
  for (const StringRef said : {lineAt(error.line), text})
    for (const StringRef word : wordsIn(said))
      missing.nearby.push_back(word.str());
  missing.blamedLines.insert(digestOf(lineAt(error.line)));
  for (const unsigned number : error.instantiatedAt)
    missing.blamedLines.insert(digestOf(lineAt(number)));
  missing.blamedLines.erase(digestOf(""));
}

void addFlaw(const Message &message, Answer &answer) {
  constexpr unsigned usedBeforeSet = 549, missingReturn = 940, returnWithoutValue = 117;
  // Unused, set but unused, without effect, unreachable: taking code away cannot but leave these.
  constexpr std::array leftOvers = {177U, 550U, 174U, 111U, 128U};
  if (message.rejectsSource)
    ++countOf(answer.flaws, Flaw::Error);
  else if (message.number == usedBeforeSet)
    ++countOf(answer.flaws, Flaw::UninitialisedRead);
  else if (message.number == missingReturn || message.number == returnWithoutValue)
    ++countOf(answer.flaws, Flaw::MissingReturn);
  else if (message.severity == Severity::Warning && message.number != 0 &&
           !llvm::is_contained(leftOvers, message.number))
    answer.warnings.insert(message.number);
}

} // namespace

Answer answerOf(const Observation &seen, StringRef text, bool same) {
  if (seen.result == Result::NoAnswer)
    return {Verdict::NoAnswer, seen.cause};
  Answer answer{same ? Verdict::Same : Verdict::Different};
  answer.missing.failsOtherwise = seen.failure && !same;
  answer.isSound = !same && seen.result == Result::Compiles;
  std::vector<StringRef> lines;
  for (const Message &message : seen.messages) {
    addFlaw(message, answer);
    if (message.severity != Severity::Error || same)
      continue;
    if (lines.empty())
      lines = linesOf(text);
    addMissing(message, lines, answer.missing);
  }
  return answer;
}

} // namespace cushrink
