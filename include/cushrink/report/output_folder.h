#pragma once

#include "cushrink/report/report.h"
#include "cushrink/report/word_filter.h"
#include "cushrink/system/owned_folder.h"

namespace cushrink {

/// The files of a folder that `reduce` has written to.
OwnedFolder filesOfReduction(const fs::path &folder);

/// The folder of -o. One run has it at a time, each file in it is always whole, and nobody else's file is
/// touched.
class OutputFolder {
public:
  /// Throws if another run has the folder, or if writing would replace a file that is not cushrink's.
  explicit OutputFolder(const fs::path &path);
  ~OutputFolder();

  /// Throws if writing would replace one of the command's inputs.
  void requireApartFrom(const Command &command) const;

  const fs::path &path() const { return files_.path(); }
  const OwnedFolder &files() const { return files_; }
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
  void saveProgress(const Progress &progress, const Command &command, const NamedTexts &scriptFiles);
  void save(const Report &report, const WordFilter &filter, const std::optional<Progress> &progress = {},
            bool archive = false);
  /// What is in the folder beside the last files saved.
  Words otherEntries() const;

private:
  void replaceFiles(const NamedTexts &files, const std::optional<Progress> &progress);

  bool created_;
  Descriptor lock_;
  OwnedFolder files_;
};

} // namespace cushrink
