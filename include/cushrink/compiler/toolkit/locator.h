#pragma once

#include "cushrink/compiler/toolkit/toolkit.h"

namespace cushrink {

/// How the installations of a compiler are found and told apart. As it is, it suits NVIDIA's programs.
class Locator {
public:
  /// `variable` is what makes repro.sh use another installation.
  explicit Locator(StringRef variable) : variable_(variable) {}
  virtual ~Locator() = default;

  /// "13.0.88"; empty if the program does not say.
  virtual std::string versionOf(const fs::path &program) const;
  /// The file to run for one that the user has named. A compiler that finds its parts from the path that it
  /// was started by must not be run through a link.
  virtual fs::path programToRun(const fs::path &named) const;
  /// The files at `place` in the toolkit at `root`.
  virtual std::vector<fs::path> programsIn(const fs::path &root, StringRef place) const;
  /// The files that may be the compiler that lies at `place` in a toolkit, the preferred ones first.
  virtual std::vector<fs::path> likelyPrograms(StringRef place) const;
  /// The setting that makes repro.sh use this toolkit.
  virtual std::string settingFor(const Toolkit &toolkit) const;

private:
  StringRef variable_;
};

} // namespace cushrink
