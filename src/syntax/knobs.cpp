#include "cushrink/syntax/knobs.h"

#include <llvm/ADT/SetVector.h>

namespace cushrink {

std::vector<std::uint64_t> knobsIn(const Tokens &tokens, std::size_t most) {
  constexpr std::uint64_t leastCount = 2, mostCount = 1'000'000;
  std::vector<std::pair<bool, std::uint64_t>> found;
  for (int at = 0; at < tokens.size(); ++at) {
    std::uint64_t value = 0;
    if (tokens[at].getAsInteger(10, value) || value < leastCount || value > mostCount)
      continue;
    const bool bounds = isOneOf(tokens[at - 1], {"<", "<=", "!="}) || tokens[at + 1] == ">";
    if (bounds || (isOneOf(tokens[at - 1], {"=", ","}) && isOneOf(tokens[at + 1], {";", ",", "}"})))
      found.emplace_back(bounds || isOneOf(tokens[at - 4], {"const", "constexpr"}), value);
  }
  llvm::sort(found, std::greater<>());
  const llvm::SetVector<std::uint64_t> distinct(llvm::from_range, llvm::make_second_range(found));
  return distinct.getArrayRef().take_front(most).vec();
}

Edits turnKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value) {
  Edits edits;
  const std::string spelling = std::to_string(knob);
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != spelling)
      continue;
    // A compiler unrolls a short loop unasked, and a long one not.
    if (const int loop = tokens.enclosing(at) - 1;
        value > knob && tokens[loop] == "for" && !tokens.is(loop - 1, TokenKind::Directive) &&
        (edits.empty() || edits.back().span.end <= tokens.span(loop).begin))
      edits.push_back(insert(tokens.span(loop).begin, "\n#pragma unroll\n"));
    edits.push_back({tokens.span(at), std::to_string(value)});
  }
  return edits;
}

} // namespace cushrink
