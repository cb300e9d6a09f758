#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/investigation/wrong_code/gpu/launch.h"

/// What runs `repro.ptx` for its reader: `launch.txt`, and a C program that makes that launch.
namespace cushrink {

Launch withParameters(const Launch &whole, llvm::ArrayRef<std::size_t> numbers);
/// The launch with those of its parameters that the text still has, and with each of the text's variables.
Launch launchOf(const std::string &ptx, const Launch &whole);

NamedTexts filesThatLaunch(const Launch &launch);

/// The lines of repro.sh. It exits with 1 while the builds differ.
std::string linesThatCompare(const ScriptCall &call, int tries);

} // namespace cushrink
