#include "cushrink/search/refusals.h"

namespace cushrink {

std::string Refusals::fingerprintOf(const Pass &pass, const Candidate &candidate, const Tokens &tokens) {
  constexpr int context = 6;
  constexpr std::size_t editsLookedAt = 20;
  std::string description = pass.name.str() + std::to_string(candidate.edits.size());
  for (const Edit &edit : llvm::ArrayRef(candidate.edits).take_front(editsLookedAt)) {
    const TokenRange range = tokens.within(edit.span);
    for (int at = range.first - context; at <= range.last + context && candidate.roots.empty(); ++at)
      (description += at == range.first ? "\x01" : "") += tokens[at];
    description += '\x02';
    // A name that a pass makes up ends in its offset and an underscore.
    for (const StringRef piece : llvm::split(edit.text, '_'))
      description += piece.end() == StringRef(edit.text).end() ? piece : piece.rtrim("0123456789");
  }
  return digestOf(description);
}

void Refusals::removeFrom(Candidates &candidates, const Pass &pass, const Tokens &tokens) const {
  if (!empty())
    llvm::erase_if(candidates, [&](const Candidate &candidate) {
      return fingerprints_.contains(fingerprintOf(pass, candidate, tokens));
    });
}

} // namespace cushrink
