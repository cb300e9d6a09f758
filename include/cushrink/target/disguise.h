#pragma once

#include "cushrink/target/target.h"

namespace cushrink {

/// What of the user's must not be in a repro.
struct Secrets {
  /// In order.
  Words words;
  /// Folders whose files anyone has; a word that their code in the text uses tells nothing.
  std::vector<fs::path> publicFolders;
};

/// The text without its comments and strings, and with other words for the secret ones, as far as the oracle
/// allows. It needs only tokens, so it works on a text of any size, reduced or not.
Source disguise(Source source, const Setup &setup, const Secrets &secrets, const Runner &runner);

} // namespace cushrink
