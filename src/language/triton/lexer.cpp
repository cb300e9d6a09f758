#include "cushrink/language/triton/triton.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// `rest` starts with a quote.
std::size_t pythonStringLength(StringRef rest) {
  const StringRef quotes = rest.take_front(startsWithAny(rest, {"'''", R"(""")"}) ? 3 : 1);
  std::size_t at = quotes.size();
  while (at < rest.size() && !rest.drop_front(at).starts_with(quotes))
    at += rest[at] == '\\' ? 2 : 1;
  return at + quotes.size();
}

std::size_t pythonTokenAt(StringRef rest, std::optional<TokenKind> &kind) {
  if (rest.front() == '#' || rest.front() == '\\')
    return rest.find('\n');
  if (const StringRef quoted = rest.ltrim("rbfRBF");
      rest.size() - quoted.size() <= 2 && startsWithAny(quoted, {"'", "\""})) {
    kind = TokenKind::String;
    return rest.size() - quoted.size() + pythonStringLength(quoted);
  }
  if (llvm::isDigit(rest.front()) || (rest.size() > 1 && rest.front() == '.' && llvm::isDigit(rest[1]))) {
    static const Regex number(R"(^(?:[\d.]+[eE][-+]|[\w.])+)");
    kind = TokenKind::Number;
    return number.search(rest).front().size();
  }
  kind = isWordCharacter(rest.front()) ? TokenKind::Word : TokenKind::Punctuation;
  if (kind == TokenKind::Word)
    return rest.find_if_not(isWordCharacter);
  static const Regex sign(R"(^(?:->|(?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:])=?))");
  const std::vector<StringRef> found = sign.search(rest.take_front(3));
  return found.empty() ? 1 : found.front().size();
}

std::vector<Token> lexPython(const std::string &text) {
  return lexBy(text, pythonTokenAt, /*hasDirectives=*/false);
}

bool isPythonKeyword(StringRef word) {
  return isOneOf(word, {"False", "None",   "True", "and",  "as",   "assert", "break",  "class",  "continue",
                        "def",   "del",    "elif", "else", "for",  "from",   "if",     "import", "in",
                        "is",    "lambda", "not",  "or",   "pass", "raise",  "return", "while",  "with"});
}

} // namespace

const Lexer pythonLexer = {lexPython, [](const std::string &text) { return lexPython(text).size(); },
                           isPythonKeyword};

} // namespace cushrink
