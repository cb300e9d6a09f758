#include "cushrink/language/triton/packages.h"

#include "cushrink/process/embedded.h"

CUSHRINK_EMBED(pythonArchive, CUSHRINK_PYTHON_PACKAGES)

namespace cushrink {

const std::string &pythonPackages() {
  static const std::string archive = unpackLibrary("python_packages", pythonArchiveBytes());
  return archive;
}

Words callOfModule(const fs::path &python, StringRef module) {
  // The archive takes the place of the current folder, whose files must not be taken for modules.
  return {
      python, "-c",
      formatted("import sys; sys.path = [sys.argv.pop(1), *filter(None, sys.path)]; import {0}; {0}.main()",
                module),
      pythonPackages()};
}

} // namespace cushrink
