#include "cushrink/target/differential.h"

#include "cushrink/compiler/replay.h"

namespace cushrink {
namespace {

/// `before` is a program that is to run it.
Outcome runProgram(const Compile &built, const Command &command, const Limits &limits, Words before,
                   const Runner &runner) {
  const ScratchFolder folder;
  before.push_back(built.kept / "output");
  return runner.run({before, folder.path(), command.environment, limits});
}

/// One build of the program.
struct ProgramBuild {
  std::optional<Compile> compile;
  Behaviour behaviour;
  double seconds = 0;

  bool exists() const { return compile && compile->observation.result == Result::Compiles; }

  Behaviour runAgain(const Differential &differential, const Runner &runner) {
    const Outcome outcome = runProgram(*compile, differential.command, differential.runLimits, {}, runner);
    seconds = outcome.seconds;
    return {outcome.ending, outcome.status, outcome.output};
  }
};

/// Empty if every tool is content.
std::string sanitise(const Differential &differential, const ProgramBuild &build, const Runner &runner) {

  for (const char *tool : {"memcheck", "initcheck", "racecheck"}) {
    const std::string output =
        runProgram(*build.compile, differential.command, differential.conditions.limits,
                   {differential.sanitizer, "--tool", tool}, runner)
            .output;
    if (!containsAny(output, {"ERROR SUMMARY: 0 errors", "SUMMARY: 0 hazards"}))
      return formatted("compute-sanitizer --tool {} reports:\n{}", tool, shortened(output, mostQuotedOutput));
  }
  return "";
}

} // namespace

std::string Behaviour::describe() const {
  if (ending == Ending::Exited)
    return status == 0 ? output : output + formatted("(exit status {})\n", status);
  return output +
         (ending == Ending::Signalled ? formatted("(killed by signal {})\n", status) : "(does not finish)\n");
}

Behaviour behaviourOf(const Compile &built, const Command &command, const Limits &limits,
                      const Runner &runner) {
  const Outcome outcome = runProgram(built, command, limits, {}, runner);
  return {outcome.ending, outcome.status, outcome.output};
}

Comparison Differential::compare(const std::string &text, const Runner &runner) const {
  using Finding = Comparison::Finding;
  std::vector<ProgramBuild> builds(references.size() + 1);
  const auto make = [&](std::size_t index) {
    ProgramBuild &build = builds[index];
    build.compile = Replay(index == 0 ? command : references[index - 1].applyTo(command))
                        .runWhole(text, conditions, runner);
    if (build.exists())
      build.behaviour = build.runAgain(*this, runner);
  };
  const auto unbuilt = [&](std::size_t count) -> std::optional<Comparison> {
    for (const ProgramBuild &build : llvm::ArrayRef(builds).take_front(count))
      if (const Observation &seen = build.compile->observation; !build.exists())
        return seen.result == Result::NoAnswer ? Comparison{Finding::NoAnswer, seen.cause, seen}
                                               : Comparison{Finding::DoesNotBuild, seen.output, seen};
    return std::nullopt;
  };
  // Most candidates are settled by the first two builds.
  runner.forEach(2, make);
  if (auto problem = unbuilt(2))
    return *problem;
  Comparison result{
      Finding::Agrees,  "", builds[0].compile->observation, builds[0].behaviour, builds[1].behaviour,
      builds[1].seconds};
  if (result.actual == result.expected)
    return result;
  std::array<bool, 2> repeats = {};
  runner.forEach(builds.size(), [&](std::size_t index) {
    if (index < 2)
      repeats.at(index) = builds[index].runAgain(*this, runner) == builds[index].behaviour;
    else
      make(index);
  });
  if (auto problem = unbuilt(builds.size()))
    return *problem;
  std::string doubt;
  if (result.expected.ending != Ending::Exited)
    doubt = formatted("the build with {} does not exit normally", references[0].describe());
  else if (!repeats[0] || !repeats[1])
    doubt = "the program's output changes from run to run";
  for (std::size_t index = 2; index < builds.size(); ++index)
    if (builds[index].behaviour != result.expected)
      doubt = formatted("the builds with {} and with {} disagree", references[0].describe(),
                        references[index - 1].describe());
  if (doubt.empty() && !sanitizer.empty())
    doubt = sanitise(*this, builds[1], runner);
  result.finding = doubt.empty() ? Finding::Differs : Finding::Unreliable;
  result.remark = doubt;
  return result;
}

Command Reference::applyTo(const Command &command) const {
  return (toolkit ? toolkit->adopt(command) : command).with(flags);
}

std::string Reference::describe() const {
  return StringRef((toolkit ? "CUDA " + toolkit->release() + " " : "") + llvm::join(flags, " ")).trim().str();
}

std::vector<Reference> defaultReferences() { return {{{"-Xptxas", "-O0"}}, {{"-G"}}}; }

std::string findGpu() {
  if (const auto smi = findProgram("nvidia-smi")) {
    const Outcome outcome = run({{*smi, "--query-gpu=name,driver_version", "--format=csv,noheader"}});
    if (outcome.succeeded() && !outcome.output.empty())
      return replaceAll(StringRef(outcome.output).split('\n').first, ", ", ", driver ");
  }
  return fs::exists("/dev/nvidiactl") || fs::exists("/dev/nvhost-gpu") ? "an NVIDIA GPU" : "";
}

} // namespace cushrink
