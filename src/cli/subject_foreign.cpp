#include "cushrink/capture/windows.h"
#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "subject.h"

namespace cushrink {

bool Subject::takeForeignCall(const Words &words) {
  const std::string program = words.empty() ? "" : fs::path(words.front()).filename();
  const auto input = llvm::find_if(words, isPreprocessedName);
  if (isOneOf(program, {"cicc", "cudafe++"})) {
    if (input == words.end())
      throw Error("the {} command names no preprocessed file, such as kernel.cpp1.ii", program);
    const auto found = findProgram(words.front());
    standsFor_ = program;
    takePreprocessed(*input, nvccFlagsFor(words), found ? Toolkit{resolved(*found)}.root().string() : "");
    return true;
  }
  if (program == "nvcc" && input != words.end() && input[-1] != "-o" && options_.test.empty()) {
    takePreprocessed(*input, parseCommand(words, {}).without(Role::Mode).without("-x").flags(),
                     words.front() == program ? "" : words.front());
    return true;
  }
  if (!isWindowsCall(words))
    return false;
  const Words here = forLinux(words);
  if (findProgram(words.front()) && findProgram("wslpath") && options_.toolkit.empty()) {
    log::info("Running nvcc.exe once, with --keep");
    if (!wsl_.emplace(words, task).seen().failure) {
      settled_ = wsl_->seen();
      return true;
    }
    recorded_ = parseCommand(here, fs::current_path());
    if (wsl_->keptInput().empty())
      throw Error("nvcc.exe failed before it had preprocessed the source: {}", wsl_->seen().failure->message);
    takePreprocessed(wsl_->keptInput(),
                     recorded_
                         ->without([](const Option &option) {
                           return option.role != Role::Other && option.role != Role::Architecture;
                         })
                         .without("-x")
                         .flags(),
                     "");
    return true;
  }
  log::info("This is a command for Windows; trying it here as {}",
            options_.anonymize ? "far as it applies" : joinShell(here));
  fromWindows_ = true;
  takeCall(here, fs::current_path());
  return true;
}

std::string Subject::toolkitFor(const Provenance &provenance, const fs::path &file) const {
  if (!options_.toolkit.empty() || provenance.release.empty())
    return options_.toolkit;
  if (findToolkits(defaultCompiler(), {provenance.release}).empty())
    throw Error("{0} was made by CUDA {1}, which is not installed. `cushrink toolkits install {1}` gets it, "
                "and --toolkit picks another",
                file.filename(), provenance.release);
  return provenance.release;
}

void Subject::takePreprocessed(const fs::path &file, const Words &flags, const std::string &toolkit) {
  task.command = import_.emplace(file, flags).command();
  fromWindows_ = import_->provenance().onWindows;
  task.toolkit = bindToolkit(task.command, toolkit.empty() || !options_.toolkit.empty()
                                               ? toolkitFor(import_->provenance(), file)
                                               : toolkit);
}

void Subject::explainAbsence(Report &report) const {
  if (report.original.result == Result::Compiles) {
    report.original.result = Result::Unsupported;
    report.original.cause = "Linux does not show the failure.";
  } else if (import_) {
    report.findings.emplace_back(
        "The error may come of translating MSVC's spellings, rather than of your code.");
  }
  report.findings.push_back(absentOnLinux(task.toolkit));
}

std::string Subject::windowsTest() {
  if (!wsl_ || !recorded_ || recorded_->sources().empty())
    return "";
  log::info("Linux does not show the failure, so each test runs nvcc.exe");
  task.command = task.toolkit.adopt(*recorded_);
  // Linux's preprocessor would bring in the wrong headers.
  task.toolkit = {};
  import_.reset();
  fromWindows_ = false;
  return wsl_->testScript(fs::path(task.command.inputs.front()).filename());
}

void Subject::addWindowsFindings(Report &report) const {
  if (!fromWindows_ || !report.reduction)
    return;
  const Repro &repro = report.reduction->repro;
  report.findings.push_back(
      formatted("The input came from Windows, and was reduced with the Linux build of CUDA {}. {}",
                task.toolkit.version,
                !wsl_ ? "repro.bat has not been run."
                : wsl_->confirms(repro.text, windowsFlagsOf(repro.command))
                    ? "nvcc.exe fails on the repro in the same way."
                    : "nvcc.exe does not fail on the repro in the same way."));
  if (repro.language->traits.suffix == ".cu")
    report.findings.push_back(widthFinding(task, report.failure(), repro.command, repro.text));
}

} // namespace cushrink
