#pragma once

#include "cushrink/process/crash_stack.h"
#include "cushrink/process/stop.h"
#include "cushrink/system/files.h"

#include <cmath>
#include <functional>
#include <stop_token>

namespace cushrink {

/// Tighter limits for one program, which do not bind those that run before and after it.
struct ProgramLimits {
  std::string program;
  double seconds = 0;
  std::uint64_t bytes = 0;
};

struct Limits {
  /// CPU time of any one process, or time for which all of them sleep. Waiting for a core does not count.
  double seconds = 60;
  /// Resident memory of the whole process tree.
  std::uint64_t bytes = 4ULL << 30;
  std::optional<ProgramLimits> culprit;
  /// For a program that tells of its progress by printing this: the CPU time from one such sign to the next.
  StringRef sign;
  double secondsAfterSign = HUGE_VAL;

  /// For what keeps its own children within limits, or is not ours to limit.
  static Limits none() { return {HUGE_VAL, UINT64_MAX}; }
};

/// Which program of a run to blame for its time or memory. Empty for a run too short to be sampled.
struct Blame {
  /// The one that passed the time limit, or else the one that took the most memory.
  std::string program;
  std::uint64_t peakBytesOfOthers = 0;
};

/// What a process's CPU time is booked under.
enum class Account : std::uint8_t { Compiler, Parser };

/// The start of a compiler's input, which the inputs of other runs are likely to share.
struct Opening {
  /// In the run's folder.
  std::string file;
  std::size_t bytes = 0;
  std::string digest;
  /// How many threads the program may have by then. A copy has only the one that reads.
  unsigned threads = 1;
};

struct Invocation {
  Words words;
  fs::path folder;
  /// `NAME=value` sets a variable and `NAME` unsets it; the last mention wins.
  Words environment;
  Limits limits;
  /// Turns address randomisation off, where the system allows it.
  bool steady = false;
  bool tracesCrash = false;
  Account account = Account::Compiler;
  /// Libraries to add to LD_PRELOAD.
  Words preloads;
  /// Lets the run start from one of the `Checkpoints`.
  std::optional<Opening> opening;
};

/// A shell turns a signal into a status this much higher.
constexpr int shellsSignalBase = 128;

enum class Ending : std::uint8_t { Exited, Signalled, OutOfTime, OutOfMemory, Cancelled };

struct Outcome {
  Ending ending = Ending::Exited;
  /// The exit status or the signal.
  int status = 0;
  /// Standard output and error together. Of a flood, the start and the end are kept.
  std::string output;
  double seconds = 0;
  double cpuSeconds = 0;
  std::uint64_t peakBytes = 0;
  Blame blame;
  std::optional<CrashStack> crash;

  bool succeeded() const { return ending == Ending::Exited && status == 0; }
};

/// Adds to a program's output, and cuts the middle out of a flood.
void appendOutput(std::string &output, StringRef more);

class Checkpoints;

/// Runs a program as a `Child`. This is for a question that
/// takes a moment, such as `--version`; real work goes through a `Runner`.
Outcome run(const Invocation &invocation, const StopRequest *stop = nullptr,
            llvm::ArrayRef<std::stop_token> cancels = {}, Checkpoints *checkpoints = nullptr);

struct Usage {
  double cpuSeconds = 0;
  std::uint64_t peakBytes = 0;
};

Usage usageOfThisProcess();

} // namespace cushrink
