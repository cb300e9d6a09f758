#include "cushrink/compiler/run/step.h"

#include "cushrink/process/reaper.h"

namespace cushrink {
namespace {

/// A driver finds its programs in the PATH that it sets itself.
std::string locate(const std::string &program, const Words &environment) {
  if (StringRef(program).contains('/'))
    return program;
  for (StringRef setting : llvm::reverse(environment)) {
    if (!setting.consume_front("PATH="))
      continue;
    for (const StringRef folder : llvm::split(setting, ':'))
      if (const fs::path path = fs::path(folder.str()) / program; isFile(path))
        return path;
  }
  return program;
}

} // namespace

std::string Step::inputEndingIn(StringRef suffix) const {
  for (std::size_t at = words.size(); at-- > 1;)
    if (StringRef(words[at]).ends_with(suffix) && words[at - 1] != "-o" && !words[at - 1].ends_with("_name"))
      return words[at];
  return "";
}

std::string Step::outputFile() const {
  const auto flag = llvm::find(words, "-o");
  return words.end() - flag > 1 ? flag[1] : "";
}

std::string Step::architecture() const {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto [name, value] = StringRef(words[at]).split('=');
    if (name == "-target-cpu" && at + 1 < words.size() && words[at + 1].starts_with("sm_"))
      return words[at + 1];
    if (isOneOf(name, {"-arch", "--arch", "--gpu-name"}) && (!value.empty() || at + 1 < words.size()))
      return replaceAll(value.empty() ? words[at + 1] : value, "compute_", "sm_");
  }
  return "";
}

Invocation invocationOf(const Step &step, const fs::path &folder, const Limits &limits) {
  Invocation invocation{step.words, folder, step.environment, limits};
  invocation.words.front() = locate(step.words.front(), step.environment);
  llvm::append_range(invocation.environment, Words{"LC_ALL=C", "TMPDIR=" + scratchRoot().string()});
  return invocation;
}

} // namespace cushrink
