#include "cushrink/system/machine.h"

#include "cushrink/system/files.h"

#include <llvm/Support/Threading.h>

#include <sys/utsname.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// The files hold one or two numbers; `max` and -1 mean no limit.
std::optional<std::uint64_t> numberIn(const fs::path &file, std::size_t field = 0) {
  const std::string text = tryReadFile(file).value_or("");
  const auto [first, second] = StringRef(text).trim().split(' ');
  std::uint64_t value = 0;
  return (field == 0 ? first : second).getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

void lowerToGroup(const fs::path &group, Allowance &allowance) {
  for (const char *file : {"memory.max", "memory.limit_in_bytes"})
    allowance.bytes = std::min(allowance.bytes, numberIn(group / file).value_or(UINT64_MAX));
  for (const auto &[quota, period] :
       {std::pair(numberIn(group / "cpu.max"), numberIn(group / "cpu.max", 1)),
        std::pair(numberIn(group / "cpu.cfs_quota_us"), numberIn(group / "cpu.cfs_period_us"))})
    if (quota && period.value_or(0) != 0)
      allowance.cores = std::clamp<std::uint64_t>(llvm::divideCeil(*quota, *period), 1, allowance.cores);
}

} // namespace

Allowance allowanceOfThisProcess(const fs::path &root) {
  Allowance allowance{llvm::hardware_concurrency().compute_thread_count(),
                      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
  // Each line is `ID:CONTROLLERS:PATH`. Version 2 names no controllers; version 1 mounts each set under its
  // name. Every group above ours binds too, and in a container ours is the top one.
  const std::string memberships = tryReadFile(root / "proc/self/cgroup").value_or("");
  for (const StringRef line : linesOf(memberships)) {
    const auto [controllers, path] = line.split(':').second.split(':');
    fs::path group = root / "sys/fs/cgroup" / controllers.str();
    lowerToGroup(group, allowance);
    for (const fs::path &level : fs::path(path.str()).relative_path())
      lowerToGroup(group /= level, allowance);
  }
  return allowance;
}

std::string operatingSystem() {
  utsname system{};
  uname(&system);
  const std::string name = between(tryReadFile("/etc/os-release").value_or(""), "PRETTY_NAME=\"", "\"").str();
  return formatted("{}, {}", name.empty() ? "Linux" : name, StringRef(system.machine));
}

} // namespace cushrink
