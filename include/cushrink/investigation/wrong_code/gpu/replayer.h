#pragma once

#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/process/runner.h"
#include "cushrink/process/server.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace cushrink {

/// What each region of a launch holds after it.
using Memory = std::vector<Bytes>;

/// A kernel of this name, if the module has one, runs first and leaves the parameters in this variable.
constexpr const char *setupKernel = "cushrink_setup";
constexpr const char *parametersVariable = "cushrink_parameters";

struct ReplayRequest {
  std::string file;
  bool optimises = true;
  std::string kernel;
  /// For each region, the module's variable.
  Words symbols;
  Launch launch;
  /// For the memory around the regions.
  std::uint8_t filling = 0;
  /// The module is one of `withUndoLog`.
  bool traces = false;
  double seconds = 0;
};
template <class Stream> void fields(Stream &s, ReplayRequest &v) {
  s(v.file, v.optimises, v.kernel, v.symbols, v.launch, v.filling, v.traces, v.seconds);
}

struct Replayed {
  Fate fate = Fate::DoesNotStart;
  /// Only if it ends.
  Memory memory;
  /// If it traces: the granules that it has touched, in order.
  std::vector<Address> touched;
  /// It does not start, because this child has something else at the launch's addresses.
  bool clashes = false;
};
template <class Stream> void fields(Stream &s, Replayed &v) { s(v.fate, v.memory, v.touched, v.clashes); }

/// After it comes either nothing, or a file with the one request to serve.
constexpr const char *replayFlag = "--replay-launches";
/// What the child that serves a file prints if it `clashes`.
constexpr const char *clashMessage = "cushrink: the launch's addresses are taken";

/// Runs launches, at the addresses that they had in the program, in children that keep their CUDA contexts.
/// One that faults or hangs ends, and another is started. Safe to use from several threads.
class Replayer {
public:
  explicit Replayer(Runner runner) : runner_(std::move(runner)) {}

  /// For this kernel of the module in place of the launch's.
  ReplayRequest requestFor(const Module &module, const std::string &kernel, const Launch &launch) const;
  Replayed serve(const ReplayRequest &request);
  /// Empty unless it ends.
  std::optional<Memory> run(const Module &module, const std::string &kernel, const Launch &launch);

  /// How long one launch may run.
  std::atomic<double> seconds = 20;

private:
  Replayed askAChild(const ReplayRequest &request);

  Runner runner_;
  std::mutex mutex_;
  std::condition_variable returned_;
  /// Those that have served before come first, since a new one is still making its context.
  std::deque<std::unique_ptr<Server>> idle_;
  unsigned busy_ = 0;
};

/// Serves a `Replayer`, if the arguments say so, and returns the exit status.
std::optional<int> serveAsReplayer(int argc, char **argv);

} // namespace cushrink
