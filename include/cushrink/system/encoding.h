#pragma once

#include "cushrink/system/files.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace cushrink {

constexpr StringRef utf8ByteOrderMark = "\xEF\xBB\xBF";

/// UTF-8 without a byte order mark, from whatever encoding uchardet takes the bytes for.
std::string decodeText(StringRef bytes);

/// Lines longer than this are cut, so that reading any file takes little memory.
constexpr std::size_t maximumLineBytes = 1 << 20;

/// Streams the lines of a plain or gzipped file (`-` is standard input), decoded, without line ends.
void forEachLine(const fs::path &path, llvm::function_ref<void(StringRef)> visit);

} // namespace cushrink
