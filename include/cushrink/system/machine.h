#pragma once

#include <cstdint>
#include <string>

namespace cushrink {

/// The cores that this process may use.
unsigned usableCores();

/// Physical memory in bytes, or the container's share of it.
std::uint64_t usableMemory();

/// `jobs`, lowered until that many processes of `bytesEach` leave the machine room to live.
unsigned jobsThatFit(unsigned jobs, std::uint64_t bytesEach);

/// "Debian GNU/Linux 12 (bookworm), x86_64".
std::string operatingSystem();

} // namespace cushrink
