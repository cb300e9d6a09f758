#pragma once

#include "cushrink/system/text.h"

#include <optional>

/// A library is called by a short C program, its driver. That is built into cushrink for the tests, and is
/// written beside the repro for its reader, so both make the same calls.
namespace cushrink {

/// The C source of a library's driver, as one file.
std::string driverSourceOf(StringRef compiler);

/// The words that start a child which runs that driver.
Words driverCallOf(StringRef compiler);

/// If these are such a child's arguments, runs the driver and returns the exit status. Call first in `main`.
std::optional<int> serveAsDriver(int argc, char **argv);

} // namespace cushrink
