#include "cushrink/process/stop.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"
#include "subject.h"

namespace cushrink {
namespace {

int examine(const Options &options, bool sweeps) {
  stopAfter(options.timeBudget);
  Subject subject(options);
  std::optional<OutputFolder> folder;
  if (!options.output.empty() && folder.emplace(options.output, subject.task.command).holdsRepro())
    throw Error("{} holds a repro, whose report would be replaced; choose another folder with -o",
                options.output);
  Report report;
  const Compile original = subject.examine(report);
  if (sweeps && report.original.failure)
    report.explanation = explainCommand(subject.task, original);
  subject.restorePaths(report);
  report.seconds = options.sinceStart.seconds();
  if (folder)
    folder->save(report, /*archive=*/false);
  return conclude(options, report);
}

} // namespace

int runCheck(const Options &options) { return examine(options, /*sweeps=*/false); }
int runSweep(const Options &options) { return examine(options, /*sweeps=*/true); }

} // namespace cushrink
