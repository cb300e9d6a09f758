#include "cushrink/investigation/wrong_code/verdict/sanitizer.h"

#include "cushrink/system/regex.h"

#include <map>
#include <mutex>

namespace cushrink {
namespace {

const Regex &reportOfATool() {
  static const Regex report(
      R"((?m)^=+ ((?:Error: Race|Invalid|Uninitialized|Barrier error|Out-of-range|Misaligned).*(?:\n=+  .*){0,2}))");
  return report;
}

Outcome runTool(const fs::path &sanitizer, const std::string &tool, Invocation program,
                const Runner &runner) {
  program.words.insert(program.words.begin(), {sanitizer, "--tool", tool, "--report-api-errors", "no",
                                               "--show-backtrace", "device"});
  return runner.run(program);
}

Sanitised sanitiseWith(const Words &tools, llvm::function_ref<Outcome(const std::string &)> run,
                       const Runner &runner) {
  std::vector<Outcome> outcomes(tools.size());
  runner.forEach(tools.size(), [&](std::size_t at) { outcomes[at] = run(tools[at]); });
  static const Regex summary(R"(SUMMARY: (?:\d+ hazards? displayed \()?(\d+) error)");
  Words unfinished;
  for (const auto [tool, outcome] : llvm::zip(tools, outcomes)) {
    if (const auto found = reportOfATool().search(outcome.output); !found.empty())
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

} // namespace

fs::path findSanitizer(const fs::path &compiler) {
  return findProgram(compiler.parent_path() / "compute-sanitizer")
      .value_or(findProgram("compute-sanitizer").value_or(fs::path()));
}

Sanitised sanitise(const fs::path &sanitizer, const Invocation &program, const Words &tools,
                   const Runner &runner) {
  const auto run = [&](const std::string &tool) { return runTool(sanitizer, tool, program, runner); };
  return sanitizer.empty() ? Sanitised() : sanitiseWith(tools, run, runner);
}

Launch movedElsewhere(Launch launch) {
  // A driver's addresses lie near the bottom or the top of a process's, and this leads to the middle.
  constexpr Address flipped = Address{1} << 46;
  std::map<Address, Address> ends;
  for (const Region &region : launch.regions)
    if (const Address start = region.allocation != 0 ? region.allocation : region.address;
        region.name.empty())
      ends[start] = std::max({ends[start], region.end(), region.allocation + region.allocationBytes});
  const auto movePointersIn = [&](Bytes &bytes) {
    for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
      Address word = valueAt<Address>(bytes, at);
      if (const auto next = ends.upper_bound(word); next != ends.begin() && word <= std::prev(next)->second) {
        word ^= flipped;
        std::memcpy(bytes.data() + at, &word, sizeof word);
      }
    }
  };
  movePointersIn(launch.parameters);
  for (Region &region : launch.regions) {
    movePointersIn(region.bytes);
    region.address ^= region.name.empty() ? flipped : 0;
  }
  return launch;
}

Sanitised sanitiseLaunch(ReplayRequest request, const Assembler &assembler, const Runner &runner) {
  constexpr double seconds = 30;
  request.seconds = seconds;
  const fs::path sanitizer = findSanitizer(assembler.ptxas ? assembler.ptxas->program : fs::path());
  if (sanitizer.empty())
    return {};
  const ScratchFolder folder;
  const auto programFor = [&](const char *name) {
    writeFile(folder / name, encodeMessage(request));
    return Invocation{.words = {fs::read_symlink("/proc/self/exe"), replayFlag, folder / name},
                      .limits = {seconds, UINT64_MAX}};
  };
  const Invocation inPlace = programFor("request");
  Invocation moved;
  std::once_flag moving;
  const auto run = [&](const std::string &tool) {
    Outcome outcome = runTool(sanitizer, tool, inPlace, runner);
    if (!StringRef(outcome.output).contains(clashMessage))
      return outcome;
    // compute-sanitizer keeps for itself the addresses that memory pools and JAX use, and any others by
    // chance.
    std::call_once(moving, [&] {
      request.launch = movedElsewhere(std::move(request.launch));
      moved = programFor("moved");
    });
    const Outcome elsewhere = runTool(sanitizer, tool, moved, runner);
    // A bad access may now come of a pointer that was not seen to be one.
    const bool mayBeOurs = tool == "memcheck" && !reportOfATool().search(elsewhere.output).empty();
    return mayBeOurs || !elsewhere.succeeded() ? outcome : elsewhere;
  };
  // All that the launch can reach has been set, so initcheck has nothing to find.
  return sanitiseWith({"memcheck", "racecheck", "synccheck"}, run, runner);
}

} // namespace cushrink
