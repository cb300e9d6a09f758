#include "cushrink/report/report.h"
#include "cushrink/system/machine.h"

#include <cmath>

namespace cushrink {
namespace {

constexpr int reportSchema = 1;

double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

Json describe(const Reduction &reduction) {
  const Repro &repro = reduction.repro;

  // With `file` at their end these make the whole command.
  Words arguments = repro.command.flags();
  llvm::append_range(arguments, llvm::drop_begin(repro.command.inputs));
  return {{"file", repro.command.inputs.front()},
          {"files", repro.command.inputs},
          {"program", repro.command.compiler->description.name},
          {"args", arguments},
          {"tokens", reduction.tokens},
          {"lines", StringRef(repro.text).count('\n')},
          {"verified", reduction.verification.reproduces}};
}

Json describe(const std::vector<Cell> &cells) {
  Json list = Json::array();
  for (const Cell &cell : cells) {
    list.push_back({{"toolkit", cell.toolkit.version}, {"result", nameOf(cell.result)}});
    if (!cell.variation.label().empty())
      list.back()["flags"] = cell.variation.label();
    if (!cell.remark.empty())
      list.back()["remark"] = cell.remark;
  }
  return list;
}

void addExplanation(const Explanation &explanation, Json &json) {
  json["sweep"] = describe(explanation.sweep.toolkits);
  json["flag_sweep"] = describe(explanation.sweep.flags);
  if (!explanation.sweep.toolkits.empty())
    json["history"] = explanation.sweep.history();
  Json &workarounds = json["workarounds"] = Json::array();
  for (const Workaround &workaround : explanation.workarounds) {
    workarounds.push_back({{"type", nameOf(workaround.type)},
                           {"description", workaround.description},
                           {"verified_on_original", workaround.verified}});
    if (!workaround.tried)
      workarounds.back()["tried_on_original"] = false;
    if (!workaround.cost().empty())
      workarounds.back()["cost"] = workaround.cost();
    if (!workaround.flags.empty())
      workarounds.back()["flags"] = workaround.flags;
    if (!workaround.patch.empty())
      workarounds.back()["patch"] = workaround.patch;
    if (!workaround.applyIn.empty())
      workarounds.back()["apply_in"] = workaround.applyIn.string();
  }
  if (const auto &line = explanation.userLine)
    json["user_line"] = {{"file", line->file}, {"line", line->line}, {"text", line->text}};
  Json &lines = json["origin"] = Json::array();
  for (const SourceLine &line : explanation.lines)
    lines.push_back({{"file", line.file}, {"line", line.line}, {"text", line.text}});
}

Json statisticsOf(const Report &report) {
  const auto &[compiler, clang, own] = report.spending;
  Json statistics = {
      {"tests", report.reduction ? report.reduction->effort.tests : 0},
      {"seconds", rounded(report.seconds)},
      {"failing_compile_seconds", rounded(report.original.seconds)},
      {"sweep_seconds", rounded(report.explanation.seconds - report.explanation.secondsOnOriginal)},
      {"workaround_seconds", rounded(report.explanation.secondsOnOriginal)},
      {"cpu_seconds",
       {{"compiler", rounded(compiler.cpuSeconds)},
        {"clang", rounded(clang.cpuSeconds)},
        {"cushrink", rounded(own.cpuSeconds)}}},
      {"peak_bytes", {{"clang", clang.peakBytes}, {"cushrink", own.peakBytes}}}};
  if (!report.reduction)
    return statistics;
  statistics["tokens_before"] = report.reduction->effort.tokensBefore;
  Json &passes = statistics["passes"] = Json::object();
  for (const auto &[name, tally] : report.reduction->effort.tallies)
    passes[name] = {
        {"tests", tally.tests}, {"tokens_removed", tally.tokensRemoved}, {"seconds", rounded(tally.seconds)}};
  return statistics;
}

} // namespace

Json toJson(const Report &report) {
  Json json = {{"schema", reportSchema}, {"result", nameOf(report.original.result)}, {"failure", nullptr}};
  if (report.original.failure) {
    Failure failure = report.failure();
    failure.function = demangled(failure.function);
    json["failure"] = failure;
    json["title"] = report.title();
  } else {
    json["cause"] = report.original.cause;
    json["output"] = printable(shortened(report.original.output, mostQuotedOutput));
  }
  json["toolkit"] = {{"version", report.toolkit.version}};
  json["system"] = {
      {"cushrink", CUSHRINK_VERSION}, {"host_compiler", report.hostCompiler}, {"os", operatingSystem()}};
  if (!report.anonymous) {
    json["toolkit"]["path"] = report.toolkit.program.string();
    json["command"] = report.command.words();
  }
  json["compiler"] = {{"name", report.standsFor == "cicc" ? report.standsFor
                                                          : report.command.compiler->description.name.str()},
                      {"version", report.toolkit.version}};
  if (report.toolkit.version.empty())
    json["compiler"] = nullptr;
  if (report.foundIn)
    json["found_in"] = {{"command", report.foundIn->command},
                        {"other_failures", report.foundIn->otherFailures}};
  json["known"] = nullptr;
  if (const auto known = report.known())
    json["known"] = {{"id", known->id},
                     {"certain", known->certain},
                     {"fixed_in", known->fixedIn.empty() ? Json() : Json(known->fixedIn)},
                     {"links", known->links}};
  json["warnings"] = report.advice;
  json["findings"] = report.findings;
  json["finished"] = report.finished;
  if (report.reduction) {
    const Verification &verification = report.reduction->verification;
    Json &repro = json["repro"] = describe(*report.reduction);
    repro["complete"] = report.reduction->complete;
    repro["runs"] = verification.runs;
    repro["failed_runs"] = verification.failedRuns;
    repro["output"] = printable(shortened(verification.output, mostQuotedOutput));
    if (!report.references.empty())
      json["wrong_code"] = {{"actual", verification.output},
                            {"expected", verification.expectedOutput},
                            {"gpu", report.gpu},
                            {"references", report.references},
                            {"sanitizer", verification.sanitizer}};
  }
  if (report.wrongLaunch) {
    json["wrong_code"]["kernel"] = report.wrongLaunch->kernel;
    json["wrong_code"]["launch"] = report.wrongLaunch->number;
    json["wrong_code"]["difference"] = report.wrongLaunch->difference;
    json["wrong_code"]["stage"] = report.wrongLaunch->stage;
    json["wrong_code"]["flaky"] = report.wrongLaunch->isFlaky;
  }
  if (const auto &coverage = report.coverage) {
    json["wrong_code"]["compared"] = {{"kernels", coverage->kernels}, {"launches", coverage->launches}};
    json["wrong_code"]["rounding"] = coverage->rounding;
    Json &missed = json["wrong_code"]["not_compared"] = Json::array();
    for (const auto &[kernel, reason, launches] : coverage->missed)
      missed.push_back({{"kernel", kernel}, {"reason", reason}, {"launches", launches}});
  }
  if (report.stepReduction)
    json[report.stepReduction->repro.language->traits.name.str() + "_repro"] =
        describe(*report.stepReduction);
  addExplanation(report.explanation, json);
  if (report.anonymous)
    json["kept_from_original"] = report.kept;
  json["stats"] = statisticsOf(report);
  return json;
}

} // namespace cushrink
