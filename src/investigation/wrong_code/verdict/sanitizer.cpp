#include "cushrink/investigation/wrong_code/verdict/sanitizer.h"

#include "cushrink/system/regex.h"

namespace cushrink {

fs::path findSanitizer(const fs::path &compiler) {
  return findProgram(compiler.parent_path() / "compute-sanitizer")
      .value_or(findProgram("compute-sanitizer").value_or(fs::path()));
}

Sanitised sanitise(const fs::path &sanitizer, const Invocation &program, const Words &tools,
                   const Runner &runner) {
  if (sanitizer.empty())
    return {};
  std::vector<Outcome> outcomes(tools.size());
  runner.forEach(tools.size(), [&](std::size_t at) {
    Invocation checked = program;
    checked.words.insert(checked.words.begin(), {sanitizer, "--tool", tools[at], "--report-api-errors", "no",
                                                 "--show-backtrace", "device"});
    for (int turn = 0;
         turn == 0 || (turn < mostLayouts && StringRef(outcomes[at].output).contains(clashMessage)); ++turn)
      outcomes[at] = runner.run(checked);
  });
  static const Regex summary(R"(SUMMARY: (?:\d+ hazards? displayed \()?(\d+) error)");
  static const Regex report(
      R"((?m)^=+ ((?:Error: Race|Invalid|Uninitialized|Barrier error|Out-of-range|Misaligned).*(?:\n=+  .*){0,2}))");
  Words unfinished;
  for (const auto [tool, outcome] : llvm::zip(tools, outcomes)) {
    if (const auto found = report.search(outcome.output); !found.empty())
      return {.objection = formatted("compute-sanitizer --tool {} reports \"{}\"", tool,
                                     Regex(R"(\n=+ +)").replaceAll(found[1], " "))};
    if (const auto count = summary.search(outcome.output);
        count.empty() || count[1] != "0" || !outcome.succeeded())
      unfinished.push_back(tool);
  }
  return {.isClean = unfinished.empty(),
          .summary = unfinished.empty() ? llvm::join(tools, ", ") + " find nothing"
                                        : llvm::join(unfinished, ", ") + " did not finish"};
}

Sanitised sanitiseLaunch(ReplayRequest request, const Assembler &assembler, const Runner &runner) {
  constexpr double seconds = 30;
  const ScratchFolder folder;
  request.seconds = seconds;
  writeFile(folder / "request", encodeMessage(request));
  // All that the launch can reach has been set, so initcheck has nothing to find.
  return sanitise(findSanitizer(assembler.ptxas ? assembler.ptxas->program : fs::path()),
                  {.words = {fs::read_symlink("/proc/self/exe"), replayFlag, folder / "request"},
                   .limits = {seconds, UINT64_MAX}},
                  {"memcheck", "racecheck", "synccheck"}, runner);
}

} // namespace cushrink
