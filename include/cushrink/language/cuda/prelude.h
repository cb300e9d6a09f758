#pragma once

#include "cushrink/syntax/edit.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/StringMap.h>

namespace cushrink {

/// A declaration at namespace scope, or a namespace.
struct Declared {
  Span span;
  /// For a namespace: what lies between its braces.
  Span inside;
  /// The index of the namespace around it, or -1.
  int parent = -1;
  /// The names through which code can come to need it. With none it is always needed.
  Words names;
};

/// The text that stands before the user's: what nvcc includes by itself. A compile spends nine tenths of its
/// time there, so each test is given only the declarations that its names lead to.
class Prelude {
public:
  Prelude() = default;
  Prelude(std::string text, std::vector<Declared> outline);

  const std::string &whole() const { return text_; }
  bool declares(StringRef name) const { return numberOf_.contains(name); }
  /// By their places in the outline.
  llvm::BitVector neededBy(StringRef code) const;
  std::string textOf(const llvm::BitVector &declarations) const;

private:
  /// The numbers of those of the words that it declares, each once.
  std::vector<int> numbersOf(const std::vector<StringRef> &words) const;
  /// The declarations that the names lead to, and the namespaces around them.
  llvm::BitVector neededFor(const std::vector<StringRef> &names) const;
  /// The number of its name; -1 if the declaration can be found without naming a namespace.
  int outermostNamespaceOf(int index) const;

  std::string text_;
  std::vector<Declared> outline_;
  /// Names are numbered, since every test takes a slice.
  llvm::StringMap<int> numberOf_;
  /// By a name's number.
  std::vector<std::vector<int>> declarations_;
  /// By a declaration's index: the numbers of the names in its text.
  std::vector<std::vector<int>> mentions_;
};

} // namespace cushrink
