#include "cushrink/language/cuda/lexer.h"

#include "cushrink/language/cuda/keywords.h"

#include <clang/Basic/IdentifierTable.h>
#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/TargetParser/Triple.h>

namespace cushrink {
namespace {

const clang::LangOptions &language() {
  static const clang::LangOptions options = [] {
    clang::LangOptions made;
    std::vector<std::string> includes;
    clang::LangOptions::setLangDefaults(made, clang::Language::CXX, llvm::Triple(), includes,
                                        clang::LangStandard::lang_gnucxx20);
    made.GNUKeywords = made.CXXOperatorNames = made.Char8 = made.DollarIdents = made.Coroutines = 1;
    return made;
  }();
  return options;
}

template <class Visit> void forEachRawToken(const std::string &text, Visit visit) {
  clang::Lexer lexer({}, language(), text.data(), text.data(), text.data() + text.size());
  for (clang::Token token{}; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const auto end = static_cast<Offset>(lexer.getBufferLocation() - text.data());
    visit(token, Span{end - token.getLength(), end});
  }
}

TokenKind kindOf(const clang::Token &token) {
  if (token.is(clang::tok::raw_identifier))
    return TokenKind::Word;
  if (token.is(clang::tok::numeric_constant))
    return TokenKind::Number;
  return token.isLiteral() ? TokenKind::String : TokenKind::Punctuation;
}

std::vector<Token> lex(const std::string &text) {
  std::vector<Token> tokens;
  bool inDirective = false;
  const auto spelling = [&](std::size_t fromEnd) {
    const Span span = tokens.size() >= fromEnd ? tokens[tokens.size() - fromEnd].span : Span();
    return StringRef(text).slice(span.begin, span.end);
  };
  forEachRawToken(text, [&](const clang::Token &token, Span span) {
    if (token.isAtStartOfLine()) {
      inDirective = token.is(clang::tok::hash);
      if (inDirective) {
        tokens.push_back({span, TokenKind::Directive});
        return;
      }
    }
    const bool opensLaunch = token.is(clang::tok::less) && spelling(1) == "<<" &&
                             tokens.back().span.end == span.begin && spelling(2) != "operator";
    if (inDirective || opensLaunch) {
      tokens.back().span.end = span.end;
      tokens.back().bracket = inDirective ? 0 : firstOwnBracket;
    } else if (token.is(clang::tok::greatergreater) && spelling(1) != "operator") {
      tokens.push_back({{span.begin, span.end - 1}, TokenKind::Punctuation});
      tokens.push_back({{span.end - 1, span.end}, TokenKind::Punctuation});
    } else {
      if (token.is(clang::tok::l_paren) && spelling(1) == ">" && spelling(2) == ">" && spelling(3) == ">")
        tokens.back().bracket = -firstOwnBracket;
      tokens.push_back({span, kindOf(token), span.size() == 1 ? bracketOf(text[span.begin]) : std::int8_t()});
    }
  });
  return tokens;
}

std::size_t countTokens(const std::string &text) {
  std::size_t count = 0;
  forEachRawToken(text, [&](const clang::Token &, Span) { ++count; });
  return count;
}

bool isReserved(StringRef word) {
  static const clang::IdentifierTable table(language());
  const auto found = table.find(word);
  return (found != table.end() && found->second->getTokenID() != clang::tok::identifier) ||
         isOneOf(word, {"final", "override"}) || isCudaKeyword(word);
}

} // namespace

const Lexer cudaLexer = {lex, countTokens, isReserved};

} // namespace cushrink
