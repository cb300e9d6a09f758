#include "cushrink/failure/pattern.h"

#include "cushrink/system/error.h"

namespace cushrink {

Pattern::Pattern(const std::string &expression) : expression_(expression), regex_(expression) {
  if (expression.empty())
    throw Error("an empty expression would match any output");
}

std::optional<StringRef> Pattern::firstLineIn(StringRef output) const {
  for (const StringRef line : linesOf(output))
    if (regex_.isIn(line))
      return line;
  return std::nullopt;
}

} // namespace cushrink
