#pragma once

#include "cushrink/investigation/head_start.h"

namespace cushrink {

/// Finds which kind of bug an input has, if any, and then has that kind's investigation do each step.
class Inquiry {
public:
  explicit Inquiry(Brief brief) : brief_(std::move(brief)) {}

  /// Starts the report. False if there is no bug, which that then says; throws if there is no answer. With
  /// `early`, the reduction begins beside the first compile.
  bool find(const std::optional<ReductionOptions> &early);
  Reduction reduce(const ReductionOptions &options);
  void explain(const Scope &scope);
  void sweep() { investigation_->sweep(); }
  /// repro.sh, last, and what it needs beside the repro.
  NamedTexts scriptFiles(const Command &command, const std::string &text) const;
  std::optional<Workaround> findWorkaround(const Runner &runner) const {
    return investigation_->findWorkaround(runner);
  }
  /// As the reduction has come to know it.
  const Bug &bug() const;
  /// Empty if the investigation has no next target.
  std::optional<Reduction> reduceNext(const ReductionOptions &options);

private:
  void findFailure(const std::optional<ReductionOptions> &early);
  Compile compileBeside(const Task &first, const ReductionOptions &options);
  std::unique_ptr<Investigation> claim(const Task &task, const Compile &compiled) const;

  Brief brief_;
  std::optional<Compile> first_;
  std::unique_ptr<Investigation> investigation_;
  std::unique_ptr<HeadStart> headStart_;
};

} // namespace cushrink
