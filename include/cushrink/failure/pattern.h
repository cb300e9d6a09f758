#pragma once

#include "cushrink/system/text.h"

#include <memory>
#include <optional>

namespace cushrink {

/// The user's --match: an ECMAScript regular expression, searched for in each line of the output.
class Pattern {
public:
  explicit Pattern(const std::string &expression);
  const std::string &expression() const { return expression_; }
  std::optional<StringRef> firstLineIn(StringRef output) const;

  /// An expression that matches this text literally.
  static std::string escape(StringRef text);

private:
  struct Compiled;
  std::string expression_;
  std::shared_ptr<const Compiled> compiled_;
};

} // namespace cushrink
