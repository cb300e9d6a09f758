#include "cushrink/nvcc/install.h"
#include "cushrink/system/error.h"
#include "options.h"

namespace cushrink {

int runToolkits(const Options &options) {
  const Words &words = options.operands;
  std::vector<Toolkit> toolkits;
  if (words.empty() || words == Words{"list"}) {
    toolkits = findToolkits();
  } else if (words.front() == "install" && words.size() > 1) {
    for (const std::string &release :
         llvm::is_contained(words, "all") ? installableReleases() : Words(words.begin() + 1, words.end()))
      toolkits.push_back(installToolkit(release));
  } else {
    throw Error("use `cushrink toolkits list`, or `cushrink toolkits install` with `all` or some of {}",
                llvm::join(installableReleases(), " "));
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
