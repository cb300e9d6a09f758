#include "cushrink/capture/supervisor.h"

#include "cushrink/capture/device_link.h"
#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/observer.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/meter.h"
#include "cushrink/records/record.h"
#include "cushrink/system/log.h"

#include <csignal>

namespace cushrink {

std::optional<Command> compileIn(const Words &words) {
  if (words.size() < 2 || llvm::any_of(words, [](StringRef word) {
        return isOneOf(word, {"--dryrun", "-dryrun", "-###", "-cc1"});
      }))
    return std::nullopt;
  const Command command = withCompilersVariables(parseCommand(words, fs::current_path()));
  return command.inputs.empty() || isOneOf(command.mode(), {"-E", "-M", "-MM"}) ? std::nullopt
                                                                                : std::optional(command);
}

namespace {

void record(Task task, const Observation &seen, double time, const Recording &recording) {
  task.command = withoutNative(task.command, seen.failure->architecture, task.runner);
  announce(*seen.failure, writeRecord(recording.records, task.command, task.toolkit.version, seen,
                                      takeSnapshot(task), time));
}

/// The compile is run a second time, so that the first could have the terminal to itself.
/// True if it has been recorded.
bool examine(Task task, bool crashed, const Recording &recording, const fs::path &session) {
  const double time = secondsSince1970();
  const auto look = [&] {
    Compile compiled = crashed ? findFailure(task) : compile(task.command, task.conditions, task.runner);
    if (!crashed)
      weighEvidence(task, compiled);
    return compiled.observation;
  };
  if (task.command.sources().empty() ||
      (task.command.sources().size() < task.command.inputs.size() && task.command.mode() != "-c")) {
    const Observation linked = compile(task.command, task.conditions, task.runner).observation;
    if (!linked.failure) {
      Session::note(session, Note::OrdinaryError);
      return false;
    }
    if (linked.failure->stage == Stage::Nvlink) {
      const Traced traced = traceToSources(task, *linked.failure, findSuccesses(recording.records));
      if (!traced.untraced.empty()) {
        for (const fs::path &object : traced.untraced)
          Session::note(session, Note::UntracedObject, object.native());
        log::warn("{}, but this run did not compile {}", linked.failure->phrase(), traced.untraced.front());
        return false;
      }
      task.command = traced.command;
    }
  }
  const Observation seen = look();
  if (seen.failure && !task.command.sources().empty()) {
    record(task, seen, time, recording);
    return true;
  }
  if (crashed && seen.result == Result::Compiles)
    Session::note(
        session, Note::Unexamined,
        formatted("{} crashed on {}, but not when it was run again. If the crash comes and goes, run this "
                  "again; if the source came through a pipe, save it in a file",
                  task.command.compiler->description.name, task.command.inputs.front()));
  else if (seen.result != Result::Compiles)
    Session::note(session, Note::OrdinaryError);
  return false;
}

void withCompile(const Words &words, const Recording &recording, const fs::path &session,
                 llvm::function_ref<void(Task &)> use) {
  try {
    if (const std::optional<Command> command = compileIn(words)) {
      Session::note(session, Note::Compile);
      Task task{*command, {}, recording.conditions, Runner()};
      use(task);
    }
  } catch (const std::exception &error) {
    Session::note(session, Note::Unexamined, formatted("a compile could not be examined: {}", error.what()));
    log::warn("cushrink could not record the compile: {}", error.what());
  }
}

} // namespace

void recordCompile(const Words &words, int status, const Recording &recording, const fs::path &session) {
  constexpr int notExecutable = 126, notFound = 127;
  if (status == notExecutable || status == notFound || wasInterrupted(status))
    return;
  if (const std::string name = fs::path(words.front()).filename(); name == "tileiras") {
    const std::string sentence = formatted(
        "{} has failed with status {}. cushrink can neither judge nor reduce that compiler's failures", name,
        status);
    if (status != 0) {
      log::warn("{}", sentence);
      Session::note(session, Note::Unexamined, sentence);
    }
    return;
  }
  // In a child, so that not even a crash of ours changes the build's result.
  inForeground([&] {
    setenv(watching::sessionVariable, "", 1);
    withCompile(words, recording, session, [&](Task &task) {
      if (status == 0 && !task.command.sources().empty())
        noteSuccess(recording.records, task.command);
      if (status == 0 && !recording.conditions.match)
        return;
      task.toolkit = bindToolkit(task.command, "");
      const bool crashed =
          OutputLine(announcementOf(status - shellsSignalBase)).symptom.value_or(Symptom{Sign::Error}).sign ==
          Sign::Crash;
      if (crashed && recording.trustsFirstCrash && task.command.sources() == task.command.inputs &&
          task.command.inputs.size() == 1 && isFile(task.command.folder / task.command.inputs.front()) &&
          findRecords(recording.records).empty() && fs::create_directory(session / "trusted"))
        record(task, classify({.ending = Ending::Signalled, .status = status - shellsSignalBase}, {}),
               secondsSince1970(), recording);
      else
        examine(task, crashed, recording, session);
    });
    return 0;
  });
}

int supervise(const fs::path &program, const Words &words, const Recording &recording,
              const fs::path &session) {
  Words call = words;
  // Its server does the work, so its own time and memory say nothing.
  const bool isClient = resolved(program).filename() == "sccache";
  if (const auto named = findProgram(words.front()); !isClient)
    call.front() =
        compilerOfProgram(words.front()) != nullptr && named && resolved(*named) == resolved(program)
            ? *named
            : program;
  if (recording.onlyLooks) {
    std::erase(call, "--dryrun");
    if (!compileIn(call))
      return become(program, words);
    recordCompile(call, 0, recording, session);
    return 0;
  }
  Meter meter(recording.conditions.limits);
  Outcome outcome;
  const Stopwatch stopwatch;
  bool examined = false;
  const auto holdToLimits = [&](pid_t child, double waited) {
    const std::optional<Ending> limit = examined ? std::nullopt : meter.add(measureTree(child), waited);
    if (!limit)
      return;
    examined = true;
    bool ends = !isClient;
    if (isClient)
      withCompile(call, recording, session, [&](Task &task) {
        task.toolkit = bindToolkit(task.command, "");
        ends = examine(task, /*crashed=*/false, recording, session);
      });
    if (ends) {
      outcome = {.ending = *limit,
                 .seconds = stopwatch.seconds(),
                 .peakBytes = meter.peakBytes(),
                 .blame = meter.blame()};
      killTree(child);
    }
  };
  const int status = inForeground([&] { return become(program, words); },
                                  {recording.enforcesLimits ? std::function(holdToLimits) : nullptr});
  if (status < 0)
    return become(program, words);
  if (outcome.ending == Ending::Exited) {
    recordCompile(call, shellStatusOf(status), recording, session);
    return endLike(status);
  }
  if (!isClient)
    withCompile(call, recording, session, [&](Task &task) {
      task.toolkit = bindToolkit(task.command, "");
      record(task, classify(outcome, {stageNamed(outcome.blame.program)}), secondsSince1970(), recording);
    });
  return 1;
}

std::optional<int> serveAsSupervisor(const Words &arguments) {
  if (arguments.size() == 3 && arguments.front() == "--examine-call") {
    setenv(watching::sessionVariable, "", 1);
    examineCall(arguments[2], arguments[1], Session::recordingOf(arguments[1]), Runner(2));
    return 0;
  }
  if (arguments.size() < 4 || arguments.front() != "--supervise")
    return std::nullopt;
  const Words words(arguments.begin() + 3, arguments.end());
  Recording recording;
  try {
    recording = Session::recordingOf(arguments[1]);
  } catch (const std::exception &) {
    // A server that the build started has outlived the session.
    return become(arguments[2], words);
  }
  return (recording.keepsPtx ? runKeepingPtx : supervise)(arguments[2], words, recording, arguments[1]);
}

} // namespace cushrink
