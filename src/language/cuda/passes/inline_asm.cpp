// Before:  asm("add.s32 %0, %1, 1; neg.s32 %0, %0;" : "=r"(a) : "r"(b) : "memory");
// After:   a = b;      or without one instruction, without the clobbers, or with a constant written in

#include "cushrink/language/cuda/token_passes.h"
#include "cushrink/system/regex.h"

namespace cushrink::passes {
namespace {

void addInstructions(const Tokens &tokens, int string, Candidates &candidates) {
  const StringRef literal = tokens[string];
  for (std::size_t begin = 1, end = literal.find(';'); end != StringRef::npos;
       begin = end + 1, end = literal.find(';', begin)) {
    begin = std::max(begin, literal.take_front(end).find_last_of("{}") == begin ? begin + 1 : begin);
    candidates.push_back(
        {{{tokens.span(string), (literal.take_front(begin) + literal.drop_front(end + 1)).str()}}});
  }
}

/// The template once the operand of this number has gone; empty if it uses that one.
std::string withoutOperand(StringRef text, unsigned gone) {
  std::string result;
  for (std::size_t at = text.find('%'); at != StringRef::npos; at = text.find('%')) {
    result += text.take_front(at + 1);
    text = text.drop_front(at + 1);
    if (unsigned number = 0; text.consume_front("%")) {
      result += '%';
    } else if (!text.consumeInteger(10, number)) {
      if (number == gone)
        return "";
      result += std::to_string(number > gone ? number - 1 : number);
    }
  }
  return result + text.str();
}

/// Drops the strings that hold no code, and each input that nothing uses.
void addTidying(const Tokens &tokens, int open, const std::vector<int> &operands, Candidates &candidates) {
  static const Regex blank(R"re("(?:\\[nt]| )*"\s*|"(?:[^"\\]|\\.)*"\s*(*SKIP)(*FAIL))re");
  int last = open + 1;
  while (tokens.is(last + 1, TokenKind::String))
    ++last;
  const Span span = tokens.span(open + 1, last);
  const StringRef text = tokens.textOf(span);
  if (const std::string tidy = blank.replaceAll(text, ""); tidy != text && !tidy.empty())
    candidates.push_back({{{span, tidy}}});
  for (const auto [number, operand] : llvm::enumerate(operands)) {
    const int end = tokens.partner(operand);
    const Span item = tokens.span(operand - (tokens[operand - 2] == "," ? 2 : 1),
                                  end + (tokens[operand - 2] != "," && tokens[end + 1] == "," ? 1 : 0));
    if (const std::string rest = withoutOperand(text, number); !rest.empty())
      candidates.push_back({{{span, rest}, erase(item)}});
  }
}

} // namespace

Candidates simplifyAsm(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at) {
    const int open = tokens[at + 1] == "(" ? at + 1 : at + 2;
    if (!isOneOf(tokens[at], {"asm", "__asm__", "__asm"}) || !tokens.opens(open))
      continue;
    const int close = tokens.partner(open);
    std::vector<int> operands;
    for (int inner = open + 1; inner < close; inner = tokens.after(inner)) {
      if (tokens.is(inner, TokenKind::String) && tokens[inner + 1] == "(")
        operands.push_back(inner + 1);
      else if (tokens.is(inner, TokenKind::String))
        addInstructions(tokens, inner, candidates);
      else if (isOneOf(tokens[inner], {":", "::"}))
        candidates.push_back({{erase(tokens.span(inner, close - 1))}});
    }
    addTidying(tokens, open, operands, candidates);
    const auto valueOf = [&](int operand) {
      return tokens.textOf(tokens.span(operand + 1, tokens.partner(operand) - 1));
    };
    for (std::size_t input = 1; input < operands.size(); ++input)
      candidates.push_back(
          {{{tokens.span(at, close), formatted("{} = {}", valueOf(operands[0]), valueOf(operands[input]))}}});
    if (!operands.empty() && tokens[operands.back() - 1] == "\"n\"") {
      const std::string written =
          replaceAll(tokens[open + 1], formatted("%{}", operands.size() - 1), valueOf(operands.back()));
      candidates.push_back({{tokens.eraseItem({operands.back() - 1, tokens.partner(operands.back())}),
                             {tokens.span(open + 1), written}}});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
