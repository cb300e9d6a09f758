#include "cushrink/input/windows/wsl.h"

#include "cushrink/logs/triage.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"

#include <unistd.h>

namespace cushrink {

WslCall::WslCall(Words words, const Task &task)
    : program_(findProgram(words.front()).value_or(words.front())),
      arguments_(defaultCompiler().parse({words.begin() + 1, words.end()})), runner_(task.runner),
      folder_(fs::current_path() / formatted(".cushrink-keep-{}", getpid())) {
  llvm::erase_if(arguments_.options, [](const Option &option) { return option.role == Role::Output; });
  words = {"--keep", "--keep-dir", windowsPathOf(folder_)};
  for (const Option &option : arguments_.options)
    llvm::append_range(words, option.words);
  llvm::append_range(words, arguments_.inputs);
  fs::create_directory(folder_);
  try {
    seen_ = run(words);
  } catch (...) {
    fs::remove_all(folder_);
    throw;
  }
}

WslCall::~WslCall() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string WslCall::windowsPathOf(const fs::path &path) const {
  const Outcome outcome = runner_.run({{"wslpath", "-w", path.parent_path()}});
  if (!outcome.succeeded() || outcome.output.starts_with("\\\\"))
    throw Error("nvcc.exe needs a folder on a Windows drive, such as one under /mnt/c, and {} is none",
                path.parent_path());
  return formatted("{}\\{}", StringRef(outcome.output).rtrim("\r\n\\"), path.filename());
}

// WSL cuts the status to eight bits and cannot measure a Windows process, so only the output tells.
Observation WslCall::run(Words arguments) const {
  arguments.insert(arguments.begin(), {program_, "-o", windowsPathOf(folder_) + "\\output"});
  const Outcome outcome = runner_.run({arguments, folder_.parent_path(), {}, Limits::none()});
  if (outcome.succeeded())
    return {};
  const ScratchFolder scratch;
  writeFile(scratch / "log", outcome.output);
  for (const Incident &incident : triageLog(scratch / "log").incidents)
    if (incident.observation.failure)
      return incident.observation;
  return {.result = Result::OrdinaryError, .output = outcome.output};
}

fs::path WslCall::keptInput() const {
  const StringRef suffix = seen_.failure && seen_.failure->stage == Stage::Cudafe ? ".cpp4.ii" : ".cpp1.ii";
  fs::path newest;
  for (const fs::path &file : entriesOf(folder_))
    if (file.string().ends_with(suffix) &&
        (newest.empty() || fs::last_write_time(file) > fs::last_write_time(newest)))
      newest = file;
  return newest;
}

bool WslCall::confirms(const std::string &text, const Words &flags) const {
  writeFile(folder_ / "repro.cu", text);
  Words arguments = flags;
  for (const Option &option : arguments_.options)
    if (isOneOf(option.name, {"-ccbin", "--use-local-env", "-use-local-env", "-allow-unsupported-compiler"}))
      llvm::append_range(arguments, option.words);
  arguments.push_back(windowsPathOf(folder_ / "repro.cu"));
  const Observation again = run(arguments);
  return again.failure && seen_.failure && again.failure->stage == seen_.failure->stage &&
         again.failure->reason == seen_.failure->reason;
}

std::string WslCall::testScript(const std::string &name) const {
  Words flags = {program_};
  for (const Option &option : arguments_.options)
    llvm::append_range(flags, option.words);
  // A message may start with the file's name and line, which change.
  const StringRef message = seen_.failure ? StringRef(seen_.failure->message) : "";
  const StringRef gist = message.contains("): ") ? message.rsplit("): ").second : message;
  // A cancelled test is killed and cannot tidy up, so tests work in our folder for as long as it is there.
  return formatted(R"sh(#!/bin/sh
# Exits with 0 if nvcc.exe fails on the file in this folder as it did on the original.
parent={0}
[ -d "$parent" ] || parent={2}
work=$(mktemp -d "$parent/.cushrink-test-XXXXXX") || exit
trap 'rm -rf "$work"' EXIT
cp {1} "$work/input.cu" && cd {2} || exit
{3} "$(wslpath -w "$work")\\input.cu" -o "$(wslpath -w "$work")\\output" 2>&1 | grep -qF -e {4}
)sh",
                   quoteShell(folder_.string()), quoteShell("./" + name),
                   quoteShell(folder_.parent_path().string()), joinShell(flags), quoteShell(gist.trim()));
}

} // namespace cushrink
