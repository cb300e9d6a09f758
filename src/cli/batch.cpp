// The subcommands of the nightly job.

#include "cushrink/batch/launch.h"
#include "cushrink/batch/slurm.h"
#include "cushrink/batch/summary.h"
#include "cushrink/batch/triage.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "options.h"

namespace cushrink {
namespace {

BatchSettings settingsOf(const Options &options, const Task &model) {
  BatchSettings settings{fs::absolute(options.outputFolder()),
                         fs::read_symlink("/proc/self/exe"),
                         {"--timeout", formatted("{:F3}", options.timeout)},
                         model.jobs};
  const auto pass = [&](bool wanted, const Words &words) {
    llvm::append_range(settings.reduceOptions, wanted ? words : Words());
  };
  pass(!options.memoryLimit.empty(), {"--memory-limit", options.memoryLimit});
  pass(!options.toolkit.empty(), {"--toolkit", model.toolkit.program});
  pass(options.noSweep, {"--no-sweep"});
  pass(options.anonymize, {"--anonymize"});
  pass(options.archive, {"--archive"});
  if (options.timeBudget > 0)
    settings.budget = options.timeBudget - options.sinceStart.seconds();
  return settings;
}

Descriptor claim(const fs::path &output, const std::string &lockName) {
  std::error_code failure;
  fs::create_directories(output, failure);
  requireOwnSummaries(output);
  Descriptor lock = tryLock(output / lockName);
  if (!lock)
    throw Error("another cushrink is writing to {}; wait for it, or choose another folder with -o", output);
  return lock;
}

Json baselineOf(const Options &options) {
  if (!options.baseline.empty())
    return readSummary(options.baseline);
  return isFile(options.outputFolder() / "summary.json") ? readSummary(options.outputFolder()) : Json();
}

int publish(const Options &options, const Part &part, const Json &baseline, std::size_t reduced) {
  const Json summary = summarise(part, options.outputFolder(), baseline, reduced);
  writeSummaries(summary, options.outputFolder());
  print(options.json ? toText(summary) : summaryAsText(summary, options.outputFolder()));
  return !options.failOn.empty() && summary["counts"][options.failOn == "new" ? "new" : "bugs"] > 0 ? 1 : 0;
}

} // namespace

int runLaunch(const Options &options) {
  if (options.command.empty())
    throw Error("launch needs the compiler's command after --");
  const std::string records = options.output.empty() ? environmentValue("CUSHRINK_RECORDS") : options.output;
  return launch(options.command, records.empty() ? "cushrink-failures" : records,
                [&] { return options.task().conditions; });
}

int runTriage(const Options &options) {
  const Triage triage = triageLog(options.operands.front());
  print(options.json ? toText(toJson(triage)) : toSummary(triage));
  return triage.failures() > 0 ? Found : NotFound;
}

int runBatch(const Options &options) {
  const fs::path input = options.operands.front();
  if (!fs::exists(input))
    throw Error("{} does not exist; `launch` makes its folder only when a compiler fails, so create it "
                "before the build",
                input);
  const Shard shard = options.shard.empty() ? Shard() : parseShard(options.shard);
  Task model = options.task();
  if (!options.toolkit.empty())
    model.toolkit = chooseToolkit(options.toolkit);
  const fs::path output = fs::absolute(options.outputFolder());
  const Descriptor lock = claim(output, options.shard.empty() ? ".lock" : formatted(".lock-{}", shard.index));
  const Json baseline = baselineOf(options);

  Intake intake = takeIn(input, output, model, shard);
  const std::size_t failures = intake.records.size();
  Part part{{}, intake.problems};
  for (auto [index, group] : llvm::enumerate(groupRecords(std::move(intake.records))))
    if (intake.sharded || shard.holds(index))
      part.groups.push_back(group);
  log::info("{} in {}", counted(failures, "failure"), counted(part.groups.size(), "group"));
  const BatchSettings settings = settingsOf(options, model);
  const std::size_t reduced = options.slurm ? reduceOnSlurm(part.groups, settings, splitShell(options.sbatch))
                                            : reduceGroups(part.groups, settings);

  int status = 0;
  if (options.shard.empty()) {
    status = publish(options, part, baseline, reduced);
  } else {
    writePart(output, shard, part);
    print(options.json ? toText(summarise(part, output, baseline, reduced))
                       : formatted("Shard {} is done: {}. `cushrink merge` joins the shards.\n",
                                   options.shard, counted(part.groups.size(), "group")));
  }
  forgetScan(output, shard);
  return status;
}

int runMerge(const Options &options) {
  const fs::path output = options.outputFolder();
  const Descriptor lock = claim(output, ".lock");
  const Json baseline = baselineOf(options);
  const std::vector<fs::path> folders =
      options.operands.empty() ? std::vector{output}
                               : std::vector<fs::path>(options.operands.begin(), options.operands.end());
  return publish(options, mergeParts(folders, output), baseline, 0);
}

} // namespace cushrink
