#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

/// Splits a line into words as `sh` would, without running anything. `$NAME` takes its value from
/// `variables` (each `NAME=value`, the last one winning) and is otherwise left as it stands.
Words splitShell(StringRef line, const Words &variables = {});

/// Splits a command line by the rules of Windows.
Words splitWindows(StringRef line);

/// A word as `sh` must be given it; every character stays text.
std::string quoteShell(StringRef word);
std::string joinShell(const Words &words);
/// The words as `exec` takes them, with a null at the end.
std::vector<char *> pointersTo(Words &words);

} // namespace cushrink
