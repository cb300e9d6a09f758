#pragma once

#include "cushrink/compiler/library/library.h"
#include "cushrink/compiler/toolkit/locator.h"

/// Triton's own compiler. Its command's program is a Python that has Triton, and its input a file that calls
/// `triton.compile`. Each of its flags overrides what that call says.
namespace cushrink {

const LibraryCompiler &tritonCompiler();
const Locator &tritonLocator();
const Tactics &tritonTactics();

/// Compiles the command's file in a process that keeps its files in `kept`.
Invocation tritonInvocationOf(const Command &command, const Limits &limits, const fs::path &kept);

/// What such a compile has left there, by suffix. A compile that is one of many keeps them in its own folder.
std::map<std::string, fs::path> filesMadeByTriton(const fs::path &kept);

} // namespace cushrink
