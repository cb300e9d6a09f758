#include "cushrink/process/embedded.h"

#include "cushrink/process/reaper.h"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace cushrink {

std::string unpackLibrary(const std::string &name, StringRef library) {
  const fs::path file = scratchRoot() / (name + ".so");
  struct statvfs mount = {};
  // LD_PRELOAD splits at spaces and colons, and cannot load from a noexec mount.
  if (statvfs(scratchRoot().c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0 &&
      !containsAny(file.string(), {" ", ":"})) {
    writeFile(file, library);
    return file;
  }
  const int memory = memfd_create(name.c_str(), MFD_CLOEXEC);
  if (memory < 0 || std::cmp_not_equal(write(memory, library.data(), library.size()), library.size()))
    return "";
  return formatted("/proc/{}/fd/{}", getpid(), memory);
}

std::string preloading(StringRef preloaded, StringRef library) {
  return formatted("LD_PRELOAD={}{}{}", preloaded, preloaded.empty() || library.empty() ? "" : ":", library);
}

} // namespace cushrink
