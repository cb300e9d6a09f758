// The subcommands of the nightly job.

#include "cushrink/batch/anonymous.h"
#include "cushrink/batch/reducing.h"
#include "cushrink/batch/slurm.h"
#include "cushrink/batch/summary.h"
#include "cushrink/capture/launch.h"
#include "cushrink/capture/triage.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "options.h"

namespace cushrink {
namespace {

BatchSettings settingsOf(const Options &options, const Runner &runner) {
  BatchSettings settings{fs::absolute(options.outputFolder()),
                         fs::read_symlink("/proc/self/exe"),
                         {"--timeout", formatted("{:F3}", options.conditions().limits.seconds)},
                         runner,
                         options.anonymize,
                         scratchRoot() / "slots"};
  // The tasks' script and logs name the user's files.
  settings.workFolder =
      options.anonymize ? fs::absolute(options.operands.front()) / ".slurm" : settings.output / "slurm";
  const auto pass = [&](bool wanted, const Words &words) {
    llvm::append_range(settings.reduceOptions, wanted ? words : Words());
  };
  pass(!options.memoryLimit.empty(), {"--memory-limit", options.memoryLimit});
  pass(!options.toolkits.empty(), {"--toolkits", llvm::join(options.toolkits, ",")});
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

/// `gate` is opened for what the bugs' own reports have let through.
Json summaryOf(const Options &options, const Part &part, const Json &baseline, std::size_t reduced,
               Gate gate) {
  if (!part.isAnonymous())
    return summarise(part, options.outputFolder(), baseline, reduced);
  for (const Group &group : part.groups)
    for (const fs::path &file : entriesOf(folderOf(options.outputFolder(), group.id)))
      gate.allow(file.extension() != ".gz" ? readFile(file) : "");
  return gate.pass(summarise(part, options.outputFolder(), anonymisedBaseline(baseline), reduced));
}

int publish(const Options &options, const Json &summary) {
  const bool any = options.failOn == "any";
  writeSummaries(summary, options.outputFolder(), /*knownFail=*/any);
  print(options.json ? toText(summary) : summaryAsText(summary, options.outputFolder()));
  // A compile that was skipped may hide a bug.
  const bool fails =
      any ? summary["counts"]["bugs"] > 0 || !summary["problems"].empty() : summary["counts"]["new"] > 0;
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

int runTriage(const Options &options, const Runner & /*runner*/) {
  const Triage triage = triageLog(options.operands.front());
  print(options.json ? toText(toJson(triage)) : toSummary(triage));
  return triage.failures() > 0 ? Found : NotFound;
}

int runBatch(const Options &options, const Runner &runner) {
  const fs::path input = options.operands.front();
  if (!fs::exists(input))
    throw Error("{} does not exist; `launch` makes its folder only once a compiler has run, so create it "
                "before the build",
                input);
  if (options.anonymize && options.slurm && (!isFolder(input) || !options.toolkit.empty()))
    throw Error("with --anonymize nothing is recorded in the output folder, so --slurm needs a folder of "
                "records and no --toolkit");
  const Shard shard = options.shard.empty() ? Shard() : parseShard(options.shard);
  if (!options.toolkit.empty())
    chooseToolkit(defaultCompiler(), options.toolkit);
  const fs::path output = fs::absolute(options.outputFolder());
  const Descriptor lock = claim(output, options.shard.empty() ? ".lock" : formatted(".lock-{}", shard.index));
  const Json baseline = baselineOf(options);
  if (options.anonymize)
    removePlainOutput(output, input);
  if (!options.shard.empty())
    removePart(output, shard);

  const ScratchFolder hiddenRecords;
  Intake intake = takeIn(input, {options.anonymize ? hiddenRecords.path() : output, options.conditions(),
                                 runner, options.toolkit, shard});
  const Gate gate = options.anonymize ? gateFor(intake.records) : Gate();
  log::setFilter(gate);
  const std::size_t failures = intake.records.size();
  Part part{{}, intake.problems, intake.passed, intake.digest};
  for (auto [index, group] : llvm::enumerate(groupRecords(std::move(intake.records))))
    if (intake.sharded || shard.holds(index))
      part.groups.push_back(group);
  log::info("{} in {}", counted(failures, "failure"), counted(part.groups.size(), "group"));

  const BatchSettings settings = settingsOf(options, runner);
  const std::size_t reduced = options.slurm ? reduceOnSlurm(part.groups, settings, splitShell(options.sbatch))
                                            : reduceGroups(part.groups, settings);
  part = options.anonymize ? anonymised(std::move(part)) : std::move(part);
  const Json summary = summaryOf(options, part, baseline, reduced, gate);
  int status = 0;
  if (options.shard.empty()) {
    status = publish(options, summary);
  } else {
    writePart(output, shard, part);
    print(options.json ? toText(summary)
                       : formatted("Shard {} is done: {}. `cushrink merge` joins the shards.\n",
                                   options.shard, counted(part.groups.size(), "group")));
  }
  forgetScan(output, shard);
  return status;
}

int runMerge(const Options &options, const Runner & /*runner*/) {
  const fs::path output = options.outputFolder();
  const Descriptor lock = claim(output, ".lock");
  const Json baseline = baselineOf(options);
  const std::vector<fs::path> folders =
      options.operands.empty() ? std::vector{output}
                               : std::vector<fs::path>(options.operands.begin(), options.operands.end());
  const Part part =
      mergeParts(folders, output, baseline.is_null() ? Words() : baseline.value("shard_runs", Words()));
  return publish(options, summaryOf(options, part, baseline, 0, Gate()));
}

} // namespace cushrink
