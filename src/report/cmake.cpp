#include "cushrink/report/cmake.h"

#include "cushrink/compiler/compiler.h"

#include <map>

namespace cushrink {
namespace {

/// A bracket argument, in which nothing is expanded.
std::string bracketed(StringRef text) {
  std::string equals;
  while ((text + "]").str().find("]" + equals + "]") != std::string::npos)
    equals += '=';
  return formatted("[{0}[{1}]{0}]", equals, text);
}

/// Each run of failing releases, up to the next one that is known to be good. A generator expression is read
/// in the target's own folder, where CUDA may first have been enabled.
std::string conditionFor(const Report &report) {
  const auto byNumber = [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; };
  std::map<std::string, bool, decltype(byNumber)> fails(byNumber);
  if (const auto known = report.known(); known && known->certain) {
    for (const std::string &release : known->affected)
      fails[release] = true;
    if (!known->fixedIn.empty())
      fails[known->fixedIn] = false;
  }
  for (const Cell &cell : report.explanation.sweep.toolkits)
    if (cell.result == CellResult::SameFailure || cell.result == CellResult::Compiles) {
      // Of two builds of one release, the later goes by its whole number.
      const bool isPatch = llvm::any_of(report.explanation.sweep.toolkits, [&](const Cell &other) {
        return other.toolkit.release() == cell.toolkit.release() && isOlder(other.toolkit, cell.toolkit);
      });
      fails[isPatch ? cell.toolkit.version : cell.toolkit.release()] = cell.result == CellResult::SameFailure;
    }
  fails.try_emplace(report.toolkit.release(), true);
  Words runs;
  bool open = false;
  for (const auto &[version, failing] : fails)
    if (failing && !std::exchange(open, true))
      runs.push_back(formatted("$<VERSION_GREATER_EQUAL:$<CUDA_COMPILER_VERSION>,{}>", version));
    else if (!failing && std::exchange(open, false))
      runs.back() = formatted("$<AND:{},$<VERSION_LESS:$<CUDA_COMPILER_VERSION>,{}>>", runs.back(), version);
  return formatted("$<AND:$<COMPILE_LANG_AND_ID:CUDA,{}>,$<OR:{}>>",
                   report.command.compiler == &defaultCompiler() ? "NVIDIA" : "Clang", llvm::join(runs, ","));
}

/// As CUDA_ARCHITECTURES numbers them.
Words soundArchitecturesOf(const Report &report) {
  Words numbers;
  for (const Cell &cell : report.explanation.sweep.flags)
    if (cell.variation.cost == Variation::Cost::OtherTarget && cell.result == CellResult::Compiles &&
        cell.toolkit.version == report.toolkit.version)
      numbers.push_back(StringRef(cell.variation.label()).rsplit('_').second.str());
  return numbers;
}

} // namespace

std::string workaroundCMake(const Report &report) {
  const std::vector<Workaround> &workarounds = report.explanation.workarounds;
  // CMake itself chooses the standard, separable compilation and the host compiler.
  const auto chosen = llvm::find_if(workarounds, [](const Workaround &each) {
    return each.verified && !each.flags.empty() &&
           !startsWithAny(each.flags.front(), {"-rdc", "-std", "-ccbin"});
  });
  if (chosen == workarounds.end() || report.anonymous || !report.command.compiler->description.servesCMake ||
      report.sourcesInProject.empty())
    return "";
  // CMake drops a word that is repeated, such as a second -Xcicc, so each flag is joined to its value.
  const std::string flag = report.command.compiler == &defaultCompiler()
                               ? llvm::join(chosen->flags, "=")
                               : llvm::join(chosen->flags, "$<SEMICOLON>");
  return formatted(
      R"cmake(# Avoids a compiler failure, with the compilers that have it. include() this in the top CMakeLists.txt; it needs CMake 3.19.
{0}function(cushrink_work_around folder)
  get_property(targets DIRECTORY "${{folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(sources TARGET ${{target} PROPERTY SOURCES)
    # A target needs nothing if it is only for architectures that have been seen to compile.
    get_property(given TARGET ${{target} PROPERTY CUDA_ARCHITECTURES)
    list(TRANSFORM given REPLACE "-(real|virtual)$" "" OUTPUT_VARIABLE doubtful)
    list(REMOVE_ITEM doubtful ""{4})
    foreach(source IN LISTS sources)
      get_filename_component(source "${{source}" ABSOLUTE BASE_DIR "${{folder}")
      foreach(wanted {1})
        string(FIND "${{source}|" "/${{wanted}|" found)
        if(found GREATER_EQUAL 0)
          set_property(GLOBAL PROPERTY CUSHRINK_FOUND_SOURCE ON)
          if(doubtful OR NOT given)
            set_property(SOURCE "${{source}" TARGET_DIRECTORY ${{target} APPEND PROPERTY COMPILE_OPTIONS
              {2})
          endif()
        endif()
      endforeach()
    endforeach()
  endforeach()
  get_property(below DIRECTORY "${{folder}" PROPERTY SUBDIRECTORIES)
  foreach(next IN LISTS below)
    cushrink_work_around("${{next}")
  endforeach()
  get_property(found GLOBAL PROPERTY CUSHRINK_FOUND_SOURCE)
  if(NOT found AND folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(WARNING "workaround.cmake does nothing: no target has the source " {3})
  endif()
endfunction()

cmake_language(DEFER CALL cushrink_work_around "${{CMAKE_CURRENT_SOURCE_DIR}")
)cmake",
      chosen->cost().empty() ? "" : "# " + chosen->cost() + "\n",
      llvm::join(llvm::map_range(report.sourcesInProject, bracketed), " "),
      bracketed(formatted("$<{}:{}>", conditionFor(report), flag)),
      bracketed(report.sourcesInProject.front()),
      llvm::join(llvm::map_range(soundArchitecturesOf(report),
                                 [](const std::string &number) { return " " + number; }),
                 ""));
}

} // namespace cushrink
