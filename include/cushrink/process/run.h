#pragma once

#include "cushrink/process/crash_stack.h"
#include "cushrink/system/files.h"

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
};

/// Which program of a run to blame for its time or memory. Empty for a run too short to be sampled.
struct Blame {
  /// The one that passed the time limit, or else the one that took the most memory.
  std::string program;
  std::uint64_t peakBytesOfOthers = 0;
};

/// What a process's CPU time is booked under.
enum class Account : std::uint8_t { Compiler, Clang };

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
};

enum class Ending : std::uint8_t { Exited, Signalled, OutOfTime, OutOfMemory, Cancelled };

struct Outcome {
  Ending ending = Ending::Exited;
  /// The exit status or the signal.
  int status = 0;
  /// Standard output and error together. Of a flood, the start and the end are kept.
  std::string output;
  double seconds = 0;
  std::uint64_t peakBytes = 0;
  Blame blame;
  std::optional<CrashStack> crash;

  bool succeeded() const { return ending == Ending::Exited && status == 0; }
};

/// Runs a program in a process group of its own, none of which outlives the call.
/// Throws `Stopped` on Ctrl-C or at the end of the time budget.
Outcome run(const Invocation &invocation, const std::stop_token &cancel = {});

struct Spending {
  double cpuSeconds = 0;
  std::uint64_t peakBytes = 0;
};

/// The total so far of the processes that `run` has booked under an account.
Spending spentBy(Account account);
Spending spentByThisProcess();

} // namespace cushrink
