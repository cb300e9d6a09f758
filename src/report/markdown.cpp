#include "cushrink/explain/diff.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/explorer_link.h"
#include "cushrink/report/markup.h"
#include "cushrink/report/report.h"
#include "cushrink/system/machine.h"

namespace cushrink {
namespace {

// A report is pasted into a tracker's form, which takes about 64 KB.
constexpr std::size_t mostQuotedBytes = 20'000;

constexpr std::size_t longestCommand = 2000;

/// The end of the output, where the failure is, without the warnings about unused names that reduction
/// leaves.
std::string tidyOutput(StringRef output) {

  std::vector<std::string> kept;
  bool skipping = false;
  for (const StringRef line : linesOf(output)) {
    if (!line.empty() && !llvm::isSpace(line.front()))
      skipping = containsAny(line, {"warning #177-D", "warning #550-D", "warning #174-D"}) ||
                 line.starts_with("Remark: ");
    if (!skipping && !line.trim().empty())
      kept.push_back(shortened(line, longestLine));
  }
  return llvm::join(llvm::ArrayRef(kept).take_back(mostQuotedLines), "\n");
}

std::string actualBehaviour(const Report &report, const Reduction &reduction) {
  const Failure failure = report.failure();
  const Verification &verification = reduction.verification;
  std::string text = report.wrongLaunch ? report.wrongLaunch->phrase() : failure.phrase();
  if (failure.kind == Kind::Hang)
    text += formatted(": it is still running after {:F0} s of CPU time", report.limits.seconds);
  else if (failure.kind == Kind::OutOfMemory)
    text += formatted(": it is still allocating at {} MB", report.original.peakBytes >> 20);
  else if (failure.kind == Kind::Crash)
    text += " with " + failure.reason;
  text += ".";
  if (verification.isFlaky())
    text +=
        formatted(" The failure is flaky: {} of {} runs failed.", verification.failedRuns, verification.runs);
  const std::string output =
      failure.kind == Kind::Diagnostic ? verification.output : tidyOutput(verification.output);
  return text + "\n" +
         (output.empty() ? "" : "\n" + codeBlock(shortened(withoutFolders(output), mostQuotedBytes), "text"));
}

std::string expectedBehaviour(const Report &report, const Reduction &reduction) {
  if (!report.references.empty()) {
    const auto names = llvm::map_range(report.references, inlineCode);
    return formatted(
        "The output that the same source gives when built with {}:\n\n{}\ncompute-sanitizer: {}.\n",
        llvm::join(names, " or with "), codeBlock(reduction.verification.expectedOutput, "text"),
        reduction.verification.sanitizer);
  }
  const Kind kind = report.failure().kind;
  if (kind == Kind::Diagnostic || kind == Kind::UserTest)
    return "This is the smallest input found that shows it; whether it is a fault is for the reader to "
           "judge.\n";
  const Sweep &sweep = report.explanation.sweep;
  for (const std::vector<Cell> *cells : {&sweep.toolkits, &sweep.flags})
    for (const Cell &cell : llvm::reverse(*cells))
      if (cell.result == CellResult::Compiles && cell.variation.cost != Variation::Cost::OtherTarget)
        return formatted("The code compiles, as it does {}.\n",
                         cells == &sweep.toolkits
                             ? formatted("with {} {}", sweep.product, cell.toolkit.release())
                         : cell.variation.removed.empty() ? "with " + inlineCode(cell.variation.label())
                                                          : markdownText(cell.variation.label()));
  return "The code compiles, or is rejected with an ordinary diagnostic.\n";
}

std::string reproSection(const Report &report, const Repro &repro) {
  std::string text;
  for (const auto &[name, code] : filesOf(repro.text, repro.command.inputs))
    text += code.size() > mostQuotedBytes
                ? formatted("{} is attached ({}).\n\n", inlineCode(name),
                            counted(StringRef(code).count('\n'), "line"))
                : formatted("{}:\n\n{}\n", inlineCode(name), codeBlock(code, repro.language->traits.name));
  if (report.isByScript())
    return text + "`repro.sh` runs the test script on it.\n";
  if (report.wrongLaunch && repro.command.compiler->isLibrary())
    return text + "`sh repro_python.sh` compiles it with and without the optimiser of ptxas. "
                  "`repro_driver.c` then makes the launch in `repro_input.txt` with each, and compares.\n";
  if (report.isRunByScript(repro))
    return text + formatted("`sh {}` assembles it with {} and again at `-O0`. `repro_driver.c` then makes "
                            "the launch in `launch.txt` with each, and compares.\n",
                            &repro == &report.reduction->repro ? "repro.sh" : "repro_ptx.sh",
                            inlineCode(repro.command.compiler->scriptCall(repro.command).plain));
  text += codeBlock(repro.command.compiler->scriptCall(repro.command).plain +
                        (report.references.empty() ? "" : " -o repro && ./repro"),
                    "sh");
  if (const std::string link = explorerLink(repro, report.toolkit); !link.empty())
    text += formatted("\n[Open in Compiler Explorer]({})\n", link);
  return text;
}

std::string causeSection(const Report &report) {
  const Explanation &explanation = report.explanation;
  std::string text =
      report.wrongLaunch
          ? "In the original program: " + markdownSentence(report.wrongLaunch->sentence()) + "\n\n"
          : "";
  if (explanation.pass) {
    text +=
        formatted("Bisecting with `-opt-bisect-limit` points to the pass **{}**, on {}",
                  markdownText(explanation.pass->name), inlineCode(demangled(explanation.pass->function)));
    if (const std::string function = report.failure().function; !function.empty())
      text += formatted(" ({} in the original)", inlineCode(shortened(demangled(function), longestLine)));
    text += explanation.pass->lastStarted.empty()
                ? ".\n\n"
                : formatted(". The failure itself comes later, after \"{}\" has started.\n\n",
                            markdownText(explanation.pass->lastStarted));
  }
  if (!explanation.passingVariant.empty() && report.reduction) {
    const std::string name = report.reduction->repro.command.inputs.front();
    text += "The smallest change found that makes the repro compile:\n\n" +
            codeBlock(unifiedDiff(name, report.reduction->repro.text, replaceAll(name, "repro", "passing"),
                                  explanation.passingVariant),
                      "diff") +
            "\n";
  }
  return text;
}

std::string resultIn(const Sweep &sweep, const Cell &cell) {
  const std::string name = sweep.wordsFor(cell.result);
  return cell.result == CellResult::Compiles ? "**" + name + "**" : name;
}

std::string sweepSection(const Report &report) {
  const Sweep &sweep = report.explanation.sweep;
  if (sweep.toolkits.empty())
    return "";
  std::string text = sweep.toolkits.size() > 1 ? sweep.history() + "\n\n" : "";
  text += "| Toolkit | Result |\n|---|---|\n";
  for (const Cell &cell : sweep.toolkits)
    text += formatted(
        "| {} | {}{} |\n", cell.toolkit.version, resultIn(sweep, cell),
        cell.remark.empty() ? "" : ": " + markdownText(shortened(withoutFolders(cell.remark), longestLine)));
  if (sweep.flags.empty())
    return text;
  const Toolkit &newest = sweep.flags.back().toolkit;
  const bool two = newest.version != report.toolkit.version;
  text += formatted("\n| Flags | {} {} |{}\n|---|---|{}\n", sweep.product, report.toolkit.release(),
                    two ? formatted(" {} {} |", sweep.product, newest.release()) : "", two ? "---|" : "");
  for (const Cell &cell : sweep.flags) {
    if (cell.toolkit.version != report.toolkit.version)
      break;
    const auto later = llvm::find_if(llvm::reverse(sweep.flags), [&](const Cell &other) {
      return other.variation.label() == cell.variation.label();
    });
    text += formatted(
        "| {} | {} |{}\n", replaceAll(inlineCode(cell.variation.label()), "|", "\\|"), resultIn(sweep, cell),
        two ? formatted(" {} |", &*later == &cell ? "not tried" : resultIn(sweep, *later)) : "");
  }
  return text;
}

std::string workaroundSection(const Report &report) {
  std::string text;
  for (const Workaround &workaround : report.explanation.workarounds)
    if (workaround.verified && !workaround.onSavedLaunch)
      text +=
          formatted("- {}.\n", markdownSentence(workaround.type == Workaround::Type::Source
                                                    ? StringRef(workaround.description).rsplit(" in ").first
                                                    : StringRef(workaround.description)));
  return text.empty() ? "" : "Each of these is verified on the original source.\n\n" + text;
}

std::string knownSection(const KnownBug &known) {
  return known.links.empty()
             ? ""
             : formatted("{} <{}>.", known.certain ? "It has the signature of" : "It may be the bug of",
                         llvm::join(known.links, "> and <"));
}

/// Those that say how the code is compiled, and nothing of what it is.
std::string publicFlagsOf(const Command &command) {
  const Command plain = command.without([](const Option &option) {
    return option.role == Role::Include || option.role == Role::Macro ||
           isOneOf(option.name, {"-l", "-L", "-Xlinker"}) ||
           containsAny(llvm::join(option.words, " "), {"/", "\\", "-D", "-I", "\""});
  });
  return joinShell(plain.flags());
}

std::string environmentSection(const Report &report) {
  std::string text;
  const auto add = [&](StringRef name, const std::string &value) {
    text += value.empty() ? "" : formatted("- {}: {}\n", name, value);
  };
  add(report.command.compiler->description.name, report.toolkit.version);
  add("Host compiler", markdownText(report.hostCompiler));
  add("OS", markdownText(operatingSystem()));
  add("GPU", markdownText(report.gpu));
  if (const std::string flags =
          report.anonymous || report.isByScript() || !report.command.compiler->description.takesFlags
              ? ""
              : publicFlagsOf(report.command);
      !flags.empty())
    add("Original flags, without paths and macros", inlineCode(shortened(flags, longestCommand)));
  add("Signature", inlineCode(report.failure().signature));
  if (report.reduction)
    text += formatted("\nReduced from {} to {:N} by cushrink {}{}.\n",
                      counted(report.reduction->effort.tokensBefore, "token"), report.reduction->tokens,
                      CUSHRINK_VERSION, report.reduction->complete ? "" : ", which was stopped early");
  return text;
}

} // namespace

std::string toMarkdown(const Report &report) {
  std::string text =
      formatted("# {}\n", markdownText(report.command.compiler->description.titleTag.str() + report.title()));
  const auto add = [&](StringRef heading, StringRef body) {
    text += body.empty() ? "" : formatted("\n## {}\n\n{}\n", heading, body.rtrim());
  };
  if (report.reduction) {
    add("Steps to reproduce", reproSection(report, report.reduction->repro));
    add("Actual behaviour", actualBehaviour(report, *report.reduction));
    add("Expected behaviour", expectedBehaviour(report, *report.reduction));
  } else {
    add("Actual behaviour", codeBlock(withoutFolders(tidyOutput(report.original.output)), "text"));
  }
  if (const auto &step = report.stepReduction)
    add(step->repro.command.compiler->isLibrary()
            ? formatted("The same from {}", step->repro.command.compiler->description.product)
            : formatted("The same with {} alone", step->repro.command.compiler->description.name),
        reproSection(report, step->repro));
  for (const auto &[name, code] : report.machineCode)
    add("SASS: " + name, codeBlock(code, "text"));
  if (const auto known = report.known())
    add("Known", knownSection(*known));
  add("Also seen", llvm::join(llvm::map_range(report.findings,
                                              [](const std::string &finding) {
                                                return markdownSentence(withoutFolders(finding));
                                              }),
                              "\n\n"));
  add("Cause", causeSection(report));
  add("Toolkits and flags", sweepSection(report));
  add("Workarounds",
      workaroundSection(report) +
          (report.foundNoWorkaround() ? "\nNone was found that lets the original source compile." : ""));
  add("Environment", environmentSection(report));
  return text;
}

} // namespace cushrink
