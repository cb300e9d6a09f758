#include "cushrink/capture/supervisor.h"
#include "cushrink/investigation/children.h"
#include "cushrink/process/foreground.h"
#include "cushrink/process/stop.h"
#include "cushrink/rescue/rescue.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "options.h"

#include <map>

namespace cushrink {
namespace {

int dispatch(const Options &options) {
  const std::map<std::string, int (*)(const Options &, const Runner &)> subcommands = {
      {"reduce", runOnInput},  {"check", runOnInput}, {"sweep", runOnInput}, {"toolkits", runToolkits},
      {"launch", runLaunch},   {"triage", runTriage}, {"batch", runBatch},   {"merge", runMerge},
      {"recheck", runRecheck}, {"rescue", runRescue}};
  if (options.quiet || options.verbose)
    log::setLevel(options.quiet ? log::Level::Quiet : log::Level::Verbose);
  const bool onlyPassesOn = isOneOf(options.subcommand, {"launch", "triage", "rescue"});
  // A batch names the pool that its reductions share.
  const Runner runner(options.jobs != 0 ? options.jobs : allowanceOfThisProcess().cores,
                      environmentValue("CUSHRINK_SLOTS"));
  if (!onlyPassesOn) {
    // What cushrink itself compiles is no part of a build that another cushrink watches.
    setenv("CUSHRINK_CAPTURE", "", 1);
    scratchRoot();
    runner.stop().listenToSignals();
  }
  return subcommands.at(options.subcommand)(options, runner);
}

int fail(const Words &arguments, StringRef message) {
  log::write(log::Level::Quiet, "cushrink: " + message.str());
  // A mistake in the launcher's own options must not break the build.
  const auto dashes = llvm::find(arguments, "--");
  if (arguments.end() - dashes > 1 && arguments.front() == "launch")
    return become(dashes[1], {dashes + 1, arguments.end()});
  if (std::find(arguments.begin(), dashes, "--json") != dashes)
    std::fputs(
        toText({{"schema", 1},
                {"failure", nullptr},
                {"error", std::find(arguments.begin(), dashes, "--anonymize") != dashes ? "see standard error"
                                                                                        : message}})
            .c_str(),
        stdout);
  return Trouble;
}

} // namespace
} // namespace cushrink

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): only running out of memory gets past.
  using namespace cushrink;
  if (const auto status = serveAsChild(argc, argv))
    return *status;
  const Words arguments(argv + 1, argv + argc);
  try {
    if (const auto status = serveAsRescuer(arguments))
      return *status;
    if (const auto status = serveAsSupervisor(arguments))
      return *status;
    const std::optional<Options> options = parseOptions(arguments);
    return options ? dispatch(*options) : 0;
  } catch (const Stopped &) {
    return fail(arguments, "stopped before there was a result");
  } catch (const std::exception &error) {
    return fail(arguments, error.what());
  }
}
