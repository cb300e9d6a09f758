#include "cushrink/language/ptx/declarations.h"

#include "cushrink/failure/failure.h"
#include "cushrink/language/cuda/prelude.h"

namespace cushrink::ptx {

unsigned bitsOf(StringRef type) {
  unsigned bits = 0;
  if (type == "pred")
    return 1;
  const unsigned lanes = type.consume_back("x2") ? 2 : 1;
  const bool isType =
      type.consume_front("bf") ||
      (!type.empty() && StringRef("busf").contains(type.front()) && type.consume_front(type.take_front()));
  return isType && !type.getAsInteger(10, bits) ? bits * lanes : 0;
}

unsigned bytesMovedBy(StringRef opcode) {
  unsigned lanes = 1;
  unsigned bits = CHAR_BIT;
  for (StringRef modifier : llvm::split(opcode, '.')) {
    bits = std::max(bits, bitsOf(modifier));
    if (unsigned count = 0; modifier.consume_front("v") && !modifier.getAsInteger(10, count))
      lanes = count;
  }
  return lanes * bits / CHAR_BIT;
}

std::vector<Variable> variablesIn(const Tokens &tokens, const std::vector<Statement> &statements) {
  std::vector<Variable> variables;
  for (const Statement &statement : statements) {
    if (statement.kind != StatementKind::Declaration || !nameOf(tokens, statement).empty())
      continue;
    Variable variable{.declaration = &statement};
    std::size_t lanes = 1;
    for (int at = statement.range.first; at < statement.range.last && tokens[at] != "=";
         at = tokens.after(at)) {
      const StringRef word = tokens[at];
      if (std::size_t length = 0; word == "[")
        variable.bytes *= tokens[at + 1].getAsInteger(0, length) ? 0 : length;
      else if (tokens[at - 1] != "." && tokens.is(at, TokenKind::Word))
        variable.name = word;
      else if (isOneOf(word, {"global", "const", "shared", "local"}))
        variable.space = word;
      else if (word == "align")
        tokens[at + 1].getAsInteger(0, variable.alignment);
      else if (isOneOf(word, {"v2", "v4"}))
        lanes = word.back() - '0';
      else if (bitsOf(word) > 1)
        variable.bytes = lanes * bitsOf(word) / CHAR_BIT;
    }
    if (!variable.space.empty() && !variable.name.empty())
      variables.push_back(variable);
  }
  return variables;
}

Registers::Registers(const Tokens &tokens, const std::vector<Statement> &statements) : tokens_(tokens) {
  for (const Statement &statement : statements) {
    const auto [first, last] = statement.range;
    if (statement.kind != StatementKind::Declaration || tokens[first + 1] != "reg")
      continue;
    for (int at = first + 4; at < last; ++at)
      if (tokens.is(at, TokenKind::Word) && tokens[at - 1] != ".")
        declared_[spellingOf(tokens, {at, at}).str() + (tokens[at + 1] == "<" ? "<" : "")].push_back(
            {bitsOf(tokens[first + 3]), tokens.span(last).end});
  }
}

Registers::Declared Registers::at(int token) const {
  Declared nearest;
  const StringRef name = spellingOf(tokens_, {token, token});
  for (const std::string &key : {name.str(), name.rtrim("0123456789").str() + "<"}) {
    const auto found = declared_.find(key);
    if (found == declared_.end())
      continue;
    const auto next = llvm::partition_point(
        found->second, [&](const Declared &each) { return each.end <= tokens_.span(token).begin; });
    if (next != found->second.begin() && next[-1].end > nearest.end)
      nearest = next[-1];
  }
  return nearest;
}

} // namespace cushrink::ptx
