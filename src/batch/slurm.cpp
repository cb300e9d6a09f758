#include "cushrink/batch/slurm.h"

#include "cushrink/process/shell.h"
#include "cushrink/process/stop.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <thread>

namespace cushrink {
namespace {

constexpr int mostSubmissions = 3;
/// Slurm's default MaxArraySize is 1001.
constexpr std::size_t mostTasks = 1000;

Outcome callSlurm(Words words) {
  if (!findProgram(words.front()))
    throw Error("--slurm needs {}, which is not in PATH", words.front());
  return run({.words = std::move(words), .limits = {.seconds = 300}});
}

/// Each task is a `cushrink reduce --resume`, which may be killed and started again at any point.
std::string scriptFor(const std::vector<Group> &groups, const BatchSettings &settings,
                      std::optional<double> budget) {
  std::string script = "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n";
  for (const auto [task, group] : llvm::enumerate(groups))
    script += formatted("{}) set -- {} ;;\n", task,
                        joinShell(reduceWords(group, group.occurrences.front(), settings, budget)));
  return script + "esac\nexec \"$@\" -j \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"\n";
}

void waitFor(const std::string &job) {
  constexpr int mostUnanswered = 10;
  const Stopwatch stopwatch;
  try {
    for (int unanswered = 0;;) {
      const Outcome queue = callSlurm({"squeue", "--noheader", "--array", "--format=%i", "--jobs=" + job});
      if (queue.succeeded() ? queue.output.empty() : StringRef(queue.output).contains("Invalid job id"))
        return;
      unanswered = queue.succeeded() ? 0 : unanswered + 1;
      if (unanswered == mostUnanswered)
        throw Error("squeue does not answer about job {}: {}", job, StringRef(queue.output).trim());
      log::progress(formatted("  {} left in job {}", counted(linesOf(queue.output).size(), "task"), job));
      // A long job is asked about less often, which spares the controller.
      for (const double until = stopwatch.seconds() + std::clamp(stopwatch.seconds() / 30, 1.0, 30.0);
           stopwatch.seconds() < until; throwIfStopped())
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  } catch (const Stopped &) {
    acknowledgeStop();
    callSlurm({"scancel", job});
    throw;
  }
}

} // namespace

std::size_t reduceOnSlurm(const std::vector<Group> &groups, const BatchSettings &settings,
                          const Words &sbatchOptions) {
  const Stopwatch stopwatch;
  std::vector<Group> pending = unreduced(groups, settings.output);
  const std::size_t count = pending.size();
  std::map<std::string, int> submissions;
  while (!pending.empty()) {
    const auto budget =
        settings.budget ? std::optional(*settings.budget - stopwatch.seconds()) : std::nullopt;
    const std::vector<Group> tasks = llvm::ArrayRef(pending).take_front(mostTasks);
    const fs::path folder = settings.output / "slurm";
    writeAtomically(folder / "task.sh", scriptFor(tasks, settings, budget), /*executable=*/true);
    Words words = {"sbatch", "--parsable", "--job-name=cushrink", "--requeue",
                   "--output=" + replaceAll(folder.string(), "%", "%%") + "/%A_%a.log"};
    llvm::append_range(words, sbatchOptions);
    llvm::append_range(words, Words{formatted("--array=0-{}", tasks.size() - 1), folder / "task.sh"});
    const Outcome submitted = callSlurm(words);
    const std::string job = submitted.succeeded() && !submitted.output.empty()
                                ? linesOf(submitted.output).back().split(';').first.str()
                                : "";
    if (job.empty())
      throw Error("sbatch refused the job: {}", StringRef(submitted.output).trim());
    log::info("Submitted {} as Slurm job {}", counted(tasks.size(), "reduction"), job);
    waitFor(job);

    const bool outOfTime = settings.budget && stopwatch.seconds() >= *settings.budget;
    for (const auto [task, group] : llvm::enumerate(tasks)) {
      const fs::path logFile = folder / formatted("{}_{}.log", job, task);
      ++submissions[group.id];
      noteError(
          settings.output, group.id,
          reportOf(settings.output, group.id).is_null()
              ? formatted("the Slurm task left no repro: {}",
                          StringRef(tryReadFile(logFile).value_or("it never ran")).trim().take_back(1000))
              : "");
    }
    pending = unreduced(pending, settings.output);
    llvm::erase_if(pending,
                   [&](const Group &group) { return outOfTime || submissions[group.id] == mostSubmissions; });
  }
  return count;
}

} // namespace cushrink
