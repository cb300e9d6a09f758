#include "cushrink/batch/launch.h"
#include "cushrink/process/stop.h"
#include "cushrink/reduce/worker.h"
#include "cushrink/system/log.h"
#include "options.h"

#include <map>

namespace cushrink {
namespace {

int dispatch(const Options &options) {
  const std::map<std::string, int (*)(const Options &)> subcommands = {
      {"reduce", runReduce}, {"check", runCheck},   {"sweep", runSweep}, {"toolkits", runToolkits},
      {"launch", runLaunch}, {"triage", runTriage}, {"batch", runBatch}, {"merge", runMerge}};
  if (options.quiet || options.verbose)
    log::setLevel(options.quiet ? log::Level::Quiet : log::Level::Verbose);
  if (!isOneOf(options.subcommand, {"launch", "triage"})) {
    scratchRoot();
    handleStopSignals();
  }
  return subcommands.at(options.subcommand)(options);
}

int fail(const Words &arguments, StringRef message) {
  log::write(log::Level::Quiet, "cushrink: " + message.str());
  // A mistake in the launcher's own options must not break the build.
  const auto dashes = llvm::find(arguments, "--");
  if (arguments.end() - dashes > 1 && arguments.front() == "launch")
    return launch({dashes + 1, arguments.end()}, {}, {});
  if (std::find(arguments.begin(), dashes, "--json") != dashes)
    std::fputs(toText({{"schema", 1}, {"failure", nullptr}, {"error", message}}).c_str(), stdout);
  return Trouble;
}

} // namespace
} // namespace cushrink

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): only running out of memory gets past.
  using namespace cushrink;
  if (const auto status = serveAsWorker(argc, argv))
    return *status;
  const Words arguments(argv + 1, argv + argc);
  try {
    const std::optional<Options> options = parseOptions(arguments);
    return options ? dispatch(*options) : 0;
  } catch (const Stopped &) {
    return fail(arguments, "stopped before there was a result");
  } catch (const std::exception &error) {
    return fail(arguments, error.what());
  }
}
