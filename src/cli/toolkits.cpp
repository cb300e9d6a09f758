#include "cushrink/compiler/toolkit/install.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "options.h"

namespace cushrink {

int runToolkits(const Options &options, const Runner &runner) {
  const Words &words = options.operands;
  std::vector<Toolkit> toolkits;
  if (words.empty() || words == Words{"list"}) {
    toolkits = findToolkits(defaultCompiler());
  } else if (words.front() == "install" && words.size() > 1) {
    const bool all = llvm::is_contained(words, "all");
    for (const std::string &release :
         all ? installableReleases(runner) : Words(words.begin() + 1, words.end())) {
      try {
        toolkits.push_back(installToolkit(release, runner));
      } catch (const Error &error) {
        // The channel may list a release before it has all of its parts.
        if (!all)
          throw;
        log::warn("{}", error.what());
      }
    }
    if (toolkits.empty())
      throw Error("no toolkit could be installed");
  } else {
    throw Error(
        "use `cushrink toolkits list`, or `cushrink toolkits install` with `all` or releases such as 12.9");
  }
  Json list = Json::array();
  std::string text =
      toolkits.empty() ? "No CUDA toolkit found; `cushrink toolkits install 13.0` gets one.\n" : "";
  for (const Toolkit &toolkit : toolkits) {
    list.push_back({{"version", toolkit.version}, {"path", toolkit.program.string()}});
    text += formatted("{,-10} {}\n", toolkit.version, toolkit.program);
  }
  print(options.json ? toText({{"schema", 1}, {"toolkits", list}}) : text);
  return 0;
}

} // namespace cushrink
