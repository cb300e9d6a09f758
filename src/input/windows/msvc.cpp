#include "cushrink/input/windows/msvc.h"

#include "cushrink/language/cuda/extent.h"
#include "cushrink/system/regex.h"

#include <map>

namespace cushrink {
namespace {

/// What stands for one word; nothing for a calling convention or a qualifier that only Windows has.
std::optional<StringRef> gnuWordFor(StringRef word) {
  static const std::map<StringRef, StringRef> words = {{"__int64", "long long"},
                                                       {"__int32", "int"},
                                                       {"__int16", "short"},
                                                       {"__int8", "char"},
                                                       {"__wchar_t", "wchar_t"},
                                                       {"__interface", "struct"},
                                                       {"__assume", "__builtin_assume"},
                                                       {"__FUNCSIG__", "__PRETTY_FUNCTION__"},
                                                       {"__FUNCDNAME__", "__func__"},
                                                       {"_inline", "__inline"},
                                                       {"__nullptr", "nullptr"},
                                                       {"__debugbreak", "__builtin_trap"},
                                                       {"__cdecl", ""},
                                                       {"_cdecl", ""},
                                                       {"__stdcall", ""},
                                                       {"_stdcall", ""},
                                                       {"__fastcall", ""},
                                                       {"__thiscall", ""},
                                                       {"__vectorcall", ""},
                                                       {"__clrcall", ""},
                                                       {"__unaligned", ""},
                                                       {"__ptr32", ""},
                                                       {"__ptr64", ""},
                                                       {"__sptr", ""},
                                                       {"__uptr", ""},
                                                       {"__w64", ""}};
  const auto found = words.find(word);
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

/// The attributes that mean the same as the items of the `__declspec` whose `(` this is.
std::string attributesFor(const Tokens &tokens, int open) {
  std::string attributes;
  for (int at = open + 1; at < tokens.partner(open); at = tokens.after(at)) {
    StringRef name = tokens[at];
    const bool isCudas = name.consume_front("__") && name.consume_back("__");
    const StringRef arguments =
        tokens[at + 1] == "(" ? tokens.textOf(tokens.span(at + 1, tokens.after(at + 1) - 1)) : "";
    if (isCudas ||
        isOneOf(name, {"align", "noinline", "noreturn", "launch_bounds", "cluster_dims", "maxnreg"}))
      attributes += formatted("__attribute__(({}{})) ", name == "align" ? "aligned" : name, arguments);
  }
  return attributes;
}

/// The pragmas that change the code that is made; all others are for cl.exe or its linker.
bool mattersOnLinux(StringRef pragma) {
  return startsWithAny(pragma.ltrim(), {"pack", "unroll", "nv_", "hd_warning_disable", "diag_"});
}

/// Whether the declaration that the token belongs to says `inline` already.
bool standsWithInline(const Tokens &tokens, int at) {
  for (const int step : {-1, 1})
    for (int other = at + step; tokens.is(other, TokenKind::Word) || tokens.partner(other) >= 0;
         other += step) {
      if (isOneOf(tokens[other], {"{", "}"}))
        break;
      if (isOneOf(tokens[other], {"inline", "__inline", "__inline__"}) ||
          (step < 0 && tokens[other] == "__forceinline"))
        return true;
    }
  return false;
}

/// Whether this starts a class's specialisation for a calling convention, which would repeat the plain one's.
bool isForOtherConvention(const Tokens &tokens, int start) {
  int at = tokens.angleEnd(start + 1) + 1;
  if (at <= start || !isOneOf(tokens[at], {"struct", "class"}))
    return false;
  for (; at < tokens.size() && !isOneOf(tokens[at], {"{", ";"}); ++at)
    if (isOneOf(tokens[at], {"__vectorcall", "__fastcall", "__stdcall", "__clrcall"}))
      return true;
  return false;
}

/// Does what the built-in `__make_integer_seq` does.
constexpr StringRef sequenceTemplate =
    "template <bool, template <class U, U...> class S, class T, T N, T... I> struct cushrink_count { using "
    "type = S<T, I...>; };\n"
    "template <template <class U, U...> class S, class T, T N, T... I> struct cushrink_count<true, S, T, N, "
    "I...> : cushrink_count<(N > 1), S, T, N - 1, N - 1, I...> {};\n"
    "template <template <class U, U...> class S, class T, T N> struct cushrink_sequence : cushrink_count<(N "
    "> 0), S, T, N> {};\n";

} // namespace

Edits translateMsvc(const Tokens &tokens, bool hasCxx20) {
  static const Regex sizedLiteral(R"(^([0-9a-fA-FxX']+[uU]?)[iI](8|16|32|64)$)");
  Edits edits;
  bool needsSequence = false;
  for (int at = 0; at < tokens.size(); ++at) {
    const StringRef word = tokens[at];
    const int close = tokens[at + 1] == "(" ? tokens.partner(at + 1) : -1;
    if (word == "template" && isForOtherConvention(tokens, at)) {
      const int last = declarationAround(tokens, at).last;
      edits.push_back(erase(tokens.span(at, std::max(at, last))));
      at = std::max(at, last);
    } else if ((word == "explicit" && close > at && !hasCxx20) ||
               (word == "throw" && tokens[at + 2] == "..." && close == at + 3)) {
      // MSVC takes both in every standard.
      edits.push_back(erase(tokens.span(at, close)));
      at = close;
    } else if (word == "__make_integer_seq" && tokens.angleEnd(at + 1) > at) {
      const int last = tokens.angleEnd(at + 1);
      edits.push_back({tokens.span(at, last), formatted("typename ::cushrink_sequence{}::type",
                                                        tokens.textOf(tokens.span(at + 1, last)))});
      needsSequence = true;
      at = last;
    } else if (close > at && isOneOf(word, {"__declspec", "_declspec"})) {
      const std::string attributes = attributesFor(tokens, at + 1);
      // Before a class that is being defined, MSVC takes an alignment for the class's.
      const bool moves = attributes.starts_with("__attribute__((aligned") &&
                         isOneOf(tokens[close + 1], {"struct", "class", "union"}) &&
                         isOneOf(tokens[close + 3], {"{", ":"});
      const int last = moves ? close + 1 : close;
      edits.push_back({tokens.span(at, last), (moves ? tokens[last].str() + " " : " ") + attributes});
      at = last;
    } else if (close > at && word == "__pragma") {
      const StringRef pragma = tokens.textOf({tokens.span(at + 1).end, tokens.span(close).begin});
      edits.push_back({tokens.span(at, close), mattersOnLinux(pragma) && !pragma.contains('"')
                                                   ? formatted("_Pragma(\"{}\")", pragma)
                                                   : " "});
      at = close;
    } else if (word == "__forceinline") {
      edits.push_back({tokens.span(at), (standsWithInline(tokens, at) ? "" : "__inline__ ") +
                                            std::string("__attribute__((always_inline))")});
    } else if (tokens.is(at, TokenKind::Directive)) {
      if (!mattersOnLinux(word.split("pragma").second))
        edits.push_back(erase(tokens.span(at)));
    } else if (tokens.is(at, TokenKind::Number)) {
      if (const auto parts = sizedLiteral.search(word); !parts.empty())
        edits.push_back({tokens.span(at), parts[1].str() + (parts[2] == "64" ? "LL" : "")});
    } else if (const auto other = gnuWordFor(word)) {
      edits.push_back({tokens.span(at), other->str() + " "});
    }
  }
  if (needsSequence)
    edits.insert(edits.begin(), insert(0, sequenceTemplate.str()));
  return edits;
}

} // namespace cushrink
