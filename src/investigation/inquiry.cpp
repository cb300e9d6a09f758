
#include "cushrink/investigation/inquiry.h"

#include "cushrink/compiler/run/evidence.h"
#include "cushrink/compiler/sources/advice.h"
#include "cushrink/investigation/costly/costly.h"
#include "cushrink/investigation/failure/failure.h"
#include "cushrink/investigation/script/script.h"
#include "cushrink/investigation/wrong_code/wrong_code.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

const auto kinds = std::to_array<KindOfBug>({
    {[](const Question &question) { return !question.test.empty(); }, findByScript},
    {[](const Question &question) { return question.wrongCode; }, findWrongCode},
    {.claim = claimCostlyCompile},
    {.claim = claimFailure},
});

} // namespace

std::string linesBeforeCall(const Command &command, const ScriptCall &call) {
  std::string lines;
  for (const std::string &input : command.inputs)
    lines += formatted("cp \"$here/{}\" . || exit\n", input);
  return lines + call.preparing;
}

bool Inquiry::find(const std::optional<ReductionOptions> &early) {
  const auto *asked = llvm::find_if(
      kinds, [&](const KindOfBug &kind) { return kind.answers != nullptr && kind.answers(brief_.question); });
  if (asked == kinds.end())
    findFailure(early);
  else
    investigation_ = asked->find(brief_);
  return investigation_ != nullptr;
}

std::unique_ptr<Investigation> Inquiry::claim(const Task &task, const Compile &compiled) const {
  for (const KindOfBug &kind : kinds)
    if (auto claimed = kind.claim != nullptr && compiled.observation.failure
                           ? kind.claim(brief_, task, compiled)
                           : nullptr)
      return claimed;
  return nullptr;
}

Compile Inquiry::compileBeside(const Task &first, const ReductionOptions &options) {
  const HeadStart::Claim claims = std::bind_front(&Inquiry::claim, this);
  auto begun = std::make_unique<HeadStart>(brief_.input.task, options, claims);
  Compile compiled = compileWithChances(first);
  // A crash of the same code is reason to give one that comes and goes more chances, however long they take.
  constexpr int mostMisses = 6;
  for (int misses = 1;
       misses < mostMisses && compiled.observation.result == Result::Compiles && begun->hasCrashed();
       ++misses) {
    compiled = compile(first.command, first.conditions, first.runner);
    compiled.missedRuns = misses;
  }
  // The limit of an endless compile may have been set too low, which only the weighing tells.
  if (const std::optional<Failure> &failure = compiled.observation.failure;
      failure && !failure->isEndless() && !first.command.sources().empty() && !begun->isOn(failure)) {
    begun.reset();
    begun = std::make_unique<HeadStart>(brief_.input.task, options, claims, &compiled);
  }
  weighEvidence(first, compiled);
  if (begun->confirm(compiled.observation.failure))
    headStart_ = std::move(begun);
  return compiled;
}

void Inquiry::findFailure(const std::optional<ReductionOptions> &early) {
  Input &input = brief_.input;
  Task &task = input.task;
  Report &report = brief_.report;
  if (input.search) {
    first_ = input.search(task);
  } else {
    log::info("Running the compile with {} {}", task.command.compiler->description.product,
              task.toolkit.version);
    Task first = task;
    // It has had its whole time once; this run is only for its files, of which a library has none.
    const double secondsOfAKnownHang = task.command.compiler->isLibrary() ? 1 : 5;
    if (input.seenInBuild && input.seenInBuild->kind == Kind::Hang)
      first.conditions.limits.culprit = {nameOf(input.seenInBuild->stage).str(), secondsOfAKnownHang,
                                         task.conditions.limits.bytes};
    // The whole command has just been seen to crash, so the steps that lead to device code may be enough.
    if (input.seenInBuild && input.seenInBuild->kind == Kind::Crash)
      first_ = compileTowards({.architecture = input.seenInBuild->architecture}, first.command,
                              first.conditions, first.runner);
    if (first_ && first_->observation.failure && first_->observation.failure->kind == Kind::Crash)
      weighEvidence(first, *first_);
    else
      first_ = early ? compileBeside(first, *early) : cushrink::findFailure(first);
    if (input.seenInBuild && input.seenInBuild->kind == Kind::Crash &&
        first_->observation.result == Result::Compiles)
      throw Error(
          "{} crashed on {}, but not when it was run again. If the crash comes and goes, run this again",
          task.command.compiler->description.name, task.command.inputs.front());
  }
  if (first_->observation.result == Result::NoAnswer)
    throw Error("{}. That says nothing about the compiler", first_->observation.cause);
  report.toolkit = task.toolkit;
  report.command = task.command;
  Observation &seen = report.original = first_->observation;
  if (!seen.failure && input.withoutFailure) {
    const Absence absence = input.withoutFailure(task, seen);
    report.verdict = absence.verdict;
    llvm::append_range(report.findings, absence.findings);
  }
  if (seen.result == Result::Compiles && task.conditions.match)
    seen.cause = "No line of the compiler's output matches.";
  else if (seen.result == Result::Compiles && (seen.cause.empty() || input.foundIn))
    report.findings.emplace_back("If a program gives wrong answers, put `cushrink check --wrong-code --` "
                                 "before the command that runs it.");
  if (task.command.inputs.empty())
    return;
  report.hostCompiler = hostCompilerOf(task.command, task.runner);
  report.advice = input.hasUsersFiles ? adviceOn(task.command, task.toolkit, *first_) : Words();
  for (const std::string &warning : report.anonymous ? Words() : report.advice)
    log::warn("{}", warning);
  investigation_ = claim(task, *first_);
}

Reduction Inquiry::reduce(const ReductionOptions &options) {
  return headStart_ ? headStart_->finish() : cushrink::reduce(investigation_->target(), options);
}

const Bug &Inquiry::bug() const {
  return *(headStart_ ? headStart_->target() : investigation_->target()).bug;
}

void Inquiry::explain(const Scope &scope) { investigation_->explain(bug(), scope); }

std::optional<Reduction> Inquiry::reduceNext(const ReductionOptions &options) {
  const Target *next = investigation_->nextTarget();
  return next != nullptr ? std::optional(cushrink::reduce(*next, options)) : std::nullopt;
}

NamedTexts Inquiry::scriptFiles(const Command &command, const std::string &text) const {
  ScriptCall call = command.compiler->scriptCall(command);
  call.line.insert(0, command.environment.empty() ? "" : "env ");
  llvm::append_range(call.files, investigation_->filesBeside(command, text));
  if (brief_.input.filesBeside)
    llvm::append_range(call.files, brief_.input.filesBeside(command));
  call.files.emplace_back("repro.sh", formatted(R"sh(#!/bin/sh
# Shows the failure.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
{}work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
{})sh",
                                                call.finding, investigation_->scriptLines(command, call)));
  return call.files;
}

} // namespace cushrink
