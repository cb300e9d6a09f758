#include "cushrink/investigation/wrong_code/differential.h"

#include "cushrink/compiler/run/replay.h"
#include "cushrink/investigation/wrong_code/verdict/sanitizer.h"

namespace cushrink {
namespace {

/// One build of the program.
struct ProgramBuild {
  std::optional<Compile> compile;
  Behaviour behaviour;
  double seconds = 0;

  bool exists() const { return compile && compile->observation.result == Result::Compiles; }

  Behaviour runAgain(const Differential &differential, const Runner &runner) {
    const Outcome outcome =
        runner.run(differential.how.of(*compile, differential.command, differential.runLimits));
    seconds = outcome.seconds;
    return {outcome.ending, outcome.status, outcome.output};
  }
};

} // namespace

std::string Behaviour::describe() const {
  if (ending == Ending::Exited)
    return status == 0 ? output : output + formatted("(exit status {})\n", status);
  return output +
         (ending == Ending::Signalled ? formatted("(killed by signal {})\n", status) : "(does not finish)\n");
}

Invocation ProgramRun::of(const Compile &built, const Command &command, const Limits &limits) const {
  Words words = {built.kept / "output"};
  llvm::append_range(words, arguments);
  return {words, folder.empty() ? built.kept.path() : folder, command.environment, limits};
}

Behaviour behaviourOf(const Invocation &program, const Runner &runner) {
  const Outcome outcome = runner.run(program);
  return {outcome.ending, outcome.status, outcome.output};
}

Verification verificationOf(const Comparison &seen, const Failure &failure) {
  const bool same = seen.finding == Comparison::Finding::Differs;
  return {same, seen.actual.describe(), failure, same ? 2 : 0, 2, seen.expected.describe(), seen.sanitizer};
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
  // Most candidates are settled by the first two builds, and one that is sanitised is likely to hold.
  const std::size_t first = sanitizer.empty() ? 2 : builds.size();
  runner.forEach(first, make);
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
    else if (index >= first)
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
  if (doubt.empty() && !sanitizer.empty()) {
    const Sanitised sanitised = sanitise(sanitizer, how.of(*builds[1].compile, command, conditions.limits),
                                         {"memcheck", "racecheck", "initcheck"}, runner);
    doubt = sanitised.objection;
    result.sanitizer = sanitised.summary;
  }
  result.finding = doubt.empty() ? Finding::Differs : Finding::Unreliable;
  result.remark = doubt;
  return result;
}

Command Reference::applyTo(const Command &command) const {
  Command changed = toolkit ? toolkit->adopt(command) : command;
  // Link-time optimisation makes no PTX, and neither it nor a level for ptxas goes with -G.
  if (changed.has("-dlto") && (llvm::is_contained(flags, "-G") || llvm::is_contained(flags, "-Xcicc")))
    changed = changed.without("-dlto").with({"-rdc=true"});
  if (llvm::is_contained(flags, "-G"))
    changed = changed.without("-dopt").without([](const Option &option) {
      return option.name == "-Xptxas" && containsAny(option.value, {"-O", "--opt-level"});
    });
  return changed.with(flags);
}

std::string Reference::describe() const {
  return StringRef((toolkit ? "CUDA " + toolkit->release() + " " : "") + llvm::join(flags, " ")).trim().str();
}

std::vector<Reference> defaultReferences() { return {{{"-Xptxas", "-O0"}}, {{"-G"}}}; }

} // namespace cushrink
