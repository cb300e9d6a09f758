#include "cushrink/process/shell.h"
#include "cushrink/report/report.h"

#include <cmath>

namespace cushrink {
namespace {

constexpr StringRef opening = R"sh(#!/bin/sh
# Shows the failure. To choose a toolkit: NVCC=/path/to/nvcc sh repro.sh
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit
NVCC=${NVCC:-nvcc}
case $NVCC in /*) ;; */*) NVCC=$PWD/$NVCC ;; esac
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
)sh";

/// The command, with the shell's `program` in place of its own.
std::string callOf(const Command &command, StringRef program) {
  Words arguments = command.words();
  arguments.erase(arguments.begin());
  const std::string settings =
      command.environment.empty() ? "" : "env " + joinShell(command.environment) + " ";
  return formatted("{}{} {}", settings, program, joinShell(arguments));
}

std::string comparison(const Report &report, const Command &command) {
  const Reference &reference = report.references.front();
  std::string text;
  if (reference.toolkit)
    text +=
        formatted(": \"${{REFERENCE_NVCC:?set it to the nvcc of CUDA {}}\"\n", reference.toolkit->release());
  text += formatted(
      "{} -o actual || exit\n{} -o expected || exit\n", callOf(command, "\"$NVCC\""),
      callOf(command.with(reference.flags), reference.toolkit ? "\"$REFERENCE_NVCC\"" : "\"$NVCC\""));
  return text + R"sh(for build in actual expected; do
  "./$build" >"$build.txt" 2>&1
  echo "exit status $?" >>"$build.txt"
  echo "$build:"
  cat "$build.txt"
done
cmp -s actual.txt expected.txt
)sh";
}

} // namespace

std::string toScript(const Report &report, const Command &command) {
  std::string text = opening.str();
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
  if (command.runsPtxas())
    text += "case $NVCC in */*) PTXAS=${PTXAS:-${NVCC%/*}/ptxas} ;; *) PTXAS=${PTXAS:-ptxas} ;; esac\n";
  const std::string call = callOf(command, command.runsPtxas() ? "\"$PTXAS\"" : "\"$NVCC\"");
  const Kind kind = report.failure().kind;
  if (kind == Kind::Hang)
    return text + formatted("# Exits with 124 when the time is up.\ntimeout {:F0} {}\n",
                            std::ceil(report.limits.seconds), call);
  if (kind == Kind::OutOfMemory)
    return text +
           formatted(
               "# Without a limit the compiler would take all of the machine's memory.\nulimit -v {}\n{}\n",
               report.limits.bytes >> 10, call);
  if (report.reduction && report.reduction->verification.failedRuns < report.reduction->verification.runs)
    return text + formatted("# The failure is flaky.\nfor _ in $(seq 50); do\n  {} || exit\ndone\n", call);
  return text + call + "\n";
}

} // namespace cushrink
