#include "cushrink/system/machine.h"

#include "cushrink/system/files.h"

#include <llvm/Support/Threading.h>

#include <sys/utsname.h>
#include <unistd.h>

namespace cushrink {

unsigned usableCores() { return llvm::hardware_concurrency().compute_thread_count(); }

std::uint64_t usableMemory() {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const auto lowerTo = [&](const fs::path &limitFile) {
    std::uint64_t limit = 0;
    if (!StringRef(tryReadFile(limitFile).value_or("")).trim().getAsInteger(10, limit))
      bytes = std::min(bytes, limit);
  };
  lowerTo("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  fs::path group = "/sys/fs/cgroup";
  const fs::path own = between(tryReadFile("/proc/self/cgroup").value_or(""), "0::/", "\n").str();
  lowerTo(group / "memory.max");
  for (const fs::path &level : own)
    lowerTo((group /= level) / "memory.max");
  return bytes;
}

unsigned jobsThatFit(unsigned jobs, std::uint64_t bytesEach) {
  return std::clamp<std::uint64_t>(usableMemory() / 4 * 3 / std::max<std::uint64_t>(bytesEach, 1), 1, jobs);
}

std::string operatingSystem() {
  utsname system{};
  uname(&system);
  const std::string name = between(tryReadFile("/etc/os-release").value_or(""), "PRETTY_NAME=\"", "\"").str();
  return formatted("{}, {}", name.empty() ? "Linux" : name, StringRef(system.machine));
}

} // namespace cushrink
