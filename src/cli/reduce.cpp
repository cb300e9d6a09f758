// The subcommands that work on one input.

#include "cushrink/job/job.h"
#include "options.h"

namespace cushrink {

int runOnInput(const Options &options, const Runner &runner) {
  using enum JobRequest::Goal;
  const JobRequest request{
      .goal = options.subcommand == "reduce"  ? Reduce
              : options.subcommand == "sweep" ? Sweep
                                              : Check,
      .input = {{.conditions = options.conditions(), .runner = runner, .sweptToolkits = options.toolkits},
                options.command,
                options.operands,
                options.toolkit,
                options.subcommand,
                options.anonymize,
                options.question.use()},
      .question = options.question,
      .output = options.outputFolder(),
      .outputIsNamed = !options.output.empty(),
      .timeBudget = options.timeBudget,
      .sweeps = !options.noSweep,
      .resumes = options.resume,
      .archives = options.archive,
      .sinceStart = options.sinceStart};
  auto [report, filter] = runJob(request);
  if (options.json) {
    print(toText(filter.pass(toJson(report))));
  } else {
    filter.allow(request.output.string());
    print(filter(toSummary(report, request.output)));
  }
  return report.original.failure ? Found : NotFound;
}

} // namespace cushrink
