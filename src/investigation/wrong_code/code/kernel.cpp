#include "cushrink/investigation/wrong_code/code/kernel.h"

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/system/regex.h"

#include <map>
#include <set>

namespace cushrink {
namespace {

using ptx::Statement;
using ptx::StatementKind;

/// The statements at the top of a module, by what they declare.
std::multimap<StringRef, const Statement *> symbolsOf(const Tokens &tokens,
                                                      const std::vector<Statement> &statements) {
  std::multimap<StringRef, const Statement *> symbols;
  for (const ptx::Variable &variable : ptx::variablesIn(tokens, statements))
    if (variable.declaration->function < 0)
      symbols.emplace(variable.name, variable.declaration);
  for (const Statement &statement : statements)
    if (const StringRef name = statement.function < 0 ? ptx::nameOf(tokens, statement) : ""; !name.empty())
      symbols.emplace(name, &statement);
  return symbols;
}

class KernelWriter {
public:
  KernelWriter(const Tokens &tokens, const std::vector<Statement> &statements) : tokens_(tokens) {
    for (const Statement &statement : statements) {
      if (statement.kind != StatementKind::Line)
        continue;
      const int first = statement.range.first;
      lines_[first] = statement.range.last;
      if (const StringRef name = tokens[first + 3].trim('"'); tokens[first + 1] == "file")
        files_[tokens[first + 2]] = {name.str(), containsAny(name, {"-packages/", "/include/", "<"})
                                                     ? Origins::Role::Library
                                                     : Origins::Role::Source};
    }
  }

  std::map<StringRef, std::string> names;
  Source source;

  void add(TokenRange range) {
    for (int at = range.first; at <= range.last; ++at) {
      if (const auto line = lines_.find(at); line != lines_.end()) {
        noteLine({at, line->second});
        at = line->second;
        continue;
      }
      const StringRef gap = tokens_.textOf({tokens_.span(at - 1).end, tokens_.span(at).begin});
      source.text += at == range.first || gap.empty() ? "" : gap.contains('\n') ? "\n" : " ";
      const auto renamed = names.find(tokens_[at]);
      source.text += renamed != names.end() ? StringRef(renamed->second) : tokens_[at];
    }
    source.text += '\n';
    source.origins.note(source.text.size(), nowhere_, 0);
  }

private:
  /// A library's line stands for the user's that it was inlined at.
  void noteLine(TokenRange range) {
    int file = range.first + 2;
    for (int at = file; at < range.last; ++at)
      if (tokens_[at] == "inlined_at" && files_[tokens_[file]].role == Origins::Role::Library)
        file = at + 1;
    if (unsigned line = 0; tokens_[range.first + 1] == "loc" && !tokens_[file + 1].getAsInteger(10, line))
      source.origins.note(source.text.size(), files_[tokens_[file]], line);
  }

