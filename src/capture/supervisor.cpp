#include "cushrink/capture/supervisor.h"

#include "cushrink/capture/device_link.h"
#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/record.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/evidence.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/meter.h"
#include "cushrink/system/log.h"

#include <csignal>

namespace cushrink {
namespace {

/// Empty for a call that compiles nothing, such as `--version` or a compiler cache's `-E`.
std::optional<Command> compileIn(const Words &words) {
  if (words.size() < 2 || llvm::any_of(words, [](StringRef word) {
        return isOneOf(word, {"--dryrun", "-dryrun", "-###", "-cc1"});
      }))
    return std::nullopt;
  const Command command = withCompilersVariables(parseCommand(words, fs::current_path()));
  return command.inputs.empty() || isOneOf(command.mode(), {"-E", "-M", "-MM"}) ? std::nullopt
                                                                                : std::optional(command);
}

void record(const Task &task, const Observation &seen, double time, const Recording &recording) {
  announce(*seen.failure, writeRecord(recording.records, task.command, task.toolkit.version, seen,
                                      takeSnapshot(task), time));
}

/// The compile is run a second time, so that the first could have the terminal to itself.
void examine(Task task, bool crashed, const Recording &recording, const fs::path &session) {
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
    if (!linked.failure)
      return;
    if (linked.failure->stage == Stage::Nvlink) {
      const Traced traced = traceToSources(task, *linked.failure, findSuccesses(recording.records));
      if (!traced.untraced.empty()) {
        if (!session.empty())
          Session::noteUntraced(session, traced.untraced);
        log::warn("{}, but this run did not compile {}", linked.failure->phrase(), traced.untraced.front());
        return;
      }
      task.command = traced.command;
    }
  }
  if (const Observation seen = look(); seen.failure && !task.command.sources().empty())
    record(task, seen, time, recording);
}

void withCompile(const Words &words, const Recording &recording, const fs::path &session,
                 llvm::function_ref<void(Task &)> use) {
  try {
    if (const std::optional<Command> command = compileIn(words)) {
      if (!session.empty())
        Session::noteCompile(session);
      Task task{*command, {}, recording.conditions, Runner()};
      use(task);
    }
  } catch (const std::exception &error) {
    log::warn("cushrink could not record the compile: {}", error.what());
  }
}

} // namespace

void recordCompile(const Words &words, int status, const Recording &recording, const fs::path &session) {
  // The shell could not run it, or someone ended the build.
  if (llvm::is_contained(
          {126, 127, shellsSignalBase + SIGINT, shellsSignalBase + SIGTERM, shellsSignalBase + SIGHUP},
          status))
    return;
  // In a child, so that not even a crash of ours changes the build's result.
  inForeground([&] {
    setenv("CUSHRINK_CAPTURE", "", 1);
    withCompile(words, recording, session, [&](Task &task) {
      if (status == 0 && !task.command.sources().empty())
        noteSuccess(recording.records, task.command);
      if (status == 0 && !recording.conditions.match)
        return;
      task.toolkit = bindToolkit(task.command, "");
      examine(task, status > shellsSignalBase, recording, session);
    });
    return 0;
  });
}

int supervise(const fs::path &program, const Words &words, const Recording &recording,
              const fs::path &session) {
  Words call = words;
  call.front() = compilerOfProgram(words.front()) != nullptr && findProgram(words.front()) &&
                         resolved(*findProgram(words.front())) == resolved(program)
                     ? findProgram(words.front())->string()
                     : program.string();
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
  const auto holdToLimits = [&](pid_t child, double waited) {
    const TreeUsage usage = measureTree(child);
    if (const std::optional<Ending> limit = meter.add(usage, waited)) {
      outcome = {.ending = *limit,
                 .seconds = stopwatch.seconds(),
                 .peakBytes = meter.peakBytes(),
                 .blame = meter.blame()};
      llvm::for_each(usage.processes, [](const ProcessUsage &process) { kill(process.id, SIGKILL); });
    }
  };
  const int status = inForeground([&] { return become(program, words); },
                                  recording.enforcesLimits ? std::function(holdToLimits) : nullptr);
  if (status < 0)
    return become(program, words);
  if (outcome.ending == Ending::Exited) {
    recordCompile(call, shellStatusOf(status), recording, session);
    return endLike(status);
  }
  withCompile(call, recording, session, [&](Task &task) {
    task.toolkit = bindToolkit(task.command, "");
    record(task, classify(outcome, {stageNamed(outcome.blame.program)}), secondsSince1970(), recording);
  });
  return 1;
}

std::optional<int> serveAsSupervisor(const Words &arguments) {
  if (arguments.size() == 3 && arguments.front() == "--examine-call") {
    setenv("CUSHRINK_CAPTURE", "", 1);
    examineCall(arguments[2], arguments[1], Session::recordingOf(arguments[1]));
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
  return supervise(arguments[2], words, recording, arguments[1]);
}

} // namespace cushrink
