#include "cushrink/language/ptx/statements.h"

#include "cushrink/language/ptx/ptx.h"
#include "cushrink/system/regex.h"

#include <set>

namespace cushrink::ptx {

bool isSpecialRegister(StringRef name) {
  static const Regex special(
      R"(^(?:n?(?:tid|ctaid|warpid|smid|clusterid)|laneid|gridid|is_explicit_cluster|cluster_n?cta(?:id|rank)|lanemask_\w+|clock(?:64|_hi)?|pm\d(?:_64)?|envreg\d+|globaltimer\w*|reserved_smem_\w+|(?:total|aggr|dynamic)_smem_size|current_graph_exec)$)");
  // None is as short as the stem of an ordinary one.
  constexpr std::size_t longestStem = 2;
  return (name.rtrim("0123456789").size() > longestStem || name.starts_with("pm")) && special.isIn(name);
}

namespace {

class Parser {
public:
  explicit Parser(const Tokens &tokens) : tokens_(tokens) {}

  void addBlock(int at, int end, int function) {
    while (at < end) {
      const std::size_t index = statements.size();
      statements.push_back(statementAt(at, end));
      statements[index].function = function;
      noteRegisters(statements[index]);
      const TokenRange range = statements[index].range;
      if (statements[index].kind == StatementKind::Scope ||
          (statements[index].kind == StatementKind::Function && tokens_[at + 1] != "section"))
        addBlock(tokens_.partner(range.last) + 1, range.last,
                 function >= 0 ? function : static_cast<int>(index));
      at = range.last + 1;
    }
  }

  std::vector<Statement> statements;

private:
  void noteRegisters(Statement &statement) {
    const TokenRange range = statement.range;
    const bool declares = statement.kind == StatementKind::Declaration && tokens_[range.first + 1] == "reg";
    const auto isPlain = [&](StringRef name) { return plainRegisters_.contains({statement.function, name}); };
    for (int at = range.first; at < range.last && (declares || statement.kind == StatementKind::Instruction);
         ++at) {
      const StringRef name = tokens_[at];
      if (!tokens_.is(at, TokenKind::Word) || tokens_[at - 1] == ".")
        continue;
      if (tokens_[at - 1] == "%") {
        if (!declares && !isSpecialRegister(name))
          statement.registers.push_back({at - 1, at});
      } else if (declares) {
        plainRegisters_.emplace(statement.function, name);
      } else if (at != statement.guard.last + 1 && (isPlain(name) || isPlain(name.rtrim("0123456789")))) {
        statement.registers.push_back({at, at});
      }
    }
  }

  int endOfLine(int at, int end) const {
    while (at + 1 < end && !tokens_.textOf({tokens_.span(at).end, tokens_.span(at + 1).begin}).contains('\n'))
      ++at;
    return at;
  }

  Statement statementAt(int at, int end) const {
    const StringRef directive = tokens_[at] == "." ? tokens_[at + 1] : "";
    if (isOneOf(directive, {"version", "target", "address_size"}))
      return {StatementKind::Heading, {at, endOfLine(at, end)}};
    if (isOneOf(directive, {"loc", "file"}) || tokens_.is(at, TokenKind::Directive))
      return {StatementKind::Line, {at, endOfLine(at, end)}};
    if (tokens_[at] == "{" && tokens_.opens(at))
      return {StatementKind::Scope, {at, tokens_.partner(at)}};
    if (tokens_.is(at, TokenKind::Word) && tokens_[at + 1] == ":")
      // Before one of these, a label is the name of a list.
      return isOneOf(tokens_[at + 3], {"branchtargets", "calltargets", "callprototype"})
                 ? Statement{StatementKind::Declaration, {at, statementAt(at + 2, end).range.last}}
                 : Statement{StatementKind::Label, {at, at + 1}};
    int last = at;
    for (; last + 1 < end && tokens_[last] != ";"; last = std::min(tokens_.after(last), end - 1))
      if (!directive.empty() && tokens_[last] == "{" && tokens_[last - 1] != "=" && tokens_.opens(last))
        return {StatementKind::Function, {at, tokens_.partner(last)}};
    return directive.empty() ? instruction({at, last}) : Statement{StatementKind::Declaration, {at, last}};
  }

  /// The first token after the blank that ends the word starting at `at`.
  int nextWord(int at, int last) const {
    while (at < last && tokens_.span(at).end == tokens_.span(at + 1).begin)
      ++at;
    return std::min(at + 1, last);
  }

  Statement instruction(TokenRange range) const {
    Statement statement{StatementKind::Instruction, range};
    const int opcode = tokens_[range.first] == "@" ? nextWord(range.first, range.last) : range.first;
    statement.guard = {range.first, opcode - 1};
    statement.operands = tokens_.items(nextWord(opcode, range.last) - 1, range.last);
    statement.writes = !statement.operands.empty() && tokens_[statement.operands.front().first] != "[" &&
                       !isOneOf(tokens_[opcode], {"bra", "brx", "call", "bar", "barrier", "nanosleep"});
    return statement;
  }

