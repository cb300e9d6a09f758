#include "cushrink/report/archive.h"

#include "cushrink/process/reaper.h"
#include "cushrink/system/error.h"

#include <llvm/Support/TarWriter.h>

#include <zlib.h>

namespace cushrink {

std::string packArchive(StringRef folder, const std::vector<std::pair<std::string, std::string>> &files) {
  const ScratchFolder scratch;
  const fs::path tar = scratch / "archive.tar";
  const fs::path packed = scratch / "archive.tar.gz";
  {
    auto writer = llvm::TarWriter::create(tar.string(), folder);
    if (!writer)
      throw Error("cannot write {}: {}", tar, llvm::toString(writer.takeError()));
    for (const auto &[name, bytes] : files)
      (*writer)->append(name, bytes);
  }
  const std::string bytes = readFile(tar);
  gzFile out = gzopen(packed.c_str(), "wb");
  const bool written = out != nullptr && gzfwrite(bytes.data(), 1, bytes.size(), out) == bytes.size();
  if (gzclose(out) != Z_OK || !written)
    throw Error("cannot write {}: {}", packed, std::generic_category().message(errno));
  return readFile(packed);
}

} // namespace cushrink
