#include "cushrink/language/ptx/flow.h"

#include "cushrink/language/ptx/ptx.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/StringSet.h>

namespace cushrink::ptx {
namespace {

/// No register can have these names.
constexpr StringRef carryFlag = ";", reachedMark = ".reached";

bool takesCarry(StringRef opcode) { return startsWithAny(opcode, {"addc.", "subc.", "madc."}); }

bool isResult(const Statement &statement, TokenRange name) {
  return statement.writes && name.last <= statement.operands.front().last &&
         name.first >= statement.operands.front().first;
}

/// Whether the instruction adds to what its results hold.
bool accumulates(const Tokens &tokens, const Statement &statement) {
  const std::optional<TokenRange> scale = scaleOf(tokens, statement);
  return scale && tokens[scale->first] != "0";
}

/// Carries, from one function's start, the set of the registers that may be unset.
class Walker {
public:
  Walker(const Tokens &tokens, llvm::ArrayRef<Statement> body, bool trustsGuards)
      : tokens_(tokens), body_(body), trustsGuards_(trustsGuards), atLabel_(body.size()) {
    numbers_ = {{carryFlag, 0}, {reachedMark, 1}};
    for (const auto [index, statement] : llvm::enumerate(body)) {
      for (const TokenRange name : statement.registers)
        numbers_.try_emplace(spellingOf(tokens, name), numbers_.size());
      if (statement.kind == StatementKind::Label)
        labels_[tokens[statement.range.first]].push_back(index);
    }
  }

  void addTo(Flow &flow) {
    Flow found;
    while (walk(found = {})) {
    }
    llvm::append_range(flow.unsetReads, found.unsetReads);
    llvm::append_range(flow.unreachable, found.unreachable);
  }

private:
  /// True if a label that has been passed has learnt more.
  bool walk(Flow &flow) {
    llvm::BitVector unset(numbers_.size(), true);
    llvm::BitVector reported(numbers_.size());
    bool again = false;
    for (const auto [index, statement] : llvm::enumerate(body_)) {
      unset |= atLabel_[index];
      const StringRef opcode = opcodeOf(tokens_, statement);
      if (statement.kind == StatementKind::Declaration && tokens_[statement.range.first + 1] == "reg")
        declare(statement.range, unset, reported);
      if (opcode.empty())
        continue;
      if (!unset[numbers_.at(reachedMark)])
        flow.unreachable.push_back(statement.range);
      for (const TokenRange name : readsOf(tokens_, statement)) {
        if (const unsigned number = numberOf(name); unset[number] && !reported[number]) {
          reported.set(number);
          flow.unsetReads.push_back(name);
        }
      }
      const bool always = statement.guard.size() == 0;
      for (const TokenRange name :
           always || trustsGuards_ ? writesOf(tokens_, statement) : std::vector<TokenRange>())
        unset.reset(numberOf(name));
      for (const std::size_t target : targetsOf(index, opcode)) {
        again = again || (target < index && unset.test(atLabel_[target]));
        atLabel_[target] |= unset;
      }
      if (always && isOneOf(opcode.split('.').first, {"bra", "brx", "ret", "exit", "trap"}))
        unset.reset();
    }
    return again;
  }

  unsigned numberOf(TokenRange name) const { return numbers_.lookup(spellingOf(tokens_, name)); }

  /// Each piece of inline assembly declares its registers anew.
  void declare(TokenRange declaration, llvm::BitVector &unset, llvm::BitVector &reported) const {
    for (int at = declaration.first; at < declaration.last && unset[numbers_.at(reachedMark)]; ++at) {
      const StringRef name = spellingOf(tokens_, {at, at});
      unsigned count = 0;
      if (tokens_[at + 1] == "<")
        tokens_[at + 2].getAsInteger(10, count);
      for (unsigned number = 0; number < std::max(count, 1U); ++number)
        if (const auto found = numbers_.find(count == 0 ? name.str() : name.str() + std::to_string(number));
            found != numbers_.end()) {
          unset.set(found->second);
          reported.reset(found->second);
        }
    }
  }

  std::vector<std::size_t> targetsOf(std::size_t index, StringRef opcode) const {
    std::vector<std::size_t> targets;
    if (opcode.starts_with("brx"))
      for (const auto &label : labels_)
        llvm::append_range(targets, label.second);
    if (!opcode.starts_with("bra") || body_[index].operands.empty())
      return targets;
    // Inline assembly uses a label again in each of its scopes.
    targets = labels_.lookup(tokens_[body_[index].operands.front().first]);
    const auto distance = [&](std::size_t label) { return std::max(label, index) - std::min(label, index); };
    return targets.empty() ? targets : std::vector{std::ranges::min(targets, {}, distance)};
  }

