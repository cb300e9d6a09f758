#pragma once

#include "cushrink/syntax/origins.h"

/// One kernel's PTX, taken out of its module.
namespace cushrink {

/// What `kernelAlone` calls the kernel, and each of its parameters before its number.
constexpr const char *ownKernelName = "cushrink_kernel";
constexpr StringRef parameterStem = "cushrink_param_";

/// The entry and what it needs, without comments and debug information. Its line information becomes the
/// origins. Empty if the module has no such entry.
std::optional<Source> kernelAlone(const std::string &module, StringRef kernel);

/// Relocatable modules as one.
std::string linked(llvm::ArrayRef<std::string> modules);

/// "sm_90a".
std::string targetOf(StringRef ptx);

/// What a kernel does that matters to a comparison.
struct Habits {
  /// Why it cannot be run twice; empty if it can.
  std::string refusal;
  /// Why its results may differ between two right builds; empty if nothing is known.
  std::string excuse;
  /// It reaches global memory in a way that `withUndoLog` cannot instrument.
  bool needsCover = false;
  bool hasFloats = false;
  bool readsTextures = false;
  /// It uses what an atomic operation returns, which depends on who came first.
  bool takesTurns = false;
  /// The threads of a warp work together.
  bool usesWarps = false;
  /// Blocks may wait for one another.
  bool waits = false;
  /// Threads have a barrier or shared memory.
  bool cooperates = false;
  /// Tensor cores read its shared memory, at places that no instruction names.
  bool readsByDescriptor = false;
};
Habits habitsOf(const std::string &ptx);

} // namespace cushrink