  const Tokens &tokens_;
  /// The last token of each line directive, by its first.
  std::map<int, int> lines_;
  std::map<StringRef, Origins::File> files_;
  Origins::File nowhere_{"", Origins::Role::Source};
};

} // namespace

std::optional<Source> kernelAlone(const std::string &module, StringRef kernel) {
  const Tokens tokens(module, ptxLexer);
  const std::vector<Statement> statements = ptx::parse(tokens);
  const auto symbols = symbolsOf(tokens, statements);
  const auto entry = llvm::find_if(statements, [&](const Statement &each) {
    return ptx::isEntry(tokens, each) && ptx::nameOf(tokens, each) == kernel;
  });
  if (entry == statements.end())
    return std::nullopt;
  std::set<const Statement *> needed = {&*entry};
  for (std::vector pending = {&*entry}; !pending.empty();) {
    const TokenRange range = pending.back()->range;
    pending.pop_back();
    for (int at = range.first; at <= range.last; ++at)
      if (ptx::isSymbol(tokens, at) && tokens[at] != kernel)
        for (auto [found, end] = symbols.equal_range(tokens[at]); found != end; ++found)
          if (needed.insert(found->second).second)
            pending.push_back(found->second);
  }
  KernelWriter writer(tokens, statements);
  writer.names[kernel] = ownKernelName;
  int open = entry->range.first;
  while (!tokens.opens(open))
    ++open;
  for (const auto [number, parameter] : llvm::enumerate(
           tokens[open] == "(" ? tokens.items(open, tokens.partner(open)) : std::vector<TokenRange>()))
    writer
        .names[tokens[tokens[parameter.last] == "]" ? tokens.partner(parameter.last) - 1 : parameter.last]] =
        formatted("{}{}", parameterStem, number);
  for (const Statement &statement : statements) {
    const auto [first, last] = statement.range;
    if (statement.kind == StatementKind::Heading)
      writer.add({first, tokens[last] == "debug" ? last - 2 : last});
    else if (needed.contains(&statement))
      writer.add(statement.range);
  }
  return std::move(writer.source);
}

std::string linked(llvm::ArrayRef<std::string> modules) {
  if (modules.size() == 1)
    return modules.front();
  // Variables and prototypes come first, so that each function can use any.
  std::string heading;
  std::string declarations;
  std::string functions;
  std::set<std::string> defined;
  std::map<std::string, std::string> external;
  for (const auto [number, module] : llvm::enumerate(modules)) {
    const Tokens tokens(replaceAll(replaceAll(module, "$str", formatted("$str{}_", number)), "__unnamed_",
                                   formatted("__unnamed{}_", number)),
                        ptxLexer);
    const std::vector<Statement> statements = ptx::parse(tokens);
    if (heading.empty())
      heading = tokens.textOf({0, ptx::afterHeading(tokens, statements)});
    std::map<const Statement *, StringRef> inOrder;
    for (const auto &[name, statement] : symbolsOf(tokens, statements))
      inOrder[statement] = name;
    for (const auto &[statement, name] : inOrder) {
      const std::string text = tokens.textOf(tokens.span(statement->range)).str() + "\n";
      const bool isPrototype =
          statement->kind == StatementKind::Declaration && !ptx::nameOf(tokens, *statement).empty();
      if (text.starts_with(".extern"))
        external.try_emplace(name.str(), text);
      else if (isPrototype || !defined.insert(name.str()).second)
        continue;
      else if (statement->kind != StatementKind::Function)
        declarations += text;
      else if (functions += text; !ptx::isEntry(tokens, *statement))
        heading +=
            tokens.textOf(tokens.span(statement->range.first, tokens.partner(statement->range.last) - 1))
                .str() +
            ";\n";
    }
  }
  for (const auto &[name, text] : external)
    heading += defined.contains(name) ? "" : text;
  return heading + declarations + functions;
}

std::string targetOf(StringRef ptx) {
  static const Regex target(R"((?m)^\s*\.target\s+(\w+))");
  const std::vector<StringRef> found = target.search(ptx);
  return found.empty() ? "" : found[1].str();
}

Habits habitsOf(const std::string &ptx) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<Statement> statements = ptx::parse(tokens);
  Habits habits;
  llvm::StringMap<int> mentions;
  for (const Statement &statement : statements)
    for (const TokenRange name : statement.registers)
      ++mentions[ptx::spellingOf(tokens, name)];
  for (const Statement &statement : statements) {
    const StringRef opcode = ptx::opcodeOf(tokens, statement);
    const StringRef operation = opcode.split('.').first;
    const auto has = [&](std::initializer_list<StringRef> modifiers) {
      return llvm::any_of(modifiers, [&](StringRef each) { return ptx::hasModifier(opcode, each); });
    };
    if (const StringRef called =
            tokens[statement.range.first + 1] == "extern" ? ptx::nameOf(tokens, statement) : "";
        !isOneOf(called, {"", "vprintf", "__assertfail"}))
      habits.refusal = formatted("it calls `{}`, which is not in its PTX", called);
    if (isOneOf(operation, {"sust", "sured", "multimem"}))
      habits.refusal = "it writes to a surface or to other GPUs, which cannot be undone";
    if (isOneOf(operation, {"ld", "atom"}) && has({"sys"}))
      habits.refusal = "it may wait for the host or for another GPU";
    const bool isFloat = has({"f16", "f16x2", "bf16", "bf16x2", "f32", "f64", "f32x2"});
    const bool isAtomic = isOneOf(operation, {"atom", "red"}) || opcode.starts_with("cp.reduce");
    if (isAtomic && isFloat && has({"add"}))
      habits.excuse = "it adds floating-point numbers atomically, so their order decides its results";
    habits.hasFloats |= isFloat;
    habits.readsByDescriptor |= startsWithAny(opcode, {"wgmma.mma", "tcgen05.mma"});
    habits.needsCover |= startsWithAny(opcode, {"cp.async.bulk", "cp.reduce", "tensormap"}) ||
                         (startsWithAny(opcode, {"wmma.load", "wmma.store"}) && !has({"shared"}));
    habits.readsTextures |= isOneOf(operation, {"tex", "tld4", "suld"});
    habits.takesTurns |=
        operation == "atom" && statement.writes &&
        (has({"exch", "cas"}) || mentions.lookup(ptx::spellingOf(tokens, statement.operands.front())) > 1);
    habits.usesWarps |= has({"aligned", "warp"}) ||
                        isOneOf(operation, {"shfl", "vote", "match", "redux", "activemask", "elect"});
    habits.waits |= (operation == "ld" && has({"volatile", "relaxed", "acquire"})) || habits.takesTurns;
    habits.cooperates |= has({"shared"}) || isOneOf(operation, {"bar", "barrier"});
  }
  static const Regex varying(R"(%(?:clock|globaltimer|smid|warpid|gridid))");
  if (varying.isIn(ptx))
    habits.excuse = "it reads a clock, or where on the GPU it runs";
  if (containsAny(ptx, {".callprototype", ".calltargets"}))
    habits.refusal = "it calls functions through pointers, which hold only for its own build";
  habits.usesWarps |= StringRef(ptx).contains("%lane");
  return habits;
}

} // namespace cushrink
