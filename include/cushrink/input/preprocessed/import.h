#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/input/preprocessed/provenance.h"

namespace cushrink {

/// A file that nvcc has preprocessed, here or on Windows, made into a source that nvcc reads again.
class Import {
public:
  /// `flags` are nvcc's, and outrank what the file says.
  Import(const fs::path &file, Words flags);

  const Provenance &provenance() const { return provenance_; }
  /// The command before its toolkit is known.
  Command command() const;

  /// Looks for a form of the text that fails, and leaves its command in the task.
  Compile findFailure(Task &task);
  /// The text that a line of one of the original files has become.
  std::string lineOf(const std::string &file, unsigned line) const;
  const fs::path &file() const { return file_; }

private:
  fs::path file_;
  std::string text_;
  Provenance provenance_;
  Words flags_;
  Source source_;
  ScratchFolder folder_;
};

} // namespace cushrink
