#include "cushrink/search/agenda.h"

namespace cushrink {

bool Round::needsGraphFor(const Pass &pass) const {
  return pass.is(Pass::Slices) || (coupled && std::holds_alternative<Pass::OnAst>(pass.list));
}

bool Round::startsAgainAt(const ParsedText &text) const {
  return sizeAtStart > smallText && text.size() < sizeAtStart / 3 * 2 && !polishes;
}

bool Agenda::applies(const Pass &pass, const Round &round, const ParsedText &text) const {
  const bool probes = pass.is(Pass::Slices) && std::holds_alternative<Pass::OnAst>(pass.list);
  if (wholeProgram ? probes : pass.is(Pass::ForPrograms))
    return false;
  if ((pass.is(Pass::Reframes) || pass.is(Pass::Cheapens)) && !steering.asksFor(pass, text))
    return false;
  if (pass.is(Pass::LastResort) && !round.lastResorts && !text.defeatedParser())
    return false;
  return pass.is(Pass::Final) == round.polishes && text.size() <= pass.mostTokens &&
         (!pass.is(Pass::Locates) || text.size() > smallText);
}

std::vector<const Pass *> Agenda::coming(llvm::ArrayRef<Pass> rest, const Round &round,
                                         const ParsedText &text) const {
  // A larger text is likely to have changed before the turn of any pass but the next few.
  constexpr std::size_t quicklyListed = 1500, nextFew = 8;
  // Above this size a slice mostly succeeds, and what the other passes have listed is thrown away.
  constexpr std::size_t largeText = 30'000;
  std::vector<const Pass *> passes;
  for (const Pass &pass : rest)
    if ((text.size() <= quicklyListed || passes.size() < nextFew) && applies(pass, round, text))
      passes.push_back(&pass);
  const auto slices = llvm::find_if(passes, [](const Pass *pass) { return pass->is(Pass::Slices); });
  if (text.size() > largeText && !text.wasParsed())
    passes.erase(std::find_if(slices, passes.end(), [](const Pass *pass) { return !pass->is(Pass::Slices); }),
                 passes.end());
  return passes;
}

llvm::ArrayRef<Pass> Agenda::skipIdle(llvm::ArrayRef<Pass> rest, const Round &round,
                                      const ParsedText &text) const {
  return rest.drop_while([&](const Pass &pass) { return !applies(pass, round, text); });
}

void Agenda::prepare(ParsedText &text, llvm::ArrayRef<Pass> rest, const Round &round,
                     const Runner &runner) const {
  const std::vector<const Pass *> passes = coming(rest, round, text);
  text.prepare(passes, llvm::any_of(passes, [&](const Pass *pass) { return round.needsGraphFor(*pass); }),
               runner);
}

} // namespace cushrink
