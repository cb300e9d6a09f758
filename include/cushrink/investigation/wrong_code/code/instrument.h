#pragma once

#include "cushrink/investigation/wrong_code/shadow/protocol.h"
#include "cushrink/system/text.h"

/// PTX with code added that watches what a kernel does.
namespace cushrink {

/// The device's side of `UndoLog`, for stores and with `reads` for loads.
std::string withUndoLog(const std::string &ptx, bool reads);

/// To run in the program's process: it prints nothing, and reaches each variable of global memory through a
/// pointer, so that it can be given the program's. Lists the variables.
std::string besideProgram(const std::string &ptx, std::vector<shadowing::Variable> &variables);

/// Is set by a thread of `withGuards` that has done wrong.
constexpr const char *strayedVariable = "cushrink_strayed";
/// A thread ends, instead of the context, before it touches global memory that the launch does not have,
/// divides by zero or runs for longer than `seconds`.
std::string withGuards(const std::string &ptx, const Launch &launch, double seconds);

} // namespace cushrink
