#include "cushrink/search/parsed_text.h"

#include "cushrink/system/stopwatch.h"

namespace cushrink {

ParsedText::ParsedText(Source source, SharedLanguage language, Clues clues, const StopRequest *stop)
    : source_(std::move(source)), language_(std::move(language)), clues_(std::move(clues)),
      tokens_(source_.text, language_->traits.lexer, stop) {
  if (stop != nullptr)
    stop->throwIfMade();
  size_ = tokens_.lexer().count(source_.text);
}

void ParsedText::askParser(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner) {
  Words wanted;
  for (const Pass *pass : passes)
    if (std::holds_alternative<Pass::OnAst>(pass->list) && !listed_.contains(pass->name.str()) &&
        !llvm::is_contained(wanted, pass->name))
      wanted.push_back(pass->name.str());
  // A probe names nodes of the graph, whose numbers hold only within one parse.
  withGraph = withGraph || llvm::any_of(passes, [&](const Pass *pass) {
                return pass->is(Pass::Slices) && llvm::is_contained(wanted, pass->name);
              });
  const Stopwatch stopwatch;
  // One defeat may be that of the first thing asked for. A second is that of the parse itself.
  Listing listing =
      defeats_ < 2 ? language_->parse(source_.text, clues_, wanted, withGraph, runner) : Listing();
  defeats_ = !listing.graph && listing.candidates.empty() ? defeats_ + 1 : 0;
  // Several times what an ordinary text takes.
  constexpr double slowSeconds = 1.5, slowBytesPerSecond = 200'000;
  wasSlow_ =
      stopwatch.seconds() > slowSeconds + static_cast<double>(source_.text.size()) / slowBytesPerSecond;
  askedForGraph_ = askedForGraph_ || withGraph;
  if (listing.graph)
    slicer_.emplace(std::move(*listing.graph), tokens_);
  // The first pass without a result is the one that the parser died in; the rest can be asked again.
  for (const std::string &name : wanted) {
    const bool listed = listing.candidates.contains(name);
    listed_[name] = std::move(listing.candidates[name]);
    if (!listed && !defeatedParser())
      break;
  }
}

bool ParsedText::hasListed(const Pass &pass, bool withGraph) const {
  return (!withGraph || askedForGraph_) &&
         (!std::holds_alternative<Pass::OnAst>(pass.list) || listed_.contains(pass.name.str()));
}

void ParsedText::prepare(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner) {
  // A pass on tokens that comes first, and has something to try, will mostly change the text.
  for (; !passes.empty() && std::holds_alternative<Pass::OnTokens>(passes.front()->list);
       passes.consume_front())
    if (passes.front()->is(Pass::Always) && !list(passes, false, runner).empty())
      return;
  if (llvm::any_of(passes, [&](const Pass *pass) { return !hasListed(*pass, withGraph); }))
    askParser(passes, withGraph && !askedForGraph_, runner);
}

Candidates ParsedText::list(llvm::ArrayRef<const Pass *> passes, bool withGraph, const Runner &runner) {
  const Pass &pass = *passes.front();
  if (const auto *onTokens = std::get_if<Pass::OnTokens>(&pass.list))
    return (*onTokens)(tokens_);
  if (const auto *onBoth = std::get_if<Pass::OnTokensAndLanguage>(&pass.list))
    return (*onBoth)(tokens_, *language_);
  const auto *onGraph = std::get_if<Pass::OnGraph>(&pass.list);
  if (!hasListed(pass, withGraph))
    askParser(passes, withGraph && !askedForGraph_, runner);
  if (pass.is(Pass::Slices) && !slicer_)
    return {};
  return onGraph != nullptr ? (*onGraph)(*slicer_, source_, clues_) : listed_[pass.name.str()];
}

} // namespace cushrink
