// Before:  "coordinates"    4096u    7.177223
// After:   ""               1        1
// The size in tokens stays, but the repro says less that is beside the point, and less about the user's code.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates simplifyLiterals(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at) {
    const StringRef token = tokens[at];
    const bool isAsmOperand = tokens[at + 1] == "(";
    if (tokens.is(at, TokenKind::String) && token.ends_with("\"") && token.size() > 3 && !isAsmOperand) {
      candidates.push_back({{{tokens.span(at), "\"\""}}});
      // The text of a printf format, without its conversions.
      if (const std::size_t percent = token.find('%');
          percent != StringRef::npos && percent > 1 && tokens[at - 2] == "printf")
        candidates.push_back({{{tokens.span(at), "\"" + token.drop_front(percent).str()}}});
    } else if (tokens.is(at, TokenKind::Number) && token.size() > 1) {
      candidates.push_back({{{tokens.span(at), "1"}}});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
