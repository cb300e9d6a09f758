#include "cushrink/language/ptx/ptx.h"

#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"
#include "cushrink/syntax/comments.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using namespace passes;
using enum Pass::Trait;

const auto ptxPasses = std::to_array<Pass>({
    {"comments", removeComments, Bulk | Always},
    {"ptx-functions", removePtxFunctions, Bulk | Ordered},
    {"ptx-blocks", removePtxBlocks, Bulk | Ordered},
    {"ptx-instructions", removePtxInstructions, Bulk | Ordered},
    {"ptx-unused", removeUnusedPtx, Bulk | Always},
    {"ptx-operands", bypassPtxInstructions, Ordered, 100'000},
    {"ptx-rename", renamePtx, Final | Bulk | MayGrow},
});

/// A dot and a percent sign are tokens of their own, as they are in C++, so that sizes can be compared.
std::size_t ptxTokenAt(StringRef rest, std::optional<TokenKind> &kind) {
  if (rest.starts_with("//"))
    return rest.find('\n');
  if (rest.starts_with("/*"))
    return std::min(rest.find("*/", 2), rest.size()) + 2;
  if (rest.front() == '"') {
    kind = TokenKind::String;
    return std::min(rest.find_first_of("\"\n", 1), rest.size()) + 1;
  }
  if (llvm::isDigit(rest.front()) || (rest.size() > 1 && rest.front() == '.' && llvm::isDigit(rest[1]))) {
    kind = TokenKind::Number;
    return rest.find_if_not([](char c) { return isWordCharacter(c) || c == '.'; });
  }
  kind = isWordCharacter(rest.front()) ? TokenKind::Word : TokenKind::Punctuation;
  return rest.starts_with("::") ? 2 : rest.find_if_not(isWordCharacter);
}

class Ptx : public Language {
public:
  Ptx() : Language({"ptx", ".ptx", ptxLexer, ptxPasses}) {}

  std::string format(const std::string &text) const override { return ptx::layOut(text); }

  std::string emptied(const std::string &text) const override {
    std::string heading;
    for (const StringRef line : linesOf(text))
      heading += startsWithAny(line.ltrim(), {".version", ".target", ".address_size"})
                     ? line.split(", debug").first.str() + "\n"
                     : "";
    return heading;
  }

  std::optional<Review> review(const std::string &text, const Runner &runner) const override {
    Review review = {};
    countOf(review, Flaw::UninitialisedRead) =
        ptx::countUninitialised(Tokens(text, ptxLexer, &runner.stop()));
    return review;
  }

  bool isAuthorsName(const Tokens &tokens, int at) const override {
    // These are the names that NVIDIA's compilers give to registers.
    static const Regex generated(R"(^(?:(?:[prfh]|r[sdq]|fd|hh)\d*|SPL?)$)");
    return tokens[at - 1] == "%" ? !generated.isIn(tokens[at]) && !ptx::isSpecialRegister(tokens[at])
                                 : ptx::isSymbol(tokens, at);
  }

  bool isFixed(const Tokens &tokens, int at) const override {
    return tokens[at - 1] == "version" || (tokens[at - 1] == "<" && tokens[at + 1] == ">") ||
           tokens[at] == "\"nounroll\"";
  }
};

} // namespace

const Lexer ptxLexer = {[](const std::string &text) { return lexBy(text, ptxTokenAt); },
                        [](const std::string &text) { return lexBy(text, ptxTokenAt).size(); },
                        [](StringRef /*word*/) { return false; }};

SharedLanguage ptxLanguage() { return std::make_shared<Ptx>(); }

} // namespace cushrink
