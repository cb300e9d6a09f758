#include "cushrink/language/ptx/hazards.h"

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"

namespace cushrink::ptx {
namespace {

/// The names of the local and shared variables and of the parameters, and of the registers that they reach.
class OwnAddresses {
public:
  OwnAddresses(const Tokens &tokens, const std::vector<Statement> &statements) : tokens_(tokens) {
    for (const Variable &variable : variablesIn(tokens, statements))
      if (isOneOf(variable.space, {"local", "shared"}))
        names_.insert(variable.name);
    for (std::size_t known = SIZE_MAX; std::exchange(known, names_.size()) != names_.size();)
      for (const Statement &statement : statements) {
        const bool isHandedOver = opcodeOf(tokens, statement).starts_with("ld.param") &&
                                  !isEntry(tokens, statements[statement.function]);
        if (statement.writes &&
            (isHandedOver || llvm::any_of(llvm::drop_begin(statement.operands),
                                          [&](TokenRange operand) { return areIn(operand); })))
          for (const TokenRange result : resultsOf(statement))
            names_.insert(spellingOf(tokens, result));
      }
  }

  bool areIn(TokenRange operand) const {
    for (int at = operand.first; at <= operand.last; ++at)
      if (names_.contains(spellingOf(tokens_, {at, at})))
        return true;
    return false;
  }

private:
  const Tokens &tokens_;
  std::set<StringRef> names_;
};

/// Gathers the hazards of one text.
struct Notes {
  const Tokens &tokens;
  std::set<std::string> hazards;

  void addIf(bool holds, StringRef lack, TokenRange culprit) {
    if (holds)
      hazards.insert(formatted("no {}: {}", lack, tokens.textOf(tokens.span(culprit))));
  }
};

void noteConstantAddresses(const std::vector<Statement> &statements, Notes &notes) {
  const Tokens &tokens = notes.tokens;
  const OwnAddresses addresses(tokens, statements);
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(tokens, statement);
    for (const auto [index, operand] : llvm::enumerate(statement.operands)) {
      const bool isDescriptor =
          opcode.starts_with("wgmma.mma") && (index == 1 || index == 2) && tokens[operand.first] != "{";
      const bool isAddress = tokens[operand.first] == "[" && !hasModifier(opcode, "global") &&
                             (hasModifier(opcode, "local") || hasModifier(opcode, "shared"));
      notes.addIf((isDescriptor || isAddress) && !addresses.areIn(operand), "variable", operand);
    }
  }
}

/// One kind of asynchronous work, from its start through its commit to its wait.
struct Asynchronous {
  StringRef start, commit, wait;
  bool isOpen = false, isCommitted = false;

  bool isUnderWay() const { return isOpen || isCommitted; }
  void follow(StringRef opcode) {
    if (opcode.starts_with(commit) || opcode.starts_with("cp.async.wait_all"))
      isCommitted = std::exchange(isOpen, false) || isCommitted;
    if (opcode.starts_with(wait))
      isCommitted = false;
    isOpen = isOpen || (opcode.starts_with(start) && !opcode.starts_with(commit));
  }
};

constexpr Asynchronous noProducts{"wgmma.mma", "wgmma.commit_group", "wgmma.wait_group"};

/// The registers of a product's sum and of its first factor need a fence after they are set, and those of
/// the sum a wait before they are used.
void noteProductsRegisters(const std::vector<Statement> &statements, Notes &notes) {
  const Tokens &tokens = notes.tokens;
  Asynchronous products = noProducts;
  std::set<StringRef> accumulators;
  bool isFenced = false;
  std::set<StringRef> setSinceFence;
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(tokens, statement);
    products.follow(opcode);
    if (opcode.starts_with(products.start)) {
      notes.addIf(!isFenced, "wgmma.fence", statement.operands.front());
      for (const TokenRange operand : statement.operands)
        for (const TokenRange name : registersIn(statement, operand))
          notes.addIf(tokens[operand.first] == "{" && setSinceFence.contains(spellingOf(tokens, name)),
                      "wgmma.fence", name);
      for (const TokenRange result : registersIn(statement, statement.operands.front()))
        accumulators.insert(spellingOf(tokens, result));
      continue;
    }
    for (const TokenRange name : statement.registers)
      notes.addIf(products.isUnderWay() && accumulators.contains(spellingOf(tokens, name)), "wait", name);
    for (const TokenRange result : resultsOf(statement))
      setSinceFence.insert(spellingOf(tokens, result));
    if (opcode.starts_with("wgmma.fence"))
      setSinceFence.clear();
    isFenced = opcode.starts_with("wgmma.fence") || (isFenced && !opcode.starts_with(products.wait));
  }
  if (products.isUnderWay())
    notes.hazards.emplace("no wait at the end");
}

/// Between a store to shared memory and what reads it, and between a read and the next store.
void noteUnorderedSharing(const std::vector<Statement> &statements, Notes &notes) {
  Asynchronous products = noProducts;
  Asynchronous copies{"cp.async.c", "cp.async.commit_group", "cp.async.wait"};
  bool hasLoaded = false;
  bool hasStored = false;
  // A product reads through another proxy.
  bool lacksProxyFence = false;
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(notes.tokens, statement);
    products.follow(opcode);
    copies.follow(opcode);
    const bool multiplies = opcode.starts_with(products.start);
    const bool loads = multiplies || (hasModifier(opcode, "shared") && opcode.starts_with("ld"));
    const bool stores = hasModifier(opcode, "shared") && opcode.starts_with("st");
    if (loads || stores) {
      const TokenRange first = statement.operands.front();
      notes.addIf(loads ? hasStored : hasLoaded, "barrier", first);
      notes.addIf(loads ? copies.isUnderWay() : products.isUnderWay(), "wait", first);
      notes.addIf(multiplies && lacksProxyFence, "proxy fence", first);
    }
    hasLoaded = loads || (hasLoaded && !opcode.starts_with("bar"));
    hasStored = stores || (hasStored && !opcode.starts_with("bar"));
    lacksProxyFence = stores || (lacksProxyFence && !opcode.starts_with("fence.proxy.async"));
  }
}

} // namespace

std::set<std::string> hazardsIn(const std::string &text) {
  const Tokens tokens(text, ptxLexer);
  const std::vector<Statement> statements = parse(tokens);
  Notes notes{tokens};
  noteConstantAddresses(statements, notes);
  noteProductsRegisters(statements, notes);
  noteUnorderedSharing(statements, notes);
  return std::move(notes.hazards);
}

} // namespace cushrink::ptx
