#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// Whether the words call a compiler for Windows.
bool isWindowsCall(const Words &words);

/// The nearest call for Linux: without what is for cl.exe, and with the paths of the files that are here.
Words forLinux(const Words &words);

/// What a user on Windows must do to get a file that cushrink can reduce. `builder` is "MSBuild", "CMake",
/// "setup.py" or empty.
std::string stepsOnWindows(StringRef builder, StringRef source, StringRef release, Stage stage);

/// What it means that a failure from Windows does not show here, and what to try.
std::string absentOnLinux(const Toolkit &toolkit);

} // namespace cushrink
