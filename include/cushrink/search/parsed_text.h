#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

/// One version of the text, with what the passes make of it. The parser is asked only when needed, and for
/// the coming passes too.
class ParsedText {
public:
  ParsedText(Source source, SharedLanguage language, Clues clues, const StopRequest *stop = nullptr);

  const Source &source() const { return source_; }
  const Tokens &tokens() const { return tokens_; }
  std::size_t size() const { return size_; }
  bool wasParsed() const { return askedForGraph_ || !listed_.empty(); }
  /// Whether the parser has been asked and gave nothing.
  bool defeatedParser() const { return defeats_ > 0; }
  /// Likewise, or it took far longer than the text's size explains, as with a thousand instantiations.
  bool strainedParser() const { return defeatedParser() || wasSlow_; }

  /// The candidates of `passes.front()`; the other passes are those that will be asked for next.
  Candidates list(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner);
  /// Whether `list` can answer without the parser.
  bool hasListed(const Pass &pass, bool withGraph) const;
  /// Asks the parser now for what `list` will need.
  void prepare(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner);
  /// Null unless `list` has asked for the graph and got it.
  const Slicer *slicer() const { return slicer_ ? &*slicer_ : nullptr; }

private:
  void askParser(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner);

  Source source_;
  SharedLanguage language_;
  Clues clues_;
  Tokens tokens_;
  std::size_t size_;
  std::map<std::string, Candidates> listed_;
  std::optional<Slicer> slicer_;
  bool askedForGraph_ = false;
  int defeats_ = 0;
  bool wasSlow_ = false;
};

} // namespace cushrink
