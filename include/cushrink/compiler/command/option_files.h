#pragma once

#include "cushrink/compiler/command/command.h"

namespace cushrink {

/// Splits as NVIDIA's programs do. A backslash takes the next character as it is, double quotes hold blanks,
/// and single quotes are ordinary characters.
Words splitNvidiaOptions(StringRef text, bool keepsQuotes);
inline Words splitNvidiaOptionFile(StringRef text) { return splitNvidiaOptions(text, /*keepsQuotes=*/false); }

/// Adds arguments to a command, with the contents of its option files in their place and without its output
/// options.
void addArguments(const Words &arguments, Words (*splitFile)(StringRef), Command &command, int depth = 0);

} // namespace cushrink
