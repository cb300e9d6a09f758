#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

/// What of the user's must not be in a repro.
struct Secrets {
  /// The words of the user's files, in order. Not even a plain name may be one of them.
  Words words;
  /// Folders whose files anyone has.
  std::vector<fs::path> publicFolders;
};

/// A piece of a text that is not known to be safe, with all of its mentions.
struct Telling {
  enum class Kind : std::uint8_t { Comment, Name, String, Number };
  Kind kind;
  std::string text;
  std::vector<Span> places;
  /// A name that a public header has too. It tells little, and may have to stay for the library's sake.
  bool isPublic = false;
};

/// Safe are only the language's own words and strings, the names that cushrink gives, the plain numbers, and
/// what a line of a public header has in that header. Plain are 0 to 9 and the powers of two up to 1,024.
std::vector<Telling> tellingsIn(const Source &source, const Language &language, const Secrets &secrets);

constexpr std::uint64_t largestPlainDigit = 9, largestPlainPower = 1024;

} // namespace cushrink
