#pragma once

#include "cushrink/system/text.h"

#include <memory>
#include <optional>

namespace cushrink {

/// A regular expression in ECMAScript's syntax, over bytes.
class Regex {
public:
  /// Throws if the expression is not one.
  explicit Regex(const std::string &expression);

  /// The first match in the text, and then its groups; empty if there is none.
  std::vector<StringRef> search(StringRef text) const;
  bool isIn(StringRef text) const { return !search(text).empty(); }
  /// The text with `with` in place of every match.
  std::string replaceAll(StringRef text, StringRef with) const;

  /// An expression that matches this text literally.
  static std::string escape(StringRef text);

private:
  std::shared_ptr<void> compiled_;
};

} // namespace cushrink
