#include "cushrink/batch/slurm.h"

#include "cushrink/process/shell.h"
#include "cushrink/process/stop.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {
namespace {

/// A task that a node loses this often is not unlucky.
constexpr int mostSubmissions = 3;
/// Slurm's default MaxArraySize is 1001.
constexpr std::size_t mostTasks = 1000;

Outcome callSlurm(Words words, const Runner &runner) {
  constexpr double secondsOfABusyController = 300;
  if (!findProgram(words.front()))
    throw Error("--slurm needs {}, which is not in PATH", words.front());
  return runner.runAside({.words = std::move(words), .limits = {.seconds = secondsOfABusyController}});
}

struct SlurmJob {
  std::string id;
  /// Where sbatch names one, as it does with --clusters.
  std::string cluster;

  Words with(Words words) const {
    if (!cluster.empty())
      words.insert(words.begin() + 1, "--clusters=" + cluster);
    return words;
  }
};

/// Each task is a `cushrink reduce --resume`, which may be killed and started again at any point. It opens
/// its own log, since sbatch gives `%` and `\` in a file's name a meaning.
std::string scriptFor(const std::vector<Group> &groups, const BatchSettings &settings, const fs::path &logs,
                      std::optional<double> budget) {
  std::string script = formatted("#!/bin/sh\nexec >{}/\"${{SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log\" "
                                 "2>&1\ncase $SLURM_ARRAY_TASK_ID in\n",
                                 quoteShell(logs.string()));
  for (const auto [task, group] : llvm::enumerate(groups))
    script += formatted("{}) set -- {} ;;\n", task,
                        joinShell(reduceWords(group, group.occurrences.front(), settings, budget)));
  return script + "esac\nexec \"$@\" -j \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"\n";
}

/// Each task counts against MaxSubmitJobs and MaxArraySize, so `tasks` is halved until the array is taken.
SlurmJob submit(std::vector<Group> &tasks, const BatchSettings &settings, const Words &options,
                const OwnedFolder &work, const fs::path &name, std::optional<double> budget) {
  for (;; tasks.resize(tasks.size() / 2)) {
    work.write(name / "task.sh", scriptFor(tasks, settings, work.path() / name, budget), /*executable=*/true);
    Words words = {"sbatch", "--parsable", "--job-name=cushrink", "--requeue", "--output=/dev/null"};
    llvm::append_range(words, options);
    llvm::append_range(words,
                       Words{formatted("--array=0-{}", tasks.size() - 1), work.path() / name / "task.sh"});
    const Outcome submitted = callSlurm(words, settings.runner);
    if (submitted.succeeded() && !submitted.output.empty()) {
      const auto [id, cluster] = linesOf(submitted.output).back().split(';');
      return {id.str(), cluster.str()};
    }
    if (tasks.size() == 1 ||
        !containsAny(submitted.output, {"MaxSubmit", "submit limit", "job array specification"}))
      throw Error("sbatch refused the job: {}", StringRef(submitted.output).trim());
  }
}

void waitFor(const SlurmJob &job, const Runner &runner) {
  constexpr int mostUnanswered = 10;
  constexpr double longestPause = 30;
  const Stopwatch stopwatch;
  try {
    for (int unanswered = 0;;) {
      const Outcome queue =
          callSlurm(job.with({"squeue", "--noheader", "--array", "--format=%i", "--jobs=" + job.id}), runner);
      // With --clusters a heading comes even so.
      const auto left =
          llvm::count_if(linesOf(queue.output), [&](StringRef line) { return line.starts_with(job.id); });
      if (queue.succeeded() ? left == 0 : StringRef(queue.output).contains("Invalid job id"))
        return;
      unanswered = queue.succeeded() ? 0 : unanswered + 1;
      if (unanswered == mostUnanswered)
        throw Error("squeue does not answer about job {}: {}", job.id, StringRef(queue.output).trim());
      log::progress(formatted("  {} left in job {}", counted(left, "task"), job.id));
      // A long job is asked about less often, which spares the controller.
      const double until =
          stopwatch.seconds() + std::clamp(stopwatch.seconds() / longestPause, 1.0, longestPause);
      runner.waitUntil([&] { return stopwatch.seconds() >= until; });
    }
  } catch (const Stopped &) {
    runner.stop().acknowledge();
    callSlurm(job.with({"scancel", job.id}), runner);
    throw;
  }
}

} // namespace

std::size_t reduceOnSlurm(const std::vector<Group> &groups, const BatchSettings &settings,
                          const Words &sbatchOptions, const OwnedFolder &work, const fs::path &name) {
  const Stopwatch stopwatch;
  std::vector<Group> pending = unreduced(groups, settings.output.path());
  const std::size_t count = pending.size();
  std::map<std::string, int> submissions;
  while (!pending.empty()) {
    const auto budget =
        settings.budget ? std::optional(*settings.budget - stopwatch.seconds()) : std::nullopt;
    std::vector<Group> tasks = llvm::ArrayRef(pending).take_front(mostTasks);
    const SlurmJob job = submit(tasks, settings, sbatchOptions, work, name, budget);
    const auto logOf = [&](std::size_t task) { return name / formatted("{}_{}.log", job.id, task); };
    for (std::size_t task = 0; task < tasks.size(); ++task)
      work.reserve(logOf(task));
    log::info("Submitted {} as Slurm job {}", counted(tasks.size(), "reduction"), job.id);
    waitFor(job, settings.runner);

    const bool outOfTime = settings.budget && stopwatch.seconds() >= *settings.budget;
    for (const auto [task, group] : llvm::enumerate(tasks)) {
      const fs::path logFile = work.path() / logOf(task);
      ++submissions[group.id];
      noteError(settings, group.id,
                reportOf(settings.output.path(), group.id).is_null()
                    ? formatted("the Slurm task left no repro: {}",
                                StringRef(tryReadFile(logFile).value_or("it never ran"))
                                    .trim()
                                    .take_back(mostQuotedOutput))
                    : "");
    }
    pending = unreduced(pending, settings.output.path());
    llvm::erase_if(pending,
                   [&](const Group &group) { return outOfTime || submissions[group.id] == mostSubmissions; });
  }
  return count;
}

} // namespace cushrink
