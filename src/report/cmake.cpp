#include "cushrink/report/cmake.h"

namespace cushrink {
namespace {

/// A bracket argument, in which nothing is expanded.
std::string bracketed(StringRef text) {
  std::string equals;
  while ((text + "]").str().find("]" + equals + "]") != std::string::npos)
    equals += '=';
  return formatted("[{0}[{1}]{0}]", equals, text);
}

/// Each run of failing releases, up to the next one that is known to be good.
std::string conditionFor(const Report &report) {
  Words runs;
  bool open = false;
  for (const Cell &cell : report.explanation.sweep.toolkits) {
    const std::string version =
        cell.toolkit.label() == cell.toolkit.release() ? cell.toolkit.release() : cell.toolkit.version;
    if (cell.result == CellResult::SameFailure && !std::exchange(open, true))
      runs.push_back("CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL " + version);
    else if (cell.result == CellResult::Compiles && std::exchange(open, false))
      runs.back() += " AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS " +
                     (cell.toolkit.release() == report.toolkit.release() ? cell.toolkit.version : version);
  }
  return "(" + llvm::join(runs, ")\n   OR (") + ")";
}

} // namespace

std::string workaroundCMake(const Report &report) {
  const std::vector<Workaround> &workarounds = report.explanation.workarounds;
  const auto chosen = llvm::find_if(workarounds, [](const Workaround &each) {
    return each.verified && !each.flags.empty() && each.flags.front() != "-rdc=true" &&
           !each.flags.front().starts_with("-std");
  });
  if (chosen == workarounds.end() || report.anonymous || !report.command.compiler->description.servesCMake)
    return "";
  // CMake drops a word that is repeated, such as a second -Xcicc, so each flag is joined to its value.
  const std::string flag = llvm::join(chosen->flags, "=");
  Words files;
  for (const std::string &source : report.command.sources())
    files.push_back(bracketed((report.command.folder / source).lexically_normal().string()));
  return formatted(
      R"(# Avoids a compiler failure. include() this at the end of the top CMakeLists.txt; it needs CMake 3.18.
{3}function(cushrink_work_around folder)
  set_property(SOURCE {0} DIRECTORY "${{folder}" APPEND PROPERTY COMPILE_OPTIONS {1})
  get_property(below DIRECTORY "${{folder}" PROPERTY SUBDIRECTORIES)
  foreach(next IN LISTS below)
    cushrink_work_around("${{next}")
  endforeach()
endfunction()

if({2})
  cushrink_work_around("${{CMAKE_CURRENT_SOURCE_DIR}")
endif()
)",
      llvm::join(files, " "), bracketed(flag), conditionFor(report),
      chosen->cost().empty() ? "" : "# " + chosen->cost() + "\n");
}

} // namespace cushrink
