#pragma once

#include "cushrink/system/regex.h"

namespace cushrink {

/// The user's --match, searched for in each line of the output.
class Pattern {
public:
  explicit Pattern(const std::string &expression);

  const std::string &expression() const { return expression_; }
  std::optional<StringRef> firstLineIn(StringRef output) const;

private:
  std::string expression_;
  Regex regex_;
};

} // namespace cushrink
