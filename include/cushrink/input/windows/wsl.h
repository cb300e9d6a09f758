#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// A call of nvcc.exe from WSL.
class WslCall {
public:
  /// Runs the call once, keeping its intermediate files.
  WslCall(Words words, const Task &task);
  WslCall(const WslCall &) = delete;
  WslCall &operator=(const WslCall &) = delete;
  ~WslCall();

  const Observation &seen() const { return seen_; }
  /// What the failing step read; empty if it left none.
  fs::path keptInput() const;
  /// Whether nvcc.exe fails alike on the text, with these flags.
  bool confirms(const std::string &text, const Words &flags) const;
  /// A script for `--test` that asks nvcc.exe about the source file of this name.
  std::string testScript(const std::string &name) const;

private:
  Observation run(Words arguments) const;
  std::string windowsPathOf(const fs::path &path) const;

  std::string program_;
  Arguments arguments_;
  Runner runner_;
  /// Windows programs cannot work in a folder of Linux, so this lies beside the user's files.
  fs::path folder_;
  Observation seen_;
};

} // namespace cushrink