  const Tokens &tokens_;
  llvm::ArrayRef<Statement> body_;
  bool trustsGuards_;
  llvm::StringMap<unsigned> numbers_;
  llvm::StringMap<std::vector<std::size_t>> labels_;
  std::vector<llvm::BitVector> atLabel_;
};

} // namespace

std::vector<TokenRange> resultsOf(const Statement &statement) {
  return statement.writes ? registersIn(statement, statement.operands.front()) : std::vector<TokenRange>();
}

std::vector<TokenRange> writesOf(const Tokens &tokens, const Statement &statement) {
  std::vector<TokenRange> names = resultsOf(statement);
  if (hasModifier(opcodeOf(tokens, statement), "cc"))
    names.push_back({statement.range.last, statement.range.last});
  return names;
}

std::vector<TokenRange> readsOf(const Tokens &tokens, const Statement &statement) {
  std::vector<TokenRange> names = statement.registers;
  if (!accumulates(tokens, statement))
    std::erase_if(names, [&](TokenRange name) { return isResult(statement, name); });
  if (takesCarry(opcodeOf(tokens, statement)))
    names.push_back({statement.range.last, statement.range.last});
  return names;
}

bool isCarry(const Tokens &tokens, TokenRange name) { return tokens[name.last] == carryFlag; }

bool isPure(const Tokens &tokens, const Statement &statement) {
  return !resultsOf(statement).empty() &&
         !startsWithAny(opcodeOf(tokens, statement), {"atom", "mbarrier", "wgmma", "tcgen05", "alloca"});
}

std::optional<TokenRange> scaleOf(const Tokens &tokens, const Statement &statement) {
  const StringRef opcode = opcodeOf(tokens, statement);
  const std::size_t index = hasModifier(opcode, "sp") ? 5 : 3;
  return opcode.starts_with("wgmma.mma") && index < statement.operands.size()
             ? std::optional(statement.operands[index])
             : std::nullopt;
}

Flow flowOf(const Tokens &tokens, const std::vector<Statement> &statements, bool trustsGuards) {
  Flow flow;
  for (const llvm::ArrayRef body : bodiesIn(statements))
    Walker(tokens, body, trustsGuards).addTo(flow);
  return flow;
}

std::vector<TokenRange> overwrittenIn(const Tokens &tokens, const std::vector<Statement> &statements) {
  std::vector<TokenRange> overwritten;
  // Going backwards: the registers that are set before anything reads them.
  llvm::StringSet<> dead;
  for (const Statement &statement : llvm::reverse(statements)) {
    const StringRef opcode = opcodeOf(tokens, statement);
    const std::vector<TokenRange> results = resultsOf(statement);
    if (opcode.empty() || startsWithAny(opcode, {"br", "ret"}))
      dead.clear();
    if (isPure(tokens, statement) && !hasModifier(opcode, "cc") &&
        llvm::all_of(results, [&](TokenRange name) { return dead.contains(spellingOf(tokens, name)); }))
      overwritten.push_back(statement.range);
    for (const TokenRange name : statement.guard.size() == 0 ? results : std::vector<TokenRange>())
      dead.insert(spellingOf(tokens, name));
    for (const TokenRange name : readsOf(tokens, statement))
      dead.erase(spellingOf(tokens, name));
  }
  return overwritten;
}

std::size_t countUnsetReads(const std::string &text) {
  const Tokens tokens(text, ptxLexer);
  return flowOf(tokens, parse(tokens)).unsetReads.size();
}

DependencyGraph dependenciesOf(const Tokens &tokens, const std::vector<Statement> &statements) {
  using enum DependencyGraph::PartKind;
  DependencyGraph graph;
  const auto instructions = llvm::make_filter_range(
      statements, [](const Statement &each) { return each.kind == StatementKind::Instruction; });
  for (const Statement &instruction : instructions)
    graph.parts.push_back({tokens.span(instruction.range), noNode,
                           isPure(tokens, instruction) || scaleOf(tokens, instruction) ? Inert : Kernel});
  const auto nodeOf = [&](StringRef name) {
    return graph.demands.try_emplace(name, graph.parts.size() + graph.demands.size()).first->second;
  };
  Node part = 0;
  Node lastCarry = noNode;
  for (const Statement &instruction : instructions) {
    const StringRef opcode = opcodeOf(tokens, instruction);
    for (const TokenRange name : instruction.registers) {
      if (isResult(instruction, name))
        graph.edges.push_back({nodeOf(spellingOf(tokens, name)), part, noOffset});
      if (!isResult(instruction, name) || accumulates(tokens, instruction))
        graph.edges.push_back({part, nodeOf(spellingOf(tokens, name)), tokens.span(name.last).begin});
    }
    if (takesCarry(opcode) && lastCarry != noNode)
      graph.edges.push_back({part, lastCarry, graph.parts[part].span.begin});
    lastCarry = hasModifier(opcode, "cc") ? part : lastCarry;
    ++part;
  }
  graph.thresholds.assign(graph.parts.size() + graph.demands.size(), 1);
  return graph;
}

} // namespace cushrink::ptx
