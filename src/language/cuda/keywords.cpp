#include "cushrink/language/cuda/keywords.h"

namespace cushrink {
namespace {

bool isKeywordAttribute(StringRef name) {
  return isOneOf(name, {"global", "device", "host", "shared", "constant", "managed", "grid_constant",
                        "launch_bounds", "cluster_dims", "maxnreg"});
}

StringRef attributeOf(StringRef word) {
  return word.consume_front("__") && word.consume_back("__") && isKeywordAttribute(word) ? word : "";
}

std::size_t closingParenthesis(StringRef text, std::size_t from) {
  for (int depth = 0; from < text.size(); ++from) {
    depth += text[from] == '(' ? 1 : 0;
    if (text[from] == ')' && --depth <= 0)
      return from + 1;
  }
  return from;
}

} // namespace

bool isCudaKeyword(StringRef word) {
  return !attributeOf(word).empty() || isOneOf(word, {"__forceinline__", "__noinline__"});
}

bool takesArguments(StringRef keyword) {
  return isOneOf(keyword, {"__launch_bounds__", "__cluster_dims__", "__maxnreg__"});
}

Edits restoreKeywords(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__attribute__" || tokens[at + 2] != "(")
      continue;
    const int name = at + 3;
    const int close = tokens.partner(at + 2);
    const std::string keyword = formatted("__{}__", tokens[name]);
    if (tokens[name] == "always_inline" && tokens[at - 1] == "__inline__" && close == name + 1) {
      edits.push_back({tokens.span(at - 1, close + 1), "__forceinline__"});
    } else if (isKeywordAttribute(tokens[name]) && close == name + 1 && !takesArguments(keyword)) {
      edits.push_back({tokens.span(at, close + 1), keyword});
    } else if (takesArguments(keyword) && tokens.after(name + 1) == close) {
      edits.push_back(
          {tokens.span(at, close + 1), keyword + tokens.textOf(tokens.span(name + 1, close - 1)).str()});
    } else {
      continue;
    }
    edits.back().text += ' ';
    at = close + 1;
  }
  return edits;
}

std::string expandKeywords(StringRef text) {
  std::string expanded;
  std::size_t copied = 0;
  for (const StringRef word : wordsIn(text)) {
    const std::size_t begin = word.data() - text.data();
    if (begin < copied || !isCudaKeyword(word) || word == "__noinline__")
      continue;
    const std::size_t end = takesArguments(word) ? closingParenthesis(text, begin) : begin + word.size();
    expanded += text.slice(copied, begin);
    expanded +=
        word == "__forceinline__"
            ? "__inline__ __attribute__((always_inline))"
            : ("__attribute__((" + attributeOf(word) + text.slice(begin + word.size(), end) + "))").str();
    copied = end;
  }
  return expanded += text.drop_front(copied);
}

} // namespace cushrink
