#include "cushrink/input/windows/repro.h"

#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/failure/identity.h"

namespace cushrink {
namespace {

/// A word as cmd.exe must be given it in a batch file.
std::string quoteBatch(StringRef word) {
  const std::string text = replaceAll(word, "%", "%%");
  return word.find_first_of(" &|<>^()\"") == StringRef::npos ? text
                                                             : "\"" + replaceAll(text, "\"", "\"\"") + "\"";
}

std::string batchFileFor(const Command &command) {
  Words words = windowsFlagsOf(command);
  llvm::append_range(words, command.inputs);
  return formatted(
      "@echo off\r\nrem Shows the failure. Run it in the x64 Native Tools Command Prompt.\r\nsetlocal\r\n"
      "if not defined NVCC set NVCC={}\r\ncd /d \"%~dp0\"\r\n\"%NVCC%\" {} -o \"%TEMP%\\repro.out\"\r\n",
      command.compiler->description.name, llvm::join(llvm::map_range(words, quoteBatch), " "));
}

std::string widthFinding(const Task &task, const Failure &failure, const Command &command,
                         const std::string &text) {
  if (hasFlag(command, windowsLongFlag))
    return formatted("The repro depends on the width of `long`: on Linux it needs `{}`.", windowsLongFlag);
  static const Regex loneLong(R"((?<!long )\blong\b(?! +(?:long|double)\b)(?: +int\b)?)");
  if (loneLong.isIn(text) && !Bug(failure).isResembledBy(Replay(command).run(loneLong.replaceAll(text, "int"),
                                                                             task.conditions, task.runner)))
    return "The repro depends on the width of `long`: for Windows, write `long long` in its place.";
  return "The repro does not depend on the width of `long`.";
}

Absence absenceOnLinux(Observation &seen, const Toolkit &toolkit, bool translated) {
  Absence absence;
  if (seen.result == Result::Compiles) {
    seen.result = Result::Unsupported;
    seen.output.clear();
    seen.cause = absence.verdict = "Linux does not show the failure.";
  } else if (translated) {
    absence.findings = {"The error may come of translating MSVC's spellings, rather than of your code."};
  }
  absence.findings.push_back(
      formatted("The failure does not appear with the Linux build of CUDA {}. That says nothing of "
                "Windows: the cause may be in the front end's MSVC mode or in Windows' struct layout, "
                "which Linux lacks. A known cause is 32-bit cl.exe, so check that -ccbin names a folder "
                "under Hostx64. Otherwise give the build's own flags, as in `cushrink reduce -- nvcc "
                "-arch=sm_89 -G kernel.cpp1.ii`, or run `cushrink reduce -- nvcc.exe ...` under WSL.",
                toolkit.version));
  return absence;
}

} // namespace

Words windowsFlagsOf(const Command &command) {
  Words words = withoutForeignFlags(command).flags();
  if (hasFlag(command, standAloneFlag))
    words.insert(words.begin(), {"-D__CUDA_RUNTIME_H__", "-include", "crt/host_defines.h"});
  return words;
}

void markAsFromWindows(Input &input, std::function<bool(const std::string &, const Words &)> confirms) {
  input.withoutFailure = [translated = !input.hasUsersFiles](const Task &task, Observation &seen) {
    return absenceOnLinux(seen, task.toolkit, translated);
  };
  input.filesBeside = [](const Command &command) { return NamedTexts{{"repro.bat", batchFileFor(command)}}; };
  input.findingsOn = [confirms = std::move(confirms)](const Task &task, const Failure &failure,
                                                      const Command &command, const std::string &text) {
    Words findings = {formatted(
        "The input came from Windows, and was reduced with the Linux build of CUDA {}. {}",
        task.toolkit.version,
        !confirms                                 ? "repro.bat has not been run."
        : confirms(text, windowsFlagsOf(command)) ? "nvcc.exe fails on the repro in the same way."
                                                  : "nvcc.exe does not fail on the repro in the same way.")};
    if (suffixOf(command.inputs.front()) == ".cu")
      findings.push_back(widthFinding(task, failure, command, text));
    return findings;
  };
}

} // namespace cushrink
