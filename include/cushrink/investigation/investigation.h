#pragma once

#include "cushrink/report/report.h"

namespace cushrink {

/// What the user wants to know of an input. With none of these, it is whether the compiler fails on it.
struct Question {
  /// Whether this script exits with 0.
  std::string test;
  /// Whether its program computes something else than a reference build does.
  bool wrongCode = false;
  Words references;
  std::string referenceToolkit;
  std::string runArguments;
  bool comparesAll = false;

  InputRequest::Use use() const {
    using enum InputRequest::Use;
    return !test.empty() ? Testing : wrongCode ? Running : Compiling;
  }
};

/// What a job gives an investigation, and keeps for as long as that lasts.
struct Brief {
  Input &input;
  const Question &question;
  /// For what it finds.
  Report &report;
  /// Whether a repro is wanted, or only a verdict.
  bool reduces = false;
  /// To be called once the part that always runs is over.
  std::function<void()> startBudget = [] {};
};

/// How far an explanation may go.
struct Scope {
  bool sweeps = true;
  /// Whether a workaround may be a patch to the user's files.
  bool mayQuoteSource = true;
  /// Once a workaround is verified, no long compile is begun that would end later than this.
  double seconds = HUGE_VAL;
};

/// One kind of bug, found in one input.
class Investigation {
public:
  virtual ~Investigation() = default;

  virtual const Target &target() = 0;
  /// One that is verified on the original, found without a repro. It runs beside the reduction.
  virtual std::optional<Workaround> findWorkaround(const Runner & /*runner*/) const { return std::nullopt; }
  /// What to reduce after that, if the bug has a form that is better to read; null if it has none.
  virtual const Target *nextTarget() { return nullptr; }
  /// Adds to the report step by step, so that what was found survives a stop. `bug` is the reduction's.
  virtual void explain(const Bug & /*bug*/, const Scope & /*scope*/) {}
  /// Likewise for an input that has not been reduced.
  virtual void sweep() {}
  /// The lines of repro.sh that show the bug, in an empty folder. `$here` holds the repro's files.
  virtual std::string scriptLines(const Command &command, const ScriptCall &call) const = 0;
  /// What those lines need beside the repro.
  virtual NamedTexts filesBeside(const Command & /*command*/, const std::string & /*text*/) const {
    return {};
  }
};

/// A row of the table of kinds. Each function gives null if the bug is not of its kind.
struct KindOfBug {
  /// Whether the question is for `find`. Otherwise the input is compiled, and its failure offered to `claim`.
  bool (*answers)(const Question &) = nullptr;
  /// Says in the report what it has found, or why nothing.
  std::unique_ptr<Investigation> (*find)(const Brief &) = nullptr;
  /// The task and its compile must outlive the result.
  std::unique_ptr<Investigation> (*claim)(const Brief &, const Task &, const Compile &) = nullptr;
};

/// Lines for `scriptLines`: those that copy the repro's files, and get the call ready.
std::string linesBeforeCall(const Command &command, const ScriptCall &call);

} // namespace cushrink
