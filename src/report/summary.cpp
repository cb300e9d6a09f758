#include "cushrink/compiler/toolkit/locator.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/next_steps.h"
#include "cushrink/report/report.h"

namespace cushrink {
namespace {

// So that the summary fits a terminal's screen or two; the report has the rest.
constexpr std::size_t shownOfCode = 40;
constexpr std::size_t shownOfOutput = 15;
constexpr std::size_t longestShownLine = 200;
constexpr std::size_t longestRemark = 70;

std::string indented(StringRef text, std::size_t mostLines) {
  const std::vector<StringRef> lines = linesOf(text.trim('\n'));
  std::string result;
  for (const StringRef line : llvm::ArrayRef(lines).take_front(mostLines))
    result += line.empty() ? "\n" : "    " + shortened(line, longestShownLine) + "\n";
  return lines.size() > mostLines
             ? result + formatted("    ... {} more\n", counted(lines.size() - mostLines, "line"))
             : result;
}

std::string withoutFailure(const Report &report) {
  const Observation &seen = report.original;
  if (!report.verdict.empty())
    return report.verdict + "\n" + (seen.output.empty() ? "" : "\n" + indented(seen.output, shownOfOutput));
  if (seen.result == Result::Compiles)
    return (seen.cause.empty() ? "No compiler failure: the command compiles." : seen.cause) + "\n";
  // From the first error on; warnings may have gone before it.
  const std::size_t first = seen.cause.empty() ? std::string::npos : seen.output.find(seen.cause);
  const std::string shown = first != std::string::npos ? seen.output.substr(first)
                            : seen.cause.empty()       ? seen.output
                                                       : seen.cause;
  return formatted("No compiler failure: {}.\n\n{}",
                   seen.result == Result::Unsupported
                       ? "this toolkit, as it is set up, does not support the command"
                       : "this is an ordinary error",
                   indented(shown, shownOfOutput));
}

/// "phase.cuh:11-18 and 30, input.cu:44".
std::string placesOf(const std::vector<SourceLine> &lines) {
  constexpr unsigned nearby = 6;
  Words places;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const SourceLine &first = lines[at];
    const bool sameFile = at > 0 && lines[at - 1].file == first.file;
    while (at + 1 < lines.size() && lines[at + 1].file == first.file &&
           lines[at + 1].line <= lines[at].line + nearby)
      ++at;
    const std::string range =
        formatted("{}{}", first.line, lines[at].line > first.line ? formatted("-{}", lines[at].line) : "");
    if (sameFile)
      places.back() += " and " + range;
    else
      places.push_back(first.file + ":" + range);
  }
  constexpr std::size_t mostFiles = 4;
  return llvm::join(llvm::ArrayRef(places).take_front(mostFiles), ", ") +
         (places.size() > mostFiles ? " and other files" : "");
}

std::string reproPart(const Report &report, const Reduction &reduction) {
  std::string text = formatted(
      "\nReduced from {} to {:N} in {:F1} s ({}){}:\n\n", counted(reduction.effort.tokensBefore, "token"),
      reduction.tokens, report.seconds - report.explanation.seconds, counted(reduction.effort.tests, "test"),
      reduction.complete ? "" : ", stopped early");
  for (const auto &[name, code] : filesOf(reduction.repro.text, reduction.repro.command.inputs))
    text += (reduction.repro.command.inputs.size() > 1 ? "    // " + name + "\n" : "") +
            indented(code, shownOfCode) + "\n";
  if (report.isRunByScript(reduction.repro))
    text += "    $ sh repro.sh\n";
  else if (!report.isByScript())
    text +=
        formatted("    $ {}\n", reduction.repro.command.compiler->scriptCall(reduction.repro.command).plain);
  const Verification &verification = reduction.verification;
  if (!report.references.empty())
    text += formatted("\nIt gives\n{}instead of\n{}", indented(verification.output, shownOfOutput),
                      indented(verification.expectedOutput, shownOfOutput));
  if (const auto &other = report.stepReduction; other && other->repro.command.compiler->isLibrary())
    text += formatted("\nThe same from {}, in {}:\n\n{}", other->repro.command.compiler->description.product,
                      other->repro.command.inputs.front(), indented(other->repro.text, shownOfCode));
  if (verification.isFlaky())
    text += formatted("\nFlaky: {} of {} plain runs fail.\n", verification.failedRuns, verification.runs);
  return text;
}

std::string linesPart(const Explanation &explanation) {
  std::string text;
  if (const auto &line = explanation.userLine)
    text += formatted("\nYour line is {}:{}:\n{}", line->file, line->line,
                      indented(StringRef(line->text).trim(), 1));
  return explanation.lines.empty() ? text
                                   : text + formatted("{}It comes from {}.\n", text.empty() ? "\n" : "",
                                                      placesOf(explanation.lines));
}

std::string launchesOf(std::size_t launches, std::size_t kernels) {
  return formatted("{:N} launch{} of {}", launches, launches == 1 ? "" : "es", counted(kernels, "kernel"));
}

std::string someOf(llvm::ArrayRef<std::string> names) {
  constexpr std::size_t mostNames = 3, longestName = 50;
  Words shown;
  for (const std::string &name : names.take_front(mostNames))
    shown.push_back(shortened(name, longestName));
  return llvm::join(shown, ", ") +
         (names.size() > mostNames ? formatted(" and {:N} more", names.size() - mostNames) : "");
}

std::string coveragePart(const Report::Coverage &coverage) {
  std::string text = formatted("\nCompared: {}.\n", launchesOf(coverage.launches, coverage.kernels));
  for (llvm::ArrayRef rest = coverage.missed; !rest.empty();) {
    const std::string &reason = rest.front().reason;
    Words names;
    std::size_t launches = 0;
    for (; !rest.empty() && rest.front().reason == reason; rest = rest.drop_front()) {
      names.push_back(rest.front().kernel);
      launches += rest.front().launches;
    }
    text += formatted("Not compared: {}: {}.\n    {}\n", launchesOf(launches, names.size()), reason,
                      someOf(names));
    if (reason == "no PTX")
      text += formatted(
          "    {}Code has it when built with -arch=sm_N or +PTX, or when the command itself builds it.\n",
          coverage.withoutPtx.empty() ? "" : formatted("They are in {}. ", someOf(coverage.withoutPtx)));
  }
  if (!coverage.rounding.empty())
    text += formatted(
        "\nOptimised, these round in another way, only because a compiler may fuse a multiply and an add or "
        "approximate a division: {}. With exact arithmetic (nvcc's -fmad=false) they agree.\n",
        someOf(Words(coverage.rounding.begin(), coverage.rounding.end())));
  return text;
}

std::string findingsPart(const Report &report) {
  std::string text = report.wrongLaunch ? "\n" + report.wrongLaunch->sentence() + "\n" : "";
  if (report.coverage)
    text += coveragePart(*report.coverage);
  if (const auto known = report.known())
    text += "\n" + known->sentence() + "\n";
  for (const std::string &finding : report.findings)
    text += "\n" + finding + "\n";
  if (report.foundIn && report.foundIn->otherFailures > 0)
    text +=
        formatted("\nThe command had {}. To reduce each bug among them once:\n    {}\n",
                  counted(report.foundIn->otherFailures, "more compiler failure"), report.foundIn->batchLine);
  return text;
}

std::string workaroundPart(const Report &report) {
  const std::vector<Workaround> &workarounds = report.explanation.workarounds;
  std::string text = workarounds.empty() ? "" : "\nWorkarounds, cheapest first:\n";
  for (const Workaround &workaround : workarounds) {
    text += formatted("  - {} ({})\n{}", workaround.description, evidenceFor(workaround),
                      workaround.cost().empty() ? "" : "    " + workaround.cost() + "\n");
    // Without an output folder there are no files to apply.
    for (const Way &way : &workaround == workarounds.data() && report.reduction
                              ? waysToApply(report, workaround)
                              : std::vector<Way>())
      text += formatted("    {}: {}\n", way.place, way.text);
  }
  if (report.foundNoWorkaround())
    text += "\nNo workaround was found that lets your source compile.\n";
  if (const std::string line = report.foundIn ? rescueLineOf(report) : ""; !line.empty())
    text += formatted("{}To look for a way past it as the build runs: {}\n", text.empty() ? "\n" : "", line);
  return text;
}

std::string sweepPart(const Report &report) {
  const Sweep &sweep = report.explanation.sweep;
  if (sweep.toolkits.empty())
    return "";
  std::string text = "\n" + sweep.history() + "\n";
  Words avoiding;
  for (const Cell &cell : sweep.flags)
    if (cell.result == CellResult::Compiles && cell.toolkit.version == report.toolkit.version)
      avoiding.push_back(cell.variation.label());
  if (report.reduction)
    return text + (avoiding.empty()
                       ? "No flag tried avoids it in the repro.\n"
                       : formatted("Flags that avoid it in the repro: {}.\n", llvm::join(avoiding, ", ")));
  text += "\n";
  for (const std::vector<Cell> *cells : {&sweep.toolkits, &sweep.flags})
    for (const Cell &cell : *cells)
      text += StringRef(formatted("    {,-9} {,-24} {,-15} {}", cell.toolkit.version, cell.variation.label(),
                                  sweep.wordsFor(cell.result), shortened(cell.remark, longestRemark)))
                  .rtrim()
                  .str() +
              "\n";
  return text;
}

} // namespace

