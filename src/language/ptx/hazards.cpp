#include "cushrink/language/ptx/hazards.h"

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"

#include <set>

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

std::size_t countConstantAddresses(const Tokens &tokens, const std::vector<Statement> &statements) {
  const OwnAddresses addresses(tokens, statements);
  std::size_t count = 0;
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(tokens, statement);
    for (const auto [index, operand] : llvm::enumerate(statement.operands)) {
      const bool isDescriptor =
          opcode.starts_with("wgmma.mma") && (index == 1 || index == 2) && tokens[operand.first] != "{";
      const bool isAddress = tokens[operand.first] == "[" && !hasModifier(opcode, "global") &&
                             (hasModifier(opcode, "local") || hasModifier(opcode, "shared"));
      count += (isDescriptor || isAddress) && !addresses.areIn(operand) ? 1 : 0;
    }
  }
  return count;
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

std::size_t countUnsynchronised(const Tokens &tokens, const std::vector<Statement> &statements) {
  Asynchronous products{"wgmma.mma", "wgmma.commit_group", "wgmma.wait_group"};
  Asynchronous copies{"cp.async.c", "cp.async.commit_group", "cp.async.wait"};
  std::set<StringRef> accumulators;
  bool isFenced = false;
  // Of stores to shared memory, which a product reads through another proxy, and for other warps.
  bool lacksProxyFence = false;
  bool lacksBarrier = false;
  std::size_t count = 0;
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(tokens, statement);
    products.follow(opcode);
    copies.follow(opcode);
    const bool isShared = hasModifier(opcode, "shared");
    if (opcode.starts_with(products.start)) {
      count += llvm::count(std::array{!isFenced, lacksProxyFence, lacksBarrier, copies.isUnderWay()}, true);
      for (const TokenRange result : registersIn(statement, statement.operands.front()))
        accumulators.insert(spellingOf(tokens, result));
    } else if (products.isUnderWay()) {
      count += llvm::any_of(statement.registers,
                            [&](TokenRange name) { return accumulators.contains(spellingOf(tokens, name)); });
    }
    count += isShared && opcode.starts_with("ld") && copies.isUnderWay() ? 1 : 0;
    const bool stores = isShared && opcode.starts_with("st");
    isFenced = opcode.starts_with("wgmma.fence") || (isFenced && !opcode.starts_with(products.wait));
    lacksProxyFence = stores || (lacksProxyFence && !opcode.starts_with("fence.proxy.async"));
    lacksBarrier = stores || (lacksBarrier && !opcode.starts_with("bar"));
  }
  return count + (products.isUnderWay() ? 1 : 0);
}

/// Loads of shared memory with no barrier since a store to it, and stores with none since a load.
std::size_t countUnordered(const Tokens &tokens, const std::vector<Statement> &statements) {
  bool hasLoaded = false;
  bool hasStored = false;
  std::size_t count = 0;
  for (const Statement &statement : statements) {
    const StringRef opcode = opcodeOf(tokens, statement);
    const bool loads = hasModifier(opcode, "shared") && opcode.starts_with("ld");
    const bool stores = hasModifier(opcode, "shared") && opcode.starts_with("st");
    count += (loads && hasStored) || (stores && hasLoaded) ? 1 : 0;
    hasLoaded = loads || (hasLoaded && !opcode.starts_with("bar"));
    hasStored = stores || (hasStored && !opcode.starts_with("bar"));
  }
  return count;
}

} // namespace

std::size_t countHazards(const std::string &text) {
  const Tokens tokens(text, ptxLexer);
  const std::vector<Statement> statements = parse(tokens);
  return countConstantAddresses(tokens, statements) + countUnsynchronised(tokens, statements) +
         countUnordered(tokens, statements);
}

} // namespace cushrink::ptx
