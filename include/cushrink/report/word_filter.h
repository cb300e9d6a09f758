#pragma once

#include "cushrink/system/json.h"

#include <llvm/ADT/StringSet.h>

namespace cushrink {

/// Every byte that a run writes or prints passes through its filter. That of an anonymous run lets no word of
/// the user's through, whichever field it has strayed into, unless the report owns up to it.
class WordFilter {
public:
  /// Lets everything through.
  WordFilter() = default;
  /// A secret that is also a word of cushrink's own text, such as "failure", tells nothing and passes.
  explicit WordFilter(const Words &secrets);

  void allow(StringRef text);

  std::string operator()(StringRef text) const;
  /// Keys are cushrink's own.
  Json pass(Json json) const;

private:
  bool stops(StringRef word) const;

  llvm::StringSet<> stopped_;
};

} // namespace cushrink