std::string toSummary(const Report &report, const fs::path &folder) {
  if (!report.original.failure)
    return printable(withoutFailure(report) + findingsPart(report));
  const Failure failure = report.failure();
  std::string text = report.title() + "\n";
  if (report.reduction)
    text += workaroundPart(report) + linesPart(report.explanation) + reproPart(report, *report.reduction);
  else
    text += formatted("\n    {}\n\nStage {}, kind {}, signature {}\n", failure.message, nameOf(failure.stage),
                      nameOf(failure.kind), failure.signature);
  if (failure.kind == Kind::Hang)
    text +=
        formatted("If the compile is merely slow, raise --timeout from {:F0} s.\n", report.limits.seconds);
  text += findingsPart(report) + sweepPart(report);
  if (!report.reduction)
    text += workaroundPart(report);
  if (report.anonymous)
    text += report.kept.empty() ? "\nNothing of your source's names, numbers, strings or comments is left.\n"
                                : formatted("\nLeft from your source, {}; check before sharing:\n{}",
                                            report.reduction->complete ? "because the failure needs it"
                                                                       : "as the run was stopped early",
                                            indented(llvm::join(report.kept, "\n"), shownOfCode));
  if (!report.reduction)
    return printable(text +
                     "\nThe same command with `cushrink reduce` makes a small repro and a bug report.\n");
  text +=
      formatted("\nThe bug report, for {}, is {}. The rest for you is in {}.",
                report.command.compiler->description.tracker, folder / "report.md", folder / "next-steps.md");
  // The repro may be for one step of the user's compiler.
  const Command &call = report.reduction->repro.command;
  text +=
      formatted("\nTo see the failure again:\n    {}sh {}\n",
                report.anonymous || report.toolkit.program.empty()
                    ? ""
                    : call.compiler->locator.settingFor(
                          call.compiler == report.command.compiler ? report.toolkit : Toolkit{call.program}) +
                          " ",
                quoteShell((folder / "repro.sh").string()));
  return printable(text + (report.reduction->complete ? ""
                           : report.anonymous         ? ""
                                                      : "Add --resume to carry on reducing.\n"));
}

} // namespace cushrink
