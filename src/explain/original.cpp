#include "cushrink/explain/original.h"

#include "cushrink/explain/explanation.h"
#include "cushrink/system/log.h"

#include <mutex>

namespace cushrink {

void lookForPatch(const Task &task, const Repro &repro, const Bug &bug, const TryCommand &tryOriginal,
                  const HasTime &hasTime, Explanation &explanation) {
  LinesByFile lines;
  for (const SourceLine &line : explanation.lines)
    if (line.isUsers)
      lines[line.file].push_back(line.line);
  if (const auto patch = trySourceChanges(
          task, bug, repro.language->changesAround(lines, repro.text, bug.failure().isInCodeGeneration()),
          tryOriginal, hasTime))
    explanation.workarounds.push_back(*patch);
}

void checkOnOriginal(const Task &task, const Repro &repro, const Bug &bug, const TryCommand &tryOriginal,
                     const HasTime &affordable, const HasTime &hasSpareTime, Explanation &explanation) {
  log::info("Trying toolkits and workarounds on the original");
  // A toolkit that has been confirmed is a workaround too.
  std::mutex mutex;
  std::map<Words, Observation> known;
  std::atomic<bool> helped = !explanation.workarounds.empty();
  for (const Workaround &early : explanation.workarounds)
    known[early.command] = {.code = early.code};
  const auto remembering = [&](const HasTime &mayGoOn) -> TryCommand {
    return [&, mayGoOn](const Command &command, const Runner &runner) {
      if (const std::scoped_lock lock(mutex); known.contains(command.words()))
        return known[command.words()];
      if (helped && !mayGoOn())
        return Observation{.result = Result::NoAnswer};
      const Observation seen = tryOriginal(command, runner);
      if (seen.result == Result::Compiles)
        helped = true;
      if (const std::scoped_lock lock(mutex); seen.result != Result::NoAnswer)
        known[command.words()] = seen;
      return seen;
    };
  };
  const TryCommand remembered = remembering(affordable);
  // The workarounds have first claim on the time, but what the confirmation finds can change them.
  workaroundsFrom(explanation.sweep, task, remembered, repro.text);
  confirmOnOriginal(explanation.sweep, task, bug, /*everywhere=*/false, remembered);
  if (hasSpareTime())
    confirmOnOriginal(explanation.sweep, task, bug, /*everywhere=*/true, remembering(hasSpareTime));
  llvm::append_range(explanation.workarounds,
                     workaroundsFrom(explanation.sweep, task, remembered, repro.text));
  rank(explanation.workarounds);
}

} // namespace cushrink
