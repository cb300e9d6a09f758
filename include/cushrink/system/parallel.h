#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>
#include <optional>

namespace cushrink {

/// The lowest index that `accepts`, however many `threads` ask. The first exception stops the rest and is
/// rethrown.
std::optional<std::size_t> firstIndex(std::size_t count, unsigned threads,
                                      llvm::function_ref<bool(std::size_t)> accepts);

} // namespace cushrink
