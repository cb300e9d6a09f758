#include "cushrink/process/stop.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"
#include "subject.h"
#include "wrong_code.h"

namespace cushrink {
namespace {

int examine(const Options &options, const Runner &runner, bool sweeps) {
  if (options.timeBudget > 0)
    runner.stop().makeAfter(options.timeBudget);
  std::optional<OutputFolder> folder;
  if (!options.output.empty() && folder.emplace(options.output).holdsRepro())
    throw Error("{} holds a repro, whose report would be replaced; choose another folder with -o",
                options.output);
  Subject subject(options, runner);
  Report report = subject.emptyReport();
  if (options.wrongCode)
    WrongCodeJob(options, subject.task, report).judgeWhole();
  else if (const Compile original = subject.examine(report); sweeps && report.original.failure)
    report.explanation = explainCommand(subject.task, original);
  subject.restorePaths(report);
  report.seconds = options.sinceStart.seconds();
  report.spending = runner.spending();
  if (folder)
    folder->save(report, {});
  return conclude(options, report);
}

} // namespace

int runCheck(const Options &options, const Runner &runner) {
  return examine(options, runner, /*sweeps=*/false);
}
int runSweep(const Options &options, const Runner &runner) {
  return examine(options, runner, /*sweeps=*/true);
}

} // namespace cushrink