  const Tokens &tokens_;
  /// Those declared without a `%`, as in most inline assembly, each with its function.
  std::set<std::pair<int, StringRef>> plainRegisters_;
};

} // namespace

std::vector<Statement> parse(const Tokens &tokens) {
  Parser parser(tokens);
  parser.addBlock(0, tokens.size(), -1);
  return parser.statements;
}

std::vector<llvm::ArrayRef<Statement>> bodiesIn(llvm::ArrayRef<Statement> statements) {
  std::vector<llvm::ArrayRef<Statement>> bodies;
  while (!statements.empty()) {
    const auto body =
        statements.drop_front().take_while([](const Statement &each) { return each.function >= 0; });
    if (!body.empty())
      bodies.push_back(body);
    statements = statements.drop_front(body.size() + 1);
  }
  return bodies;
}

StringRef opcodeOf(const Tokens &tokens, const Statement &statement) {
  if (statement.kind != StatementKind::Instruction)
    return "";
  const int end = statement.operands.empty() ? statement.range.last : statement.operands.front().first;
  return tokens.textOf({tokens.span(statement.guard.last + 1).begin, tokens.span(end).begin}).trim();
}

StringRef spellingOf(const Tokens &tokens, TokenRange range) {
  return tokens.textOf(tokens.span(range.last - (tokens[range.last - 1] == "%" ? 1 : 0), range.last));
}

StringRef offsetIn(const Tokens &tokens, TokenRange address, TokenRange base) {
  const StringRef offset =
      tokens.textOf({tokens.span(base.last).end, tokens.span(address.last).begin}).trim();
  return offset.empty() ? "0" : offset.ltrim("+ ");
}

bool hasModifier(StringRef opcode, StringRef modifier) {
  return llvm::any_of(llvm::split(opcode, '.'),
                      [&](StringRef part) { return part.split(':').first == modifier; });
}

std::string guardOf(const Tokens &tokens, const Statement &statement) {
  return statement.guard.size() > 0 ? tokens.textOf(tokens.span(statement.guard)).str() + " " : "";
}

StringRef nameOf(const Tokens &tokens, const Statement &function) {
  for (int at = function.range.first; at < function.range.last; at = tokens.after(at))
    if (tokens[at - 1] == "." && isOneOf(tokens[at], {"entry", "func"})) {
      for (++at; at < function.range.last; at = tokens.after(at))
        if (tokens.is(at, TokenKind::Word) && tokens[at - 1] != ".")
          return tokens[at];
    }
  return "";
}

bool isEntry(const Tokens &tokens, const Statement &statement) {
  return statement.kind == StatementKind::Function &&
         (tokens[statement.range.first + 1] == "entry" || tokens[statement.range.first + 3] == "entry");
}

Offset afterHeading(const Tokens &tokens, const std::vector<Statement> &statements) {
  const auto first =
      llvm::find_if(statements, [](const Statement &each) { return each.kind != StatementKind::Heading; });
  return first == statements.end() ? tokens.text().size() : tokens.span(first->range.first).begin;
}

std::vector<TokenRange> registersIn(const Statement &statement, TokenRange range) {
  std::vector<TokenRange> found;
  llvm::copy_if(statement.registers, std::back_inserter(found),
                [&](TokenRange name) { return name.first >= range.first && name.last <= range.last; });
  return found;
}

bool isSymbol(const Tokens &tokens, int at) {
  const bool startsInstruction = isOneOf(tokens[at - 1], {";", "{", "}", ":"}) || tokens[at - 2] == "%";
  const bool isOpcode =
      tokens[at + 1].starts_with(".")
          ? tokens.span(at).end == tokens.span(at + 1).begin
          : startsInstruction && isOneOf(tokens[at], {"ret", "exit", "bra", "call", "trap", "brkpt"});
  return tokens.is(at, TokenKind::Word) && !isOneOf(tokens[at - 1], {".", "%", "::", "target"}) &&
         !isOpcode && tokens[at] != "_";
}

unsigned countUninitialised(const Tokens &tokens) {
  std::set<std::pair<int, StringRef>> read;
  std::set<std::pair<int, StringRef>> written;
  for (const Statement &statement : parse(tokens)) {
    for (const TokenRange name : statement.registers) {
      const bool isResult = statement.writes && name.first >= statement.operands[0].first &&
                            name.last <= statement.operands[0].last;
      (isResult ? written : read).emplace(statement.function, spellingOf(tokens, name));
    }
  }
  return llvm::count_if(read, [&](const auto &name) { return !written.contains(name); });
}

std::string layOut(const std::string &text) {
  const Tokens tokens(text, ptxLexer);
  std::set<int> startsLine;
  std::set<int> outdented;
  for (const Statement &statement : parse(tokens)) {
    startsLine.insert(statement.range.first);
    if (statement.function < 0 || statement.kind == StatementKind::Label)
      outdented.insert(statement.range.first);
    if (statement.kind == StatementKind::Function) {
      startsLine.insert(statement.range.last);
      outdented.insert(statement.range.last);
    }
  }
  std::string result;
  for (int at = 0; at <= tokens.size(); ++at) {
    const StringRef gap = tokens.textOf({tokens.span(at - 1).end, tokens.span(at).begin});
    if (!gap.trim().empty())
      result += (" " + gap.trim() + "\n").str();
    if ((startsLine.contains(at) || at == tokens.size()) && !result.empty() && result.back() != '\n')
      result += '\n';
    if (startsLine.contains(at))
      result += outdented.contains(at) ? "" : "  ";
    else if (!gap.empty() && at < tokens.size() && tokens[at - 1] != "(" && tokens[at] != ")")
      result += ' ';
    result += tokens[at];
  }
  return result;
}

} // namespace cushrink::ptx
