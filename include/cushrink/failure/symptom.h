#pragma once

#include "cushrink/failure/diagnostic.h"
#include "cushrink/failure/failure.h"
#include "cushrink/failure/stage.h"

namespace cushrink {

/// What one line of output says about the compile. Where lines differ, the earlier value here wins.
enum class Sign : std::uint8_t {
  DiskFull,
  Killed,
  OutOfMemory,
  Verifier,
  InternalError,
  /// A verifier failure whose reason stands on an earlier line, or nowhere.
  BrokenModule,
  Unsupported,
  Crash,
  Error,
};

struct Symptom {
  Sign sign;
  /// The line, and its part that is the same for every input.
  StringRef line;
  std::string reason;
  /// The stage, where the line names it.
  Stage stage = Stage::Unknown;
};

/// A line of output, read once. Refers into that line.
struct OutputLine {
  explicit OutputLine(StringRef text);

  StringRef text;
  std::optional<Diagnostic> diagnostic;
  std::optional<Symptom> symptom;
};

/// The message with its quoted names and its numbers taken out.
std::string withoutParticulars(StringRef message);

/// An expression for every message that `withoutParticulars` makes this reason of.
std::string expressionFor(StringRef reason);

/// The line that a shell prints when this signal ends a program; empty if it is none that does.
std::string announcementOf(int signal);

} // namespace cushrink
