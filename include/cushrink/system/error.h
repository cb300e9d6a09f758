#pragma once

#include "cushrink/system/text.h"

#include <stdexcept>

namespace cushrink {

/// The job cannot be done. The message names the cause; only `main` prints it.
class Error : public std::runtime_error {
public:
  template <class... Values>
  explicit Error(const char *pattern, const Values &...values)
      : std::runtime_error(formatted(pattern, values...)) {}
};

} // namespace cushrink
