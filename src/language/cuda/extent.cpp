#include "cushrink/language/cuda/extent.h"

namespace cushrink {
namespace {

enum class Body : std::uint8_t { Function, Class, Namespace, Initialiser };

/// What the brace opens, by the tokens from `first` on.
Body bodyAt(const Tokens &tokens, int first, int brace) {
  Body body = Body::Initialiser;
  for (int at = first; at < brace;
       at = std::max(tokens.after(at), tokens[at - 1] == "template" ? tokens.angleEnd(at) + 1 : 0)) {
    if (tokens[at] == "namespace" || (tokens.is(at, TokenKind::String) && at + 1 == brace))
      return Body::Namespace;
    if (tokens[at] == "=" && tokens[at - 1] != "operator" && body != Body::Class)
      return Body::Initialiser;
    if (isOneOf(tokens[at], {"struct", "class", "union"}))
      body = Body::Class;
    if (tokens[at] == ":" && body == Body::Class)
      return body;
    if (tokens[at] == "(" && !isOneOf(tokens[at - 1], {"__attribute__", "alignas", "decltype"}))
      return Body::Function;
  }
  return body;
}

} // namespace

TokenRange declarationAround(const Tokens &tokens, int token) {
  int first = 0;
  for (int at = 0; at < tokens.size();) {
    const int next = tokens.after(at);
    const Body body = tokens[at] == "{" ? bodyAt(tokens, first, at) : Body::Initialiser;
    if ((body == Body::Namespace || body == Body::Class) && at < token && token < next - 1) {
      first = ++at;
      continue;
    }
    const bool isLabel = tokens[at] == ":" && isOneOf(tokens[at - 1], {"public", "protected", "private"});
    // A constructor's initialisers may have braces too.
    const bool ends = tokens[at] == ";" || isLabel || (at == first && tokens.is(at, TokenKind::Directive)) ||
                      body == Body::Namespace ||
                      (body == Body::Function && !isOneOf(tokens[next], {",", "{", ";"}));
    if (ends && next > token)
      return {first, next - 1};
    first = ends ? next : first;
    at = next;
  }
  return {};
}

} // namespace cushrink
