#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

enum class Stage : std::uint8_t {
  Unknown,
  Preprocessor,
  Cudafe,
  Cicc,
  Ptxas,
  Nvlink,
  Host,
  Runtime,
  // These do the work of several of the above in one process.
  Nvrtc,
  Nvvm,
  Nvjitlink,
  Clang,
  Triton,
};

StringRef nameOf(Stage stage);
/// The stage with this name, which is also its program's; else `Unknown`.
Stage stageNamed(StringRef name);

inline bool isWholeCompiler(Stage stage) { return stage >= Stage::Nvrtc; }

} // namespace cushrink
