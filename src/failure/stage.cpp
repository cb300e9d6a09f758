#include "cushrink/failure/stage.h"

#include <array>

namespace cushrink {
namespace {

constexpr auto stageNames =
    std::to_array<StringRef>({"unknown", "preprocessor", "cudafe++", "cicc", "ptxas", "nvlink", "host",
                              "runtime", "nvrtc", "nvvm", "nvjitlink", "clang", "triton"});

} // namespace

StringRef nameOf(Stage stage) { return stageNames.at(static_cast<std::size_t>(stage)); }

Stage stageNamed(StringRef name) {
  const auto *found = llvm::find(stageNames, name);
  return found == stageNames.end() ? Stage::Unknown : static_cast<Stage>(found - stageNames.begin());
}

} // namespace cushrink
