#pragma once

#include "cushrink/report/gate.h"
#include "cushrink/report/report.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {

/// The folder of -o. One run has it at a time, each file in it is always whole, and nobody else's file is
/// touched.
class OutputFolder {
public:
  /// Throws if another run has the folder, or if writing would replace a file that is not cushrink's.
  explicit OutputFolder(fs::path path);
  ~OutputFolder();

  /// Throws if writing would replace one of the command's inputs.
  void requireApartFrom(const Command &command) const;

  const fs::path &path() const { return path_; }
  bool holdsRepro() const;

  /// What --resume carries on from.
  struct Progress {
    std::string signature;
    /// Of the user's files; empty if an earlier release saved it.
    std::string inputDigest;
    Source source;
  };
  std::optional<Progress> savedProgress() const;

  /// Replaces what an earlier run left by the best repro so far.
  void saveProgress(const Report &report, const Progress &progress, const Command &command);
  void save(const Report &report, const Gate &gate, const std::optional<Progress> &progress = {},
            bool archive = false);

private:
  void replaceFiles(const NamedTexts &files, const Json &state);

  fs::path path_;
  bool created_;
  Descriptor lock_;
};

} // namespace cushrink
