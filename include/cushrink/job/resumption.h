#pragma once

#include "cushrink/report/output_folder.h"

namespace cushrink {

/// Turns a reduction's text into what the output folder saves of it, and back.
class Resumption {
public:
  explicit Resumption(const Input &input) : input_(input) {}

  /// Must come first, with the input in its first form.
  void noteInput(const Source &whole);
  OutputFolder::Progress progressAt(Source source, const Failure &failure) const;
  /// Where an earlier run left off, if one did. Throws if that was of another input or failure.
  std::optional<Source> savedIn(const OutputFolder &folder, const Failure &failure) const;

private:
  const Input &input_;
  std::string digest_;
};

} // namespace cushrink
