#include "cushrink/capture/build.h"

#include "cushrink/capture/library_calls.h"
#include "cushrink/capture/session.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

#include <llvm/ADT/ScopeExit.h>

namespace cushrink {
namespace {

Outcome runWatched(const Words &words, const Session &session, const Recording &recording, bool echoes,
                   const Runner &runner) {
  CallWatch calls(session, recording);
  Invocation invocation{words, {}, session.environment(), Limits::none()};
  std::string line;
  invocation.watch = [&](StringRef output) {
    if (output.empty())
      calls.enforceLimits();
    for (line += echoes ? output : ""; StringRef(line).contains('\n'); line.erase(0, line.find('\n') + 1))
      log::info("  | {}", StringRef(line).split('\n').first);
  };
  Outcome outcome = runner.runAside(invocation);
  calls.examineUnfinished();
  return outcome;
}

/// Any build tool makes again a file that is older than its sources.
void runWithObjectsStale(const std::vector<fs::path> &objects, llvm::function_ref<void()> build) {
  const auto ancient = fs::file_time_type::clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(1)));
  std::map<fs::path, fs::file_time_type> times;
  const llvm::scope_exit putBack([&] {
    std::error_code ignored;
    for (const auto &[object, time] : times)
      if (fs::last_write_time(object, ignored) == ancient)
        fs::last_write_time(object, time, ignored);
  });
  for (const fs::path &object : objects) {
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
  const Recording recording{watched.folder.path(), conditions, /*enforcesLimits=*/true};
  const Session session(recording);
  watched.outcome = runWatched(words, session, recording, echoes, runner);
  watched.sawCompile = session.sawCompile();
  if (const std::vector<fs::path> objects = session.untracedObjects();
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
  llvm::stable_sort(watched.records, [](const Record &a, const Record &b) { return a.time < b.time; });
  writeFile(watched.folder / "output.log", watched.outcome.output);
  watched.triage = triageLog(watched.folder / "output.log");
  return watched;
}

void requireVisibleLibraries(const Words &words, const WatchedRun &watched) {
  const auto program =
      watched.outcome.succeeded() || watched.sawCompile ? std::nullopt : findProgram(words.front());
  if (const std::string library = program ? staticLibraryIn(*program) : ""; !library.empty())
    throw Error("{0} has {1} linked into it statically, so its calls cannot be seen. Link it with the shared "
                "{1} and run this "
                "again, or save the source that it compiles and give that to `cushrink reduce`",
                words.front(), library);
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
