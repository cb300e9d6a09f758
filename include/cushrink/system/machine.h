#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// What this process may use: the machine's, less what affinity and control groups withhold.
struct Allowance {
  unsigned cores = 1;
  std::uint64_t bytes = 0;
};

/// `root` is where /proc and /sys are found.
Allowance allowanceOfThisProcess(const fs::path &root = "/");

/// "Debian GNU/Linux 12 (bookworm), x86_64".
std::string operatingSystem();

} // namespace cushrink
