#pragma once

#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/process/runner.h"
#include "cushrink/process/server.h"

#include <condition_variable>
#include <mutex>
#include <optional>

namespace cushrink {

/// What each region of a launch holds after it.
using Memory = std::vector<Bytes>;

/// A kernel of this name, if the module has one, runs first and leaves the parameters in this variable.
constexpr const char *setupKernel = "cushrink_setup";
constexpr const char *parametersVariable = "cushrink_parameters";

struct ReplayRequest {
  std::string cubin;
  std::string kernel;
  /// For each region, the module's variable.
  Words symbols;
  Launch launch;
};
template <class Stream> void fields(Stream &s, ReplayRequest &v) {
  s(v.cubin, v.kernel, v.symbols, v.launch);
}
constexpr const char *replayFlag = "--replay-launches";

/// Runs launches in children that keep their CUDA contexts. One that faults or hangs ends, and another is
/// started. Safe to use from several threads.
class Replayer {
public:
  explicit Replayer(Runner runner) : runner_(std::move(runner)) {}

  /// Runs this kernel of the module in place of the launch's. Empty if that fails in any way.
  std::optional<Memory> run(const Module &module, const std::string &kernel, const Launch &launch);

  /// How long one launch may run.
  unsigned seconds = 20;

private:
  Runner runner_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Server>> idle_;
  unsigned busy_ = 0;
};

/// Serves a `Replayer`, if the arguments say so, and returns the exit status.
std::optional<int> serveAsReplayer(int argc, char **argv);

} // namespace cushrink
