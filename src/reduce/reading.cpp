#include "cushrink/reduce/reading.h"

#include "cushrink/reduce/worker.h"

namespace cushrink {

Reading::Reading(Source source, Dialect dialect, Clues clues)
    : source_(std::move(source)), dialect_(std::move(dialect)), clues_(std::move(clues)),
      tokens_(source_.text), size_(countTokens(source_.text)) {}

void Reading::askClang(llvm::ArrayRef<const Pass *> passes, bool withGraph) {
  Words wanted;
  for (const Pass *pass : passes)
    if (std::holds_alternative<Pass::OnAst>(pass->list) && !listed_.contains(pass->name.str()))
      wanted.push_back(pass->name.str());
  // A probe names nodes of the graph, whose numbers hold only within one parse.
  withGraph = withGraph || llvm::any_of(passes, [&](const Pass *pass) {
                return pass->is(Pass::Slices) && llvm::is_contained(wanted, pass->name);
              });
  ParseInput input = dialect_.inputFor(source_.text);
  input.clues = clues_;
  Listing listing = listInWorker(input, wanted, withGraph);
  if (listing.review)
    dialect_.reviews->note(source_.text, *listing.review);
  defeatedClang_ = !listing.graph && listing.candidates.empty();
  askedForGraph_ = askedForGraph_ || withGraph;
  if (listing.graph)
    slicer_.emplace(std::move(*listing.graph), tokens_);
  // The first pass without a result is the one that Clang died in; the rest can be asked again.
  for (const std::string &name : wanted) {
    const bool listed = listing.candidates.contains(name);
    listed_[name] = std::move(listing.candidates[name]);
    if (!listed && !defeatedClang_)
      break;
  }
}

void Reading::prepare(llvm::ArrayRef<const Pass *> passes, bool withGraph) {
  // A pass on tokens that comes first, and has something to try, will mostly change the text.
  for (; !passes.empty() && std::holds_alternative<Pass::OnTokens>(passes.front()->list);
       passes.consume_front())
    if (passes.front()->is(Pass::Always) && !list(passes, false).empty())
      return;
  if ((withGraph && !askedForGraph_) || llvm::any_of(passes, [&](const Pass *pass) {
        return std::holds_alternative<Pass::OnAst>(pass->list) && !listed_.contains(pass->name.str());
      }))
    askClang(passes, withGraph && !askedForGraph_);
}

Candidates Reading::list(llvm::ArrayRef<const Pass *> passes, bool withGraph) {
  const Pass &pass = *passes.front();
  if (const auto *onTokens = std::get_if<Pass::OnTokens>(&pass.list))
    return (*onTokens)(tokens_);
  if (const auto *onBoth = std::get_if<Pass::OnTokensAndPrelude>(&pass.list))
    return (*onBoth)(tokens_, *dialect_.prelude);
  const auto *onGraph = std::get_if<Pass::OnGraph>(&pass.list);
  if ((withGraph && !askedForGraph_) || (onGraph == nullptr && !listed_.contains(pass.name.str())))
    askClang(passes, withGraph && !askedForGraph_);
  if (pass.is(Pass::Slices) && !slicer_)
    return {};
  return onGraph != nullptr ? (*onGraph)(*slicer_, source_, clues_) : listed_[pass.name.str()];
}

} // namespace cushrink
