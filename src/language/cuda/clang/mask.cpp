#include "mask.h"

#include "cushrink/language/cuda/keywords.h"

namespace cushrink {

// GCC's __integer_pack, which Clang lacks, and the builtins that nvcc's front end adds.
const StringRef maskSupport = R"(
template <template <decltype(sizeof 0)...> class L> struct __ix {
  template <class, decltype(sizeof 0)... I> struct of { typedef L<I...> type; };
};
template <template <decltype(sizeof 0)...> class L, decltype(sizeof 0) N>
using __ip = typename __make_integer_seq<__ix<L>::template of, decltype(sizeof 0), N>::type;
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
#define __launch_bounds__(...) __attribute__((annotate("", __VA_ARGS__)))
#define __op_call template operator()
#define __float80 long double
#define __builtin_shuffle(a, ...) (a)
#define __remove_reference(...) __remove_reference_t(__VA_ARGS__)
)";

namespace {

class Masker {
public:
  explicit Masker(const Tokens &tokens) : tokens_(tokens), masked_{tokens.text(), {}} {}

  Masked run() {
    for (int at = 0; at < tokens_.size(); ++at) {
      const StringRef token = tokens_[at];
      if (token == "<<<" && tokens_.opens(at))
        hide(at, tokens_.partner(at));
      else if (tokens_.is(at, TokenKind::Directive))
        maskDirective(at);
      else if (isOneOf(token, {"asm", "__asm__", "__asm"}))
        maskAsm(tokens_[at + 1] == "(" ? at + 1 : at + 2);
      else if (token == "this" && (tokens_[at - 2] == "constexpr" || tokens_[at - 1] == "!") &&
               tokens_[at + 1] == "->" && tokens_[tokens_.enclosing(at) - 1] == "constexpr")
        overwrite(tokens_.span(at, at + 1)); // nvcc takes a static member for a constant, even through `this`
      else if (token == "operator" && isOneOf(tokens_[at - 1], {".", "->"}) && tokens_[at + 1] == "(" &&
               tokens_[at + 3] == "<")
        overwrite(tokens_.span(at, at + 2), "__op_call"); // nvcc wants no `template` before it
      else if (token.starts_with("__"))
        maskReserved(at);
    }
    return std::move(masked_);
  }

private:
  void overwrite(Span span, StringRef text = "") {
    if (text.size() > span.size())
      return;
    std::fill_n(&masked_.text[span.begin], span.size(), ' ');
    llvm::copy(text, &masked_.text[span.begin]);
  }

  void hide(int first, int last) {
    overwrite(tokens_.span(first, last));
    masked_.hidden.push_back(tokens_.span(first, last));
  }

  void maskDirective(int at) {
    if (!startsWithAny(tokens_[at].drop_front().ltrim(),
                       {"define", "undef", "if", "el", "endif", "pragma pack"}))
      overwrite(tokens_.span(at));
  }

  /// PTX's constraints and operands mean nothing for the host, so each becomes a plain register.
  void maskAsm(int open) {
    int afterTemplate = open + 1;
    while (tokens_.is(afterTemplate, TokenKind::String))
      ++afterTemplate;
    if (tokens_[open] != "(" || tokens_[afterTemplate] == ")")
      return;
    for (int at = open + 1; at < tokens_.partner(open); at = tokens_.after(at)) {
      if (!tokens_.is(at, TokenKind::String))
        continue;
      const int first = at;
      while (tokens_.is(at + 1, TokenKind::String))
        ++at;
      const StringRef use =
          tokens_[first].drop_front().take_while([](char c) { return c == '=' || c == '+'; });
      if (tokens_[at + 1] == "(")
        overwrite(tokens_.span(first, at), formatted("\"{}{}\"", use, use.empty() ? "X" : "m"));
      else if (tokens_[at] != "\"memory\"")
        overwrite(tokens_.span(first, at), "\"\"");
    }
  }

  /// One of CUDA's keywords as the preprocessor leaves it, or what its macro makes of `(__noinline__)`.
  bool isCudaAttribute(int at) const {
    return tokens_[at - 3] == "__attribute__" ||
           (tokens_[at + 4] == ")" &&
            isOneOf(tokens_[at + 3],
                    {"host", "device", "global", "shared", "constant", "managed", "grid_constant",
                     "device_builtin_texture_type", "device_builtin_surface_type"}));
  }

  void maskReserved(int at) {
    const StringRef word = tokens_[at];
    if (word == "__integer_pack")
      maskIntegerPack(at);
    else if (word == "__malloc__" && tokens_[at + 1] == "(")
      overwrite(tokens_.span(at + 1, tokens_.partner(at + 1)));
    else if (word == "__launch_bounds__")
      return;
    else if (takesArguments(word) && tokens_.opens(at + 1))
      hide(at, tokens_.partner(at + 1));
    else if (word == "__forceinline__")
      overwrite(tokens_.span(at), "inline");
    else if (isCudaKeyword(word) && tokens_[at + 1] != ")")
      overwrite(tokens_.span(at));
    else if (word == "__attribute__" && tokens_.opens(at + 1) && isCudaAttribute(at))
      overwrite(tokens_.span(at, tokens_.partner(at + 1)));
    else if (word == "__attribute__" && tokens_.opens(at + 1) && tokens_[at + 4] == "(")
      masked_.hidden.push_back(tokens_.span(at + 4, tokens_.partner(at + 1)));
  }

  /// `List<T, __integer_pack(N)...>` and `List<__integer_pack(N)...>`.
  void maskIntegerPack(int at) {
    const int close = tokens_.partner(at + 1);
    const bool typed = tokens_[at - 1] == ",";
    const int list = at - (typed ? 4 : 2);
    if (close < 0 || tokens_[list + 1] != "<" || tokens_[close + 2] != ">")
      return;
    const StringRef count = tokens_.textOf(tokens_.span(at + 2, close - 1));
    overwrite(tokens_.span(list, close + 2),
              typed ? formatted("__make_integer_seq<{},{},{}>", tokens_[list], tokens_[at - 2], count)
                    : formatted("__ip<{},{}>", tokens_[list], count));
  }

  const Tokens &tokens_;
  Masked masked_;
};

} // namespace

Masked mask(const Tokens &tokens) { return Masker(tokens).run(); }

} // namespace cushrink
