#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/investigation/investigation.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {

/// As grep's.
enum ExitStatus : std::uint8_t { Found = 0, NotFound = 1, Trouble = 2 };

struct Options {
  std::string subcommand;
  /// What follows `--`.
  Words command;
  /// The other words: a file, releases, folders.
  Words operands;

  std::string output;
  unsigned jobs = 0;
  std::string toolkit;
  Words toolkits;
  std::optional<double> timeout;
  std::string memoryLimit;
  double timeBudget = 0;
  bool json = false;
  bool verbose = false;
  bool quiet = false;

  std::string match;
  Question question;
  bool anonymize = false;
  bool archive = false;
  bool noSweep = false;
  bool resume = false;

  std::string baseline;
  std::string failOn;
  std::string shard;
  bool slurm = false;
  std::string sbatch;

  Stopwatch sinceStart;

  /// With defaults that suit this machine.
  Conditions conditions() const;
  fs::path outputFolder() const { return output.empty() ? "cushrink-out" : output; }
};

/// Empty if help or the version was asked for, and has been printed. Throws on a mistake.
std::optional<Options> parseOptions(const Words &arguments);

int runOnInput(const Options &options, const Runner &runner);
int runToolkits(const Options &options, const Runner &runner);
int runLaunch(const Options &options, const Runner &runner);
int runRescue(const Options &options, const Runner &runner);
int runTriage(const Options &options, const Runner &runner);
int runBatch(const Options &options, const Runner &runner);
int runRecheck(const Options &options, const Runner &runner);
int runMerge(const Options &options, const Runner &runner);

/// Writes a result to standard output.
void print(StringRef text);

} // namespace cushrink
