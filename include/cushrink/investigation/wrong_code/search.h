#pragma once

#include "cushrink/capture/library_calls.h"
#include "cushrink/investigation/wrong_code/differential.h"
#include "cushrink/investigation/wrong_code/shadow/run.h"
#include "cushrink/investigation/wrong_code/verdict/judge.h"
#include "cushrink/report/report.h"

namespace cushrink {

/// Runs a program with its launches shadowed, and judges those that differ.
class LaunchSearch {
public:
  LaunchSearch(const Task &task, bool comparesAll)
      : task_(task), comparesAll_(comparesAll), replayer(task.runner) {}

  /// May be called again with other references, if nothing is found.
  void run(const Program &program);

private:
  using Kernel = ShadowedRun::Kernel;
  ShadowedRun &runOnce(const Program &program, const shadowing::Settings &settings, bool rebuilds);
  void judgeSuspects(ShadowedRun &run);
  void judgeFatal(const Program &program, shadowing::Settings settings, bool rebuilds, Kernel &fatal);
  void judge(const ShadowedRun &run, Kernel &kernel, const fs::path &file, Fate fate);
  void count(const ShadowedRun &run);

  const Task &task_;
  bool comparesAll_;
  std::deque<ShadowedRun> runs_;

public:
  Replayer replayer;
  std::optional<Accusation> accusation;
  /// Finds the call of a library that has made its code, if one was seen to.
  std::function<std::optional<SavedCall>()> libraryCall;
  /// The compute capability of the GPU that it is on.
  unsigned device = 0;
  /// Of the last run.
  Report::Coverage coverage;
  Outcome outcome;
  /// The program's own bugs, and the differences that are no one's, each in a sentence.
  Words programsBugs;
  Words findings;
};

} // namespace cushrink
