#pragma once

#include "cushrink/system/json.h"

#include <llvm/ADT/StringSet.h>

namespace cushrink {

/// Every byte that a run writes or prints passes through its gate. That of an anonymous run lets no word of
/// the user's through, whichever field it has strayed into, unless the report owns up to it.
class Gate {
public:
  /// Lets everything through.
  Gate() = default;
  /// A secret that is also a word of cushrink's own text, such as "failure", tells nothing and passes.
  explicit Gate(const Words &secrets);

  void allow(StringRef text);

  std::string operator()(StringRef text) const;
  /// Keys are cushrink's own.
  Json pass(Json json) const;

private:
  bool stops(StringRef word) const;

  llvm::StringSet<> stopped_;
};

} // namespace cushrink
