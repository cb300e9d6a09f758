#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/report.h"

#include <cmath>

namespace cushrink {
namespace {

/// How often a flaky failure is given the chance to show.
constexpr int flakyRuns = 50;

std::string openingOf(const ScriptCall &call) {
  return R"sh(#!/bin/sh
# Shows the failure.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
)sh" + call.finding +
         R"sh(work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
)sh";
}

std::string comparison(const Report &report, const Command &command) {
  const Reference &reference = report.references.front();
  std::string text;
  if (reference.toolkit)
    text +=
        formatted(": \"${{REFERENCE_NVCC:?set it to the nvcc of CUDA {}}\"\n", reference.toolkit->release());
  text += formatted(
      "{} -o actual || exit\n{} -o expected || exit\n", shellCallOf(command, "\"$NVCC\""),
      shellCallOf(command.with(reference.flags), reference.toolkit ? "\"$REFERENCE_NVCC\"" : "\"$NVCC\""));
  const std::string run = report.run.arguments.empty() ? "\"./$build\""
                                                       : formatted("(cd {} && \"$work/$build\" {})",
                                                                   quoteShell(report.run.folder.string()),
                                                                   joinShell(report.run.arguments));
  return text + "for build in actual expected; do\n  " + run + R"sh( >"$build.txt" 2>&1

  echo "exit status $?" >>"$build.txt"
  echo "$build:"
  cat "$build.txt"
done
cmp -s actual.txt expected.txt
)sh";
}

std::string scriptOf(const Report &report, const Command &command, const ScriptCall &script) {
  std::string text = openingOf(script);
  if (!report.script.empty() && report.anonymous)
    return text + "cp \"$here/" + command.inputs.front() +
           "\" \"${INPUT_NAME:?set it to the name that the test expects}\"\n\"${TEST:?set it to the test "
           "script}\"\n";
  if (!report.script.empty())
    return text + formatted("cp \"$here/{}\" {}\n{}\n", command.inputs.front(),
                            quoteShell("./" + fs::path(report.command.inputs.front()).filename().string()),
                            quoteShell(report.script.string()));
  for (const std::string &input : command.inputs)
    text += formatted("cp \"$here/{}\" . || exit\n", input);
  if (!report.references.empty())
    return text + comparison(report, command);
  text += script.preparing;
  const std::string call = (command.environment.empty() ? "" : "env ") + script.line;
  const Kind kind = report.failure().kind;
  if (kind == Kind::Hang)
    return text + formatted("# Exits with 124 when the time is up.\ntimeout {:F0} {}\n",
                            std::ceil(report.limits.seconds), call);
  if (kind == Kind::OutOfMemory)
    return text +
           formatted(
               "# Without a limit the compiler may take all of the machine's memory.\nulimit -v {}\n{}\n",
               report.limits.bytes >> 10, call);
  if (report.reduction && report.reduction->verification.failedRuns < report.reduction->verification.runs)
    return text + formatted("# The failure is flaky.\nfor _ in $(seq {}); do\n  {} || exit\ndone\n",
                            flakyRuns, call);
  return text + call + "\n";
}

} // namespace

NamedTexts scriptFilesOf(const Report &report, const Command &command) {
  ScriptCall script = command.compiler->scriptCall(command);
  if (report.fromWindows)
    script.files.emplace_back("repro.bat", batchFileFor(command));
  script.files.emplace_back("repro.sh", scriptOf(report, command, script));
  return script.files;
}

} // namespace cushrink
