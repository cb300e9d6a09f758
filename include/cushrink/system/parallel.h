#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>
#include <optional>

namespace cushrink {

/// Calls `work(0)` to `work(count - 1)` on `jobs` threads. The first exception stops the rest and is
/// rethrown.
void forEachIndex(std::size_t count, unsigned jobs, llvm::function_ref<void(std::size_t)> work);

/// The lowest index that `accepts`, whatever `jobs` is.
std::optional<std::size_t> firstIndex(std::size_t count, unsigned jobs,
                                      llvm::function_ref<bool(std::size_t)> accepts);

} // namespace cushrink
