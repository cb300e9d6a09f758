#pragma once

#include "cushrink/reduce/dialect.h"

namespace cushrink {

/// One version of the text, with what the passes make of it. Clang is asked only when needed, and for the
/// coming passes too.
class Reading {
public:
  Reading(Source source, Dialect dialect, Clues clues);

  const Source &source() const { return source_; }
  const Tokens &tokens() const { return tokens_; }
  std::size_t size() const { return size_; }
  /// Whether Clang has been asked and gave nothing.
  bool defeatedClang() const { return defeatedClang_; }

  /// The candidates of `passes.front()`; the other passes are those that will be asked for next.
  Candidates list(llvm::ArrayRef<const Pass *> passes, bool withGraph);
  /// Asks Clang now for what `list` will need.
  void prepare(llvm::ArrayRef<const Pass *> passes, bool withGraph);
  /// Null unless `list` has asked for the graph and got it.
  const Slicer *slicer() const { return slicer_ ? &*slicer_ : nullptr; }

private:
  void askClang(llvm::ArrayRef<const Pass *> passes, bool withGraph);

  Source source_;
  Dialect dialect_;
  Clues clues_;
  Tokens tokens_;
  std::size_t size_;
  std::map<std::string, Candidates> listed_;
  std::optional<Slicer> slicer_;
  bool askedForGraph_ = false;
  bool defeatedClang_ = false;
};

} // namespace cushrink
