#include "cushrink/language/nvvm/nvvm.h"

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"
#include "cushrink/syntax/comments.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

using namespace passes;
using enum Pass::Trait;

const auto irPasses = std::to_array<Pass>({
    {"comments", removeComments, Bulk | Always},
    {"ir-quotes", unquoteIrNames, Always | MayGrow},
    {"ir-numbers", nameIrValues, Bulk | Always | MayGrow},
    {"ir-functions", removeIrFunctions, Bulk | Ordered | Always},
    {"ir-unused", removeUnusedIr, Ordered | Always},
    {"ir-edges", cutIrEdges},
    {"ir-instructions", removeIrInstructions, Bulk | Ordered},
    {"ir-blocks", joinIrBlocks, Bulk | Ordered},
    {"ir-details", removeIrDetails, Ordered},
    {"ir-values", bypassIrInstructions, Ordered, 20'000},
    {"ir-parameters", removeIrParameters, Bulk | Ordered, 20'000},
    {"ir-rename", renameIr, Final | Bulk | MayGrow},
});

/// A name keeps its sigil, and its quotes.
std::size_t irTokenAt(StringRef rest, std::optional<TokenKind> &kind) {
  const auto isNamePart = [](char c) { return isWordCharacter(c) || c == '.' || c == '-' || c == '+'; };
  if (rest.front() == ';')
    return rest.find('\n');
  const std::size_t sigil = StringRef("%@!#").contains(rest.front()) || rest.starts_with("c\"") ? 1 : 0;
  if (rest.substr(sigil).starts_with("\"")) {
    kind = sigil == 0 || StringRef("c!").contains(rest.front()) ? TokenKind::String : TokenKind::Word;
    return std::min(rest.find('"', sigil + 1), rest.size()) + 1;
  }
  const std::size_t length = rest.find_if_not(isNamePart, sigil);
  kind = length == sigil                                      ? TokenKind::Punctuation
         : llvm::isDigit(rest.front()) || rest.front() == '-' ? TokenKind::Number
                                                              : TokenKind::Word;
  return length;
}

std::vector<Token> lexIr(const std::string &text) {
  std::vector<Token> tokens = lexBy(text, irTokenAt);
  for (Token &token : tokens)
    if (const char c = text[token.span.begin]; c == '<' || c == '>')
      token.bracket = c == '<' ? firstOwnBracket : -firstOwnBracket;
  return tokens;
}

class NvvmIr : public Language {
public:
  NvvmIr() : Language({"llvm", ".ll", irLexer, irPasses}) {}

  std::string format(const std::string &text) const override {
    std::string tidy;
    bool inBody = false;
    for (StringRef line : linesOf(text)) {
      line = line.trim();
      inBody = inBody && line != "}";
      if (!line.empty())
        tidy += (inBody && !line.ends_with(":") ? "  " : "") + line.str() + "\n";
      inBody = inBody || (line.starts_with("define") && !line.ends_with("}"));
    }
    return tidy;
  }

  std::string emptied(const std::string &text) const override {
    const Tokens tokens(text, irLexer);
    const ir::Module module(tokens);
    std::string kept;
    for (const ir::Item &item : module.items) {
      const std::vector<int> mentions = module.mentionsOf(tokens[item.name]);
      if (tokens[item.range.first] == "target" || llvm::any_of(mentions, [&](int at) {
            return tokens[module.itemAt(at)->name] == "!nvvmir.version";
          }))
        kept += tokens.textOf(tokens.span(item.range)).str() + "\n";
    }
    return kept;
  }

  /// The library's own verifier judges each test.
  std::optional<Review> review(const std::string & /*text*/, const Runner & /*runner*/) const override {
    return Review();
  }

  bool isAuthorsName(const Tokens &tokens, int at) const override {
    const bool isLabel = tokens[at + 1] == ":" &&
                         tokens.textOf({tokens.span(at - 1).end, tokens.span(at).begin}).contains('\n');
    static const Regex ownList(R"(^(?:\$|!(?!nvvm|llvm)[A-Za-z_]))");
    const bool namesList = ownList.isIn(tokens[at]) && (tokens[at + 1] == "=" || tokens[at].starts_with("$"));
    return isLabel || namesList ||
           (tokens.is(at, TokenKind::Word) && startsWithAny(tokens[at], {"%", "@"}) &&
            !startsWithAny(tokens[at], {"@llvm.", "@\"llvm.", "@__nv"}));
  }

  bool isFixed(const Tokens &tokens, int at) const override {
    // By the NVVM IR specification's list of global properties, and LLVM's of attributes and module flags.
    static const Regex known(
        R"re(^!?"(?:kernel|texture|surface|managed|align|grid_constant|(?:max|req)ntid[xyz]|minctasm|maxnreg|cluster_\w+|)re"
        R"re(Debug Info Version|Dwarf Version|(?:llvm\.loop|nvvm)[-.][\w.-]+|target-\w+|true|false|sm_\d+\w?|[=rlhfdn,]+)"$)re");
    return (tokens[at - 3] == "target" && tokens[at - 1] == "=") || known.isIn(tokens[at]);
  }
};

} // namespace

const Lexer irLexer = {lexIr, [](const std::string &text) { return lexIr(text).size(); },
                       [](StringRef /*word*/) { return false; }};

SharedLanguage nvvmLanguage() {
  static const SharedLanguage language = std::make_shared<NvvmIr>();
  return language;
}

} // namespace cushrink
