#include "cushrink/capture/build.h"

#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/session.h"
#include "cushrink/process/foreground.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

#include <llvm/ADT/ScopeExit.h>

namespace cushrink {
Outcome runUnderWatch(const Invocation &invocation, const Session &session, bool echoes, const Runner &runner,
                      const std::function<void(double)> &attend) {
  const Words &words = invocation.words;
  if (!findProgram(words.front()))
    throw Error("cannot run {}: there is no such program, or it is not executable", words.front());
  Outcome outcome;
  std::string line;
  const bool onTerminal = echoes && log::shows(log::Level::Normal) && isatty(STDERR_FILENO) != 0;
  const auto passOn = [&](StringRef output) {
    appendOutput(outcome.output, output);
    if (onTerminal)
      std::fwrite(output.data(), 1, output.size(), stderr);
    if (!echoes || onTerminal)
      return;
    const std::size_t end = (line += output).rfind('\n') + 1;
    for (const StringRef whole : linesOf(StringRef(line).take_front(end)))
      log::info("  | {}", whole);
    line.erase(0, end);
  };
  const int status =
      inForeground([&] { return session.start(words, invocation.environment); },
                   {[&](pid_t, double waited) { attend(waited); }, passOn, onTerminal, &runner.stop()});
  runner.stop().throwIfMade();
  if (status < 0)
    throw Error("cannot start a process: {}", std::generic_category().message(errno));
  if (!line.empty())
    passOn("\n");

  outcome.ending = WIFSIGNALED(status) ? Ending::Signalled : Ending::Exited;
  outcome.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return outcome;
}

namespace {

Outcome runWatched(const Words &words, const Session &session, const Recording &recording, bool echoes,
                   const Runner &runner) {
  CallWatch calls(session, recording);
  Outcome outcome = runUnderWatch({words}, session, echoes, runner, [&](double) { calls.enforceLimits(); });
  calls.examineUnfinished(runner);
  return outcome;
}

/// Any build tool makes again a file that is older than its sources.
void runWithObjectsStale(const Words &objects, llvm::function_ref<void()> build) {
  const auto ancient = fs::file_time_type::clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(1)));
  std::map<fs::path, fs::file_time_type> times;
  const llvm::scope_exit putBack([&] {
    std::error_code ignored;
    for (const auto &[object, time] : times)
      if (fs::last_write_time(object, ignored) == ancient)
        fs::last_write_time(object, time, ignored);
  });
  for (const fs::path object : objects) {
    if (object.extension() == ".a" || !isFile(object))
      continue;
    times[object] = fs::last_write_time(object);
    fs::last_write_time(object, ancient);
  }
  if (!times.empty())
    build();
}

} // namespace

WatchedRun watchCommand(const Words &words, const Conditions &conditions, bool echoes, const Runner &runner) {
  WatchedRun watched;
  const Recording recording{.records = watched.folder->path(),
                            .conditions = conditions,
                            .enforcesLimits = true,
                            .trustsFirstCrash = !conditions.match};
  const Session session(recording);
  watched.outcome = runWatched(words, session, recording, echoes, runner);
  if (const Words objects = session.notes(Note::UntracedObject);
      !objects.empty() && findRecords(recording.records).empty()) {
    log::info("A device link failed on objects from an earlier build; marking {} as out of date and running "
              "the command again",
              counted(objects.size(), "object"));
    runWithObjectsStale(objects,
                        [&] { watched.outcome = runWatched(words, session, recording, echoes, runner); });
    if (findRecords(recording.records).empty())
      throw Error("a device link fails, but the command does not compile the sources of {}. Put cushrink "
                  "before a clean "
                  "build, or name the sources: `cushrink reduce -- nvcc -rdc=true -dlink a.cu b.cu`",
                  objects.front());
  }
  for (const fs::path &file : findRecords(recording.records))
    watched.records.push_back(readRecord(file));
  llvm::stable_sort(watched.records, [](const Record &a, const Record &b) {
    return std::pair(a.failure.stage != Stage::Unknown, a.time) <
           std::pair(b.failure.stage != Stage::Unknown, b.time);
  });
  watched.sawCompile = !session.notes(Note::Compile).empty();
  watched.sawError = !session.notes(Note::OrdinaryError).empty();
  watched.unexamined = session.notes(Note::Unexamined);
  watched.largeModules = session.largeModules();
  return watched;
}

std::optional<Command> callBehindScript(const Command &command, const Runner &runner) {
  const ScratchFolder notes;
  const Session session({.records = notes.path(), .onlyLooks = true});
  Invocation invocation{command.words(), command.folder, command.environment};
  invocation.words.emplace_back("--dryrun");
  llvm::append_range(invocation.environment, session.environment());
  // These are among the command's options by now.
  llvm::append_range(invocation.environment, Words{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"});
  runner.run(invocation);
  const std::vector<Success> calls = findSuccesses(notes.path());
  return calls.empty() ? std::nullopt : std::optional(commandHere({.command = calls.front().command}));
}

} // namespace cushrink
