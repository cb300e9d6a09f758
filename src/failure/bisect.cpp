#include "cushrink/failure/bisect.h"

namespace cushrink {

std::vector<PassRun> passesRunIn(StringRef output) {
  std::vector<PassRun> runs;
  for (StringRef line : linesOf(output)) {
    PassRun run;
    if (!line.consume_front("BISECT: running pass (") || line.consumeInteger(10, run.number) ||
        !line.consume_front(") "))
      continue;
    const auto [pass, subject] = line.rsplit(" on ");
    run.pass = pass;
    if (startsWithAny(subject, {"function (", "SCC ("}))
      run.function = between(subject, "(", ")").split(',').first;
    else if (subject.starts_with("_Z"))
      run.function = subject;
    else if (!runs.empty())
      run.function = runs.back().function;
    runs.push_back(run);
  }
  return runs;
}

std::string withoutPassRuns(StringRef output) {
  std::string rest;
  for (const StringRef line : linesOf(output))
    if (!line.starts_with("BISECT: "))
      rest += (line + "\n").str();
  return rest;
}

} // namespace cushrink
