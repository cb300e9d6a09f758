#include "cushrink/batch/batch.h"

#include "cushrink/batch/anonymous.h"
#include "cushrink/batch/folder.h"
#include "cushrink/batch/slurm.h"
#include "cushrink/batch/summary.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

Json baselineOf(const BatchRequest &request) {
  if (!request.baseline.empty())
    return readSummary(request.baseline);
  return isFile(request.output / "summary.json") ? readSummary(request.output) : Json();
}

/// `filter` is opened for what the bugs' own reports have let through.
Json summaryOf(const fs::path &output, const Part &part, const Json &baseline, std::size_t reduced,
               WordFilter filter) {
  if (!part.isAnonymous())
    return summarise(part, output, baseline, reduced);
  for (const Group &group : part.groups)
    for (const fs::path &file : entriesOf(folderOf(output, group.id)))
      filter.allow(file.extension() != ".gz" ? tryReadFile(file).value_or("") : "");
  return filter.pass(summarise(part, output, anonymisedBaseline(baseline), reduced));
}

void requireUsable(const fs::path &input, const BatchRequest &request) {
  if (!fs::exists(input))
    throw Error("{} does not exist; `launch` makes its folder only once a compiler has run, so create it "
                "before the build",
                input);
  if (request.anonymous && request.sbatchOptions && (!isFolder(input) || !request.toolkit.empty()))
    throw Error("with --anonymize nothing is recorded in the output folder, so --slurm needs a folder of "
                "records and no --toolkit");
  if (request.anonymous && isWithin(resolved(fs::absolute(input)), resolved(request.output)))
    throw Error("{} lies in the output folder, which --anonymize is to keep free of your files; choose "
                "another with -o",
                input);
  if (!request.toolkit.empty())
    chooseToolkit(defaultCompiler(), request.toolkit);
}

} // namespace

Json reduceBatch(const fs::path &input, const BatchRequest &request) {
  requireUsable(input, request);
  const Shard shard = request.shard.value_or(Shard());
  const Descriptor lock =
      lockFolder(request.output, request.shard ? formatted(".lock-{}", shard.index) : ".lock");
  const OwnedFolder output = filesOfBatch(request.output);
  requireOwnSummaries(output);
  const Json baseline = baselineOf(request);
  if (request.anonymous)
    removePlainOutput(output);
  if (request.shard)
    output.remove(partFileOf(shard));

  const ScratchFolder scratch;
  const OwnedFolder hidden(scratch.path());
  Intake intake = takeIn(input, {request.anonymous ? hidden : output, request.conditions, request.runner,
                                 request.toolkit, shard});
  const WordFilter filter = request.anonymous ? filterFor(intake.records) : WordFilter();
  log::setFilter(filter);
  const std::size_t failures = intake.records.size();
  Part part{{}, intake.problems, intake.passed, intake.digest};
  for (auto [index, group] : llvm::enumerate(groupRecords(std::move(intake.records))))
    if (intake.sharded || shard.holds(index))
      part.groups.push_back(group);
  log::info("{} in {}", counted(failures, "failure"), counted(part.groups.size(), "group"));

  BatchSettings settings{output,
                         fs::read_symlink("/proc/self/exe"),
                         request.reduceOptions,
                         request.runner,
                         request.anonymous,
                         scratchRoot() / "slots"};
  if (request.timeBudget > 0)
    settings.budget = request.timeBudget - request.sinceStart.seconds();
  // The tasks' script and logs name the user's files.
  const OwnedFolder besideRecords(fs::absolute(input) / ".slurm",
                                  [](const fs::path &folder) { return formerSlurmFiles(folder, ""); });
  const std::size_t reduced =
      !request.sbatchOptions ? reduceGroups(part.groups, settings)
      : request.anonymous    ? reduceOnSlurm(part.groups, settings, *request.sbatchOptions, besideRecords, "")
                             : reduceOnSlurm(part.groups, settings, *request.sbatchOptions, output, "slurm");
  part = request.anonymous ? anonymised(std::move(part)) : std::move(part);
  const Json summary = summaryOf(request.output, part, baseline, reduced, filter);
  if (request.shard)
    writePart(output, shard, part);
  else
    writeSummaries(summary, output, request.knownFail);
  output.remove(scanNotesOf(shard));
  return summary;
}

Json mergeBatches(std::vector<fs::path> folders, const BatchRequest &request) {
  const Descriptor lock = lockFolder(request.output, ".lock");
  const OwnedFolder output = filesOfBatch(request.output);
  requireOwnSummaries(output);
  const Json baseline = baselineOf(request);
  if (folders.empty())
    folders.push_back(request.output);
  const Part part =
      mergeParts(folders, output, baseline.is_null() ? Words() : baseline.value("shard_runs", Words()));
  const Json summary = summaryOf(request.output, part, baseline, 0, WordFilter());
  writeSummaries(summary, output, request.knownFail);
  return summary;
}

} // namespace cushrink
