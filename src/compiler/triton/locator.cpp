#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/compiler/triton/triton.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

/// A virtual environment's interpreter is a link, and finds its packages from the link's own path.
class TritonLocator : public Locator {
public:
  TritonLocator() : Locator("PYTHON") {}

  std::string versionOf(const fs::path &program) const override {
    // Importing it would take ten times as long.
    constexpr StringRef finding = "import sys, importlib.util as u; sys.path = [*filter(None, sys.path)]; "
                                  "print(open(u.find_spec('triton').origin).read())";
    static const Regex version(R"((?m)^__version__ = ['"]([\d.]*\d))");
    const Outcome outcome = run({{program, "-c", finding.str()}});
    const std::vector<StringRef> found = version.search(outcome.output);
    return found.empty() ? "" : found[1].str();
  }

  fs::path programToRun(const fs::path &named) const override { return named; }

  std::vector<fs::path> programsIn(const fs::path &root, StringRef /*place*/) const override {
    for (const fs::path &program : {root / "bin/python3", root / "python3"})
      if (isFile(program))
        return {fs::absolute(program)};
    return {};
  }
};

} // namespace

const Locator &tritonLocator() {
  static const TritonLocator locator;
  return locator;
}

} // namespace cushrink
