// The subcommands of the nightly job.

#include "cushrink/batch/batch.h"

#include "cushrink/batch/summary.h"
#include "cushrink/capture/launch.h"
#include "cushrink/input/windows/calls.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/shell.h"
#include "cushrink/rescue/rescue.h"
#include "cushrink/system/log.h"
#include "options.h"

namespace cushrink {
namespace {

BatchRequest requestOf(const Options &options, const Runner &runner) {
  BatchRequest request{
      .output = fs::absolute(options.outputFolder()),
      .conditions = options.conditions(),
      .runner = runner,
      .toolkit = options.toolkit,
      .anonymous = options.anonymize,
      .baseline = options.baseline,
      .knownFail = options.failOn == "any",
      .reduceOptions = {"--timeout", formatted("{:F3}", options.conditions().limits.seconds)},
      .timeBudget = options.timeBudget,
      .sinceStart = options.sinceStart};
  if (!options.shard.empty())
    request.shard = parseShard(options.shard);
  if (options.slurm)
    request.sbatchOptions = splitShell(options.sbatch);
  const auto pass = [&](bool wanted, const Words &words) {
    llvm::append_range(request.reduceOptions, wanted ? words : Words());
  };
  pass(!options.memoryLimit.empty(), {"--memory-limit", options.memoryLimit});
  pass(!options.toolkits.empty(), {"--toolkits", llvm::join(options.toolkits, ",")});
  pass(options.noSweep, {"--no-sweep"});
  pass(options.anonymize, {"--anonymize"});
  pass(options.archive, {"--archive"});
  return request;
}

int conclude(const Options &options, const Json &summary) {
  print(options.json ? toText(summary) : summaryAsText(summary, options.outputFolder()));
  // A compile that was skipped may hide a bug.
  const bool fails = options.failOn == "any" ? summary["counts"]["bugs"] > 0 || !summary["problems"].empty()
                                             : summary["counts"]["new"] > 0;
  return !options.failOn.empty() && fails ? 1 : 0;
}

} // namespace

int runLaunch(const Options &options, const Runner & /*runner*/) {
  if (options.command.empty())
    throw Error("launch needs the build's or the compiler's command after --");
  const std::string records = options.output.empty() ? environmentValue("CUSHRINK_RECORDS") : options.output;
  return launch(options.command, {fs::absolute(records.empty() ? "cushrink-failures" : records),
                                  options.conditions(), options.timeout || !options.memoryLimit.empty()});
}

int runRescue(const Options &options, const Runner & /*runner*/) {
  if (options.command.empty())
    throw Error("rescue needs the build's command after --");
  const RescuedBuild build = rescueBuild(options.command, options.conditions(), options.output);
  if (options.json)
    print(toText(build.toJson()));
  log::write(build.rescues.empty() ? log::Level::Normal : log::Level::Quiet,
             StringRef(build.summary()).rtrim());
  return endLike(build.status);
}

int runTriage(const Options &options, const Runner & /*runner*/) {
  Triage triage = triageLog(options.operands.front());
  addStepsOnWindows(triage);
  print(options.json ? toText(toJson(triage)) : toSummary(triage));
  return triage.failures() > 0 ? Found : NotFound;
}

int runBatch(const Options &options, const Runner &runner) {
  const Json summary = reduceBatch(options.operands.front(), requestOf(options, runner));
  if (options.shard.empty())
    return conclude(options, summary);
  print(options.json ? toText(summary)
                     : formatted("Shard {} is done: {}. `cushrink merge` joins the shards.\n", options.shard,
                                 counted(summary["counts"]["failures"], "failure")));
  return 0;
}

int runMerge(const Options &options, const Runner &runner) {
  return conclude(
      options, mergeBatches({options.operands.begin(), options.operands.end()}, requestOf(options, runner)));
}

} // namespace cushrink
