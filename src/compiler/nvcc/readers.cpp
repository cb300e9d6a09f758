#include "cushrink/compiler/nvcc/readers.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/language/cuda/keywords.h"
#include "cushrink/system/regex.h"

namespace cushrink {

std::vector<Replay> otherReadersFor(const Task &task, const Form &form) {
  std::vector<Replay> readers;
  const std::vector<Step> plan = planSteps(task.command, scratchRoot(), task.runner);
  if (const Step *host = stepFor(plan, Stage::Preprocessor, "");
      host != nullptr && (form.test || form.filter)) {
    Step reading{Stage::Host,
                 {host->words.front(), "-fsyntax-only", "-w", "-x", "c++", "repro.cu"},
                 host->environment};
    llvm::copy_if(host->words, std::back_inserter(reading.words),
                  [](StringRef word) { return word.starts_with("-std="); });
    readers.emplace_back(form.command, [reading, language = form.language](const std::string &text,
                                                                           const Conditions &conditions,
                                                                           const Runner &runner) {
      static const Regex launch("<<<[^;]*?>>>");
      const ScratchFolder folder;
      writeFile(folder / "repro.cu",
                formatted("# 1 \"prelude.h\" 3\n{}# 1 \"repro.cu\"\n{}", language->preludeFor(text),
                          launch.replaceAll(expandKeywords(text), "")));
      return conditions.observe(invocationOf(reading, folder.path(), conditions.limits), {}, runner);
    });
  }
  std::vector<Toolkit> others = findToolkits(*task.command.compiler);
  llvm::erase_if(others, [&](const Toolkit &other) { return other.version == task.toolkit.version; });
  if (others.size() > 2)
    others.erase(others.begin() + 1, others.end() - 1);
  for (const Toolkit &other : llvm::reverse(others))
    readers.emplace_back(other.adopt(form.command));
  return readers;
}

} // namespace cushrink
