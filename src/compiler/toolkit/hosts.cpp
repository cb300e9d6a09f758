#include "cushrink/compiler/toolkit/hosts.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/install.h"
#include "cushrink/compiler/toolkit/places.h"

#include <map>

namespace cushrink {
namespace {

/// 0 for what is no GCC.
unsigned majorOfGcc(const std::string &program) {
  const auto found = findProgram(program);
  const std::string macros = found ? run({{*found, "-dM", "-E", "-x", "c++", "/dev/null"}}).output : "";
  unsigned major = 0;
  return StringRef(macros).contains("__clang__") ||
                 between(macros, "define __GNUC__ ", "\n").getAsInteger(10, major)
             ? 0
             : major;
}

} // namespace

std::vector<Variation> otherHostCompilers(const Command &command, bool onlyOlder) {
  const StringRef option = command.compiler->description.hostOption;
  const std::string named = command.has(option) ? command.valueOf(option) : command.variable("NVCC_CCBIN");
  const unsigned own = option.empty() ? 0
                                      : majorOfGcc(named.empty()     ? "g++"
                                                   : isFolder(named) ? named + "/g++"
                                                                     : named);
  if (own == 0)
    return {};
  std::set<fs::path> programs = {spareHostCompiler()};
  for (const fs::path &place : likelyPlaces())
    for (const char *pattern : {"bin/g++", "bin/g++-[0-9]*", "bin/*-conda-linux-gnu-g++"})
      for (const fs::path &program : programsAt(place, pattern))
        programs.insert(program);
  std::map<unsigned, fs::path, std::greater<>> byRelease;
  for (const fs::path &program : programs)
    if (const unsigned major = majorOfGcc(program); major != 0 && major != own && (major < own || !onlyOlder))
      byRelease.try_emplace(major, program);
  std::vector<Variation> variations;
  variations.reserve(byRelease.size());
  for (const auto &[major, program] : byRelease)
    variations.push_back({.added = {option.str(), program}, .name = formatted("GCC {}", major)});
  return variations;
}

} // namespace cushrink
