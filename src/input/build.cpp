// A command that is no compiler's own line: a build, or a program that compiles as it runs.

#include "cushrink/capture/build.h"

#include "cushrink/capture/library_calls.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/input/input.h"
#include "cushrink/logs/triage.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

bool mentionsLibrary(StringRef output) { return containsAny(output.lower(), {"nvrtc", "nvvm", "nvjitlink"}); }

/// Throws if a compiler that cannot be watched or reduced may be what has failed.
void requireVisibleFailure(const WatchedRun &watched, const Triage &triage) {
  const Outcome &outcome = watched.outcome;
  if (!watched.unexamined.empty())
    throw Error("{}", watched.unexamined.front());
  const bool crashed =
      OutputLine(announcementOf(outcome.ending == Ending::Signalled ? outcome.status
                                                                    : outcome.status - shellsSignalBase))
          .symptom.has_value();
  if (outcome.succeeded() || watched.sawError ||
      !(crashed || triage.failures() > 0 || mentionsLibrary(outcome.output)))
    return;
  for (const fs::path &module : watched.largeModules)
    if (const std::string library = staticLibraryIn(module); !library.empty())
      throw Error(
          "the command fails, and {0} has {1} linked into it statically, so its calls cannot be seen and "
          "cushrink cannot tell whether {1} is at fault. Save the source that it compiles and give that to "
          "`cushrink reduce`, or link it with the shared {1}",
          module, library);
}

Input withoutCompilerFailure(const WatchedRun &watched, const Triage &triage, const InputRequest &request) {
  const Outcome &outcome = watched.outcome;
  const StringRef unseen = watched.sawCompile ? "" : ", and it started no CUDA compiler";
  if (outcome.succeeded())
    return settledInput(request,
                        {.cause = formatted("No compiler failure: the command succeeds{}.", unseen)});
  for (const Incident &incident : triage.incidents)
    if (incident.observation.result == Result::NoAnswer)
      throw Error("{}. That says nothing about the compiler", incident.observation.cause);
  if (!triage.incidents.empty()) {
    const Observation &first = triage.incidents.front().observation;
    return settledInput(request, {.result = first.result, .cause = first.cause, .output = outcome.output});
  }
  // The end of the output, where a program says why it gives up.
  constexpr std::size_t lastLines = 12;
  const std::vector<StringRef> lines = linesOf(outcome.output);
  const std::string ending =
      formatted("The command {} {}{}.",
                outcome.ending == Ending::Signalled ? "was ended by signal" : "exits with status",
                outcome.status, unseen);
  const std::string last = llvm::join(llvm::ArrayRef(lines).take_back(lastLines), "\n");
  return watched.sawError
             ? settledInput(request, {.result = Result::OrdinaryError, .output = last + "\n" + ending})
             : settledInput(request, {.result = Result::OrdinaryError, .cause = ending, .output = last},
                            "No compiler failure was seen. " + ending);
}

/// For a compile that a server or a static program has run.
Input inputOfOutput(const Words &words, const WatchedRun &watched, const Incident &failed,
                    const InputRequest &request) {
  // A compiler under a name of its own, which starts no other.
  const bool isCall = !watched.sawCompile && !parseCommand(words, {}).sources().empty();
  if (!failed.command && !isCall)
    throw Error(
        "the command's output shows that {}, but the compile could not be seen, and the output does not have "
        "its command line. If a server or a static program runs the compiler, make it print its commands "
        "(VERBOSE=1, ninja -v, bazel --verbose_failures):\n    {}",
        failed.observation.failure->phrase(), failed.observation.failure->message);
  const std::string finding =
      "The compile could not be seen as it ran, as under a server or a static program, so "
      "it was taken from the command's output.";
  log::info("{}", finding);
  Input input = inputOfCall(failed.command ? failed.command->words : words,
                            fs::current_path() / (failed.command ? failed.command->folder : ""), request);
  input.findings = {finding};
  return input;
}

} // namespace

Input inputOfBuild(const Words &words, const InputRequest &request) {
  const std::string line =
      words.size() == 3 && words[1] == "-c" && request.command.size() == 1 ? words[2] : joinShell(words);
  log::info("Running {} as it is, in this folder, and watching the compilers that it starts",
            request.anonymous ? "the command" : "`" + line + "`");
  WatchedRun watched =
      watchCommand(words, request.task.conditions, /*echoes=*/!request.anonymous, request.task.runner);
  if (!watched.records.empty()) {
    Input input = inputOfRecord(watched.records.front(), /*mayUseInPlace=*/true, request);
    // A library that runs ptxas fails when that does, which is no further failure.
    const auto isCaller =
        [stage = stageNamed(input.task.command.compiler->description.name)](const Record &each) {
          return each.command.compiler->isLibrary() && each.failure.stage == stage && !isWholeCompiler(stage);
        };
    if (const auto caller = llvm::find_if(watched.records, isCaller);
        caller != watched.records.end() && !input.task.command.compiler->isLibrary()) {
      InputRequest asItWas = request;
      asItWas.toolkit.clear();
      input.caller = std::make_shared<Input>(inputOfRecord(*caller, /*mayUseInPlace=*/true, asItWas));
      std::erase_if(watched.records, isCaller);
    }
    if (request.toolkit.empty())
      input.seenInBuild = watched.records.front().failure;
    input.foundIn = {line, watched.records.size() - 1};
    if (watched.records.size() > 1)
      input.failures = watched.records;
    input.scratch.push_back(watched.folder);
    return input;
  }
  writeFile(*watched.folder / "output.log", watched.outcome.output);
  const Triage triage = triageLog(*watched.folder / "output.log");
  requireVisibleFailure(watched, triage);
  const auto failed = llvm::find_if(
      triage.incidents, [](const Incident &incident) { return incident.observation.failure.has_value(); });
  Input input = failed == triage.incidents.end() ? withoutCompilerFailure(watched, triage, request)
                                                 : inputOfOutput(words, watched, *failed, request);
  input.foundIn = {line, std::max<std::size_t>(triage.failures(), 1) - 1,
                   "YOUR-COMMAND >build.log 2>&1; cushrink batch build.log"};
  return input;
}

} // namespace cushrink
