#include "cushrink/reduction/telling.h"

#include "cushrink/system/regex.h"

#include <llvm/ADT/StringSet.h>

#include <bit>

namespace cushrink {
namespace {

bool isPlainNumber(StringRef number) {
  static const Regex real(
      R"((?i)^(?:\d\.0*[fl]?|0f(?:3f8|400|000)0{5}|0d(?:3ff|400|000)0{13}|\d\.0+e\+00)$)");
  number.consume_front("-");
  std::uint64_t value = 0;
  return number.rtrim("uUlL").getAsInteger(0, value)
             ? real.isIn(number)
             : value <= largestPlainDigit || (value <= largestPlainPower && std::has_single_bit(value));
}

bool isPlainName(StringRef name) {
  static const Regex given(R"(^(?:[A-Za-z]|kernel|ns|label|n\d+x|)\d{0,6}$)");
  return given.isIn(name);
}

bool isDirectivesWord(StringRef word) {
  return word.starts_with("nv_") ||
         isOneOf(word, {"pragma",  "define", "undef", "include",       "ifdef",      "ifndef",
                        "elif",    "endif",  "error", "defined",       "unroll",     "once",
                        "pack",    "push",   "pop",   "GCC",           "clang",      "diagnostic",
                        "ignored", "omp",    "units", "system_header", "visibility", "cushrink"});
}

class Scanner {
public:
  Scanner(const Source &source, const Language &language, const Secrets &secrets)
      : source_(source), language_(language), secrets_(secrets), publicText_(source.origins.files().size()) {
    const std::string prelude = language.preludeFor(source.text);
    publicWords_.insert_range(wordsIn(prelude));
    for (auto [file, text] : llvm::zip(source.origins.files(), publicText_))
      if (file.role == Origins::Role::Library &&
          llvm::any_of(secrets.publicFolders, [&](const fs::path &folder) {
            return StringRef(file.name).starts_with(folder.native());
          }))
        publicWords_.insert_range(wordsIn(text = tryReadFile(file.name).value_or("")));
  }

  /// `base` is where the tokens' text lies in the source's.
  void scan(const Tokens &tokens, Offset base, bool inDirective) {
    for (int at = 0; at <= tokens.size(); ++at) {
      const StringRef token = tokens[at];
      const Span gap{tokens.span(at - 1).end, tokens.span(at).begin};
      const Span place{base + tokens.span(at).begin, base + tokens.span(at).end};
      if (const StringRef comment = tokens.textOf(gap).trim(" \t\r\n\f\v\\"); !comment.empty())
        add(Telling::Kind::Comment, comment, {base + gap.begin, base + gap.end});
      if (at == tokens.size())
        break;
      if (tokens.is(at, TokenKind::Directive))
        scan(Tokens(" " + token.drop_front().str(), tokens.lexer()), place.begin, /*inDirective=*/true);
      else if (!tokens.is(at, TokenKind::Punctuation) && language_.isAuthorsName(tokens, at))
        addName(token, place, inDirective);
      else if (language_.isFixed(tokens, at))
        continue;
      else if (tokens.is(at, TokenKind::String) && !token.ends_with("\"\"") && token != "'a'" &&
               !isFromPublicHeader(token, place))
        add(Telling::Kind::String, token, place);
      else if (tokens.is(at, TokenKind::Number) && !isPlainNumber(token) && !isFromPublicHeader(token, place))
        add(Telling::Kind::Number, token, place);
    }
  }

  std::vector<Telling> tellings;

private:
  Telling &add(Telling::Kind kind, StringRef text, Span place) {
    const auto [entry, isNew] =
        indices_.try_emplace(formatted("{}{}", static_cast<int>(kind), text), tellings.size());
    if (isNew)
      tellings.push_back({kind, text.str()});
    tellings[entry->second].places.push_back(place);
    return tellings[entry->second];
  }

  void addName(StringRef token, Span place, bool inDirective) {
    const StringRef quoted =
        token.drop_front(token.find_first_of("%@!$") == 0 && language_.traits.suffix == ".ll" ? 1 : 0);
    const StringRef name = quoted.trim('"');
    const bool isSecret = llvm::binary_search(secrets_.words, name);
    const bool isPublic = publicWords_.contains(name);
    if ((inDirective && isDirectivesWord(name)) || (!isSecret && (isPublic || isPlainName(name))))
      return;
    add(Telling::Kind::Name, name, {static_cast<Offset>(place.end - quoted.size()), place.end}).isPublic =
        isPublic;
  }

  /// A reduction can copy the user's own into a library's line.
  bool isFromPublicHeader(StringRef token, Span place) const {
    const Origins::File *file = source_.origins.at(place.begin).file;
    return file != nullptr && StringRef(publicText_[file - source_.origins.files().data()]).contains(token);
  }

  const Source &source_;
  const Language &language_;
  const Secrets &secrets_;
  /// For each file of the origins; empty unless it is public.
  Words publicText_;
  llvm::StringSet<> publicWords_;
  llvm::StringMap<std::size_t> indices_;
};

} // namespace

std::vector<Telling> tellingsIn(const Source &source, const Language &language, const Secrets &secrets) {
  Scanner scanner(source, language, secrets);
  scanner.scan(Tokens(source.text, language.traits.lexer), 0, /*inDirective=*/false);
  return std::move(scanner.tellings);
}

} // namespace cushrink
