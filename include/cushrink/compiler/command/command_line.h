#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// The words that run what the user gave: as they are, or for a pasted line with shell syntax, a shell.
/// A line that is only a compiler's call, perhaps after `cd DIR &&` and settings, stays that.
Words wordsToRun(Words given);

/// Whether the words, after any launcher, name a compiler.
bool callsCompiler(Words words);

/// Whether the file is a compiler itself, and not a script or a cache under its name.
bool isCompilersOwnFile(const fs::path &program);

} // namespace cushrink
