#pragma once

#include "cushrink/system/files.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace cushrink {

constexpr StringRef utf8ByteOrderMark = "\xEF\xBB\xBF";

/// Whether the first bytes of a file are UTF-16, with a byte order mark or without.
bool isUtf16(StringRef start);

/// UTF-8 without a byte order mark, from UTF-8, UTF-16, GBK or Latin-1.
std::string decodeText(StringRef bytes);

/// Lines longer than this are cut, so that reading any file takes little memory.
constexpr std::size_t maximumLineBytes = 1 << 20;

/// Streams the lines of a file (`-` is standard input), decoded as by `decodeText`, without line ends.
void forEachLine(const fs::path &path, llvm::function_ref<void(StringRef)> visit);

} // namespace cushrink
