#include "cushrink/batch/recheck.h"

#include "cushrink/system/error.h"
#include "options.h"

namespace cushrink {

int runRecheck(const Options &options, const Runner &runner) {
  if (options.timeBudget > 0)
    runner.stop().makeAfter(options.timeBudget);
  Words wanted = options.toolkits;
  if (!options.toolkit.empty())
    wanted.push_back(options.toolkit);
  for (const std::string &version : wanted)
    chooseToolkit(defaultCompiler(), version);
  std::vector<fs::path> folders;
  for (const std::string &given : options.operands)
    llvm::append_range(folders, reproFoldersIn(given));
  Json list = Json::array();
  bool anyFails = false;
  bool anyRan = folders.empty();
  for (const fs::path &folder : folders) {
    const Recheck result = recheck(folder, options.conditions(), options.timeout.has_value(), wanted, runner);
    anyFails = anyFails || result.stillFails();
    Json cells = Json::array();
    std::string newest;
    for (const Cell &cell : result.cells) {
      cells.push_back({{"toolkit", cell.toolkit.version}, {"result", nameOf(cell.result)}});
      if (cell.result != CellResult::Unsupported)
        newest = formatted("    On {}, the newest that could try it: {}.\n", cell.toolkit.version,
                           Sweep().wordsFor(cell.result));
    }
    anyRan = anyRan || !newest.empty();
    list.push_back({{"folder", folder.string()},
                    {"sweep", cells},
                    {"changes", result.changes},
                    {"still_fails", result.stillFails()}});
    if (!options.json)
      print(printable(
          formatted("{}: {}\n{}    {}\n", folder, result.title, newest,
                    result.changes.empty() ? "Nothing has changed." : llvm::join(result.changes, "\n    "))));
  }
  if (!anyRan)
    throw Error("no repro could be run on any toolkit here");
  if (options.json)
    print(toText({{"schema", 1}, {"rechecked", list}}));
  return anyFails ? Found : NotFound;
}

} // namespace cushrink
