#pragma once

#include "cushrink/report/report.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {

/// The folder of -o. One run has it at a time, each file in it is always whole, and nobody else's file is
/// touched.
class OutputFolder {
public:
  /// Throws if another run has the folder, or if writing would replace an input or a file that is not
  /// cushrink's.
  OutputFolder(fs::path path, const Command &command);
  ~OutputFolder();

  const fs::path &path() const { return path_; }
  bool holdsRepro() const;

  /// The best text that an earlier run on the same failure reached; empty if it saved none.
  std::optional<Source> savedProgress(const Failure &failure) const;

  /// Replaces what an earlier run left by the best repro so far.
  void saveProgress(const Report &report, const Source &source, const Command &command);
  void save(const Report &report, bool archive);

private:
  using Files = std::vector<std::pair<std::string, std::string>>;
  void replaceFiles(const Files &files, const Json &state);

  fs::path path_;
  bool created_;
  Descriptor lock_;
};

} // namespace cushrink
