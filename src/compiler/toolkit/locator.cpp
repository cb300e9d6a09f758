#include "cushrink/compiler/toolkit/locator.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/process/shell.h"

namespace cushrink {

std::string Locator::versionOf(const fs::path &program) const {
  constexpr double secondsToAnswer = 10;
  const Outcome outcome = run({.words = {program, "--version"}, .limits = {.seconds = secondsToAnswer}});
  return StringRef(outcome.output)
      .split(", V")
      .second.take_while([](char c) { return llvm::isDigit(c) || c == '.'; })
      .str();
}

fs::path Locator::programToRun(const fs::path &named) const {
  return compilerOfProgram(resolved(named).string()) != nullptr ? resolved(named) : named;
}

std::vector<fs::path> Locator::programsIn(const fs::path &root, StringRef place) const {
  return programsAt(root, place);
}

std::vector<fs::path> Locator::likelyPrograms(StringRef place) const {
  std::vector<fs::path> programs;
  for (const fs::path &root : likelyPlaces())
    llvm::append_range(programs, programsIn(root, place));
  return programs;
}

std::string Locator::settingFor(const Toolkit &toolkit) const {
  return formatted("{}={}", variable_, quoteShell(toolkit.program.string()));
}

} // namespace cushrink
