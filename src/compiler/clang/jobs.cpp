#include "cushrink/compiler/clang/jobs.h"

#include "cushrink/process/shell.h"

namespace cushrink {

std::vector<Step> clangJobsOf(const Command &command, const fs::path &kept, const Runner &runner,
                              Outcome *refusal) {
  Invocation invocation{command.words(), command.folder, command.environment};
  invocation.environment.push_back("TMPDIR=" + kept.string());
  llvm::append_range(invocation.words, Words{"-###", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-o",
                                             kept / "output"});
  const Outcome outcome = runner.run(invocation);
  std::vector<Step> jobs;
  for (const StringRef line : outcome.succeeded() ? linesOf(outcome.output) : std::vector<StringRef>()) {
    if (!line.starts_with(" \""))
      continue;
    Words words = splitShell(line);
    const Stage stage = llvm::is_contained(words, "-cc1")
                            ? Stage::Clang
                            : stageNamed(fs::path(words.front()).filename().string());
    jobs.push_back({stage, std::move(words), command.environment});
  }
  if (refusal != nullptr)
    *refusal = outcome;
  return jobs;
}

const Step *frontEndJobFor(const std::vector<Step> &jobs, StringRef architecture) {
  const auto found = llvm::find_if(
      jobs, [&](const Step &job) { return job.stage == Stage::Clang && job.architecture() == architecture; });
  return found != jobs.end() ? &*found : nullptr;
}

std::string preprocessedBy(Step job, const Command &command, const Runner &runner) {
  const ScratchFolder folder;
  llvm::erase_if(job.words, [](StringRef word) { return word == "-S" || word.starts_with("-emit-"); });
  llvm::replace(job.words, job.outputFile(), (folder / "text").string());
  job.words.emplace_back("-E");
  return runner.run(invocationOf(job, command.folder, {})).succeeded() ? readFile(folder / "text") : "";
}

} // namespace cushrink
