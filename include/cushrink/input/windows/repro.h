#pragma once

#include "cushrink/input/input.h"

namespace cushrink {

/// The flags as nvcc.exe takes them.
Words windowsFlagsOf(const Command &command);

/// Makes an input say what a reader on Windows must know, and write repro.bat. `confirms` asks nvcc.exe about
/// a repro, if that can be run.
void markAsFromWindows(Input &input,
                       std::function<bool(const std::string &text, const Words &flags)> confirms = {});

} // namespace cushrink
