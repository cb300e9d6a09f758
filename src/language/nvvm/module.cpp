#include "cushrink/language/nvvm/module.h"

namespace cushrink::ir {
namespace {

/// The last token of the line that starts at `at`; a line goes on while a bracket is open.
int endOfStatement(const Tokens &tokens, int at, int end) {
  for (;; ++at) {
    at = std::min(tokens.after(at), end) - 1;
    // Some printers put a function's brace on a line of its own.
    if (at + 1 >= end || (tokens.textOf({tokens.span(at).end, tokens.span(at + 1).begin}).contains('\n') &&
                          tokens[at + 1] != "{"))
      return at;
  }
}

bool endsBlock(StringRef opcode) {
  return isOneOf(opcode, {"ret", "br", "switch", "unreachable", "indirectbr"});
}

std::vector<Block> blocksIn(const Tokens &tokens, int open) {
  std::vector<Block> blocks;
  bool ended = true;
  for (int at = open + 1, end = tokens.partner(open); at < end;) {
    const bool labelled = tokens[at + 1] == ":";
    if (labelled || ended)
      blocks.push_back({labelled ? at : -1, labelled ? "%" + tokens[at].str() : "", {at, at}});
    const int last = labelled ? at + 1 : endOfStatement(tokens, at, end);
    const int result = tokens[at + 1] == "=" ? at : -1;
    if (!labelled)
      blocks.back().instructions.push_back({{at, last}, result, result < 0 ? at : at + 2});
    ended = !labelled && endsBlock(tokens[at]);
    blocks.back().range.last = last;
    at = last + 1;
  }
  llvm::erase_if(blocks, [](const Block &block) { return block.instructions.empty(); });
  return blocks;
}

} // namespace

Module::Module(const Tokens &tokens) : tokens(tokens) {
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens.is(at, TokenKind::Word) && StringRef("%@!#").contains(tokens[at].front()))
      mentions_[tokens[at]].push_back(at);
  for (int at = 0; at < tokens.size(); at = items.back().range.last + 1) {
    Item item{{at, endOfStatement(tokens, at, tokens.size())}};
    item.name = tokens[at + 1] == "=" && mentions_.contains(tokens[at]) ? at
                : tokens[at] == "attributes"                            ? at + 1
                                                                        : -1;
    for (int name = at; isOneOf(tokens[at], {"define", "declare"}) && name < item.range.last && item.name < 0;
         ++name) {
      if (tokens[name].starts_with("@") && tokens.opens(name + 1)) {
        item.name = name;
        item.parameters = name + 1;
      }
    }
    if (tokens[at] == "define" && item.name >= 0 && tokens[item.range.last] == "}" &&
        tokens.partner(item.range.last) > item.parameters) {
      item.body = tokens.partner(item.range.last);
      item.blocks = blocksIn(tokens, item.body);
    }
    items.push_back(std::move(item));
  }
}

std::vector<int> Module::mentionsOf(StringRef name, TokenRange range) const {
  const auto found = mentions_.find(name);
  if (found == mentions_.end())
    return {};
  return {llvm::lower_bound(found->second, range.first),
          llvm::upper_bound(found->second, std::max(range.last, range.first - 1))};
}

const Item *Module::itemAt(int token) const {
  return &*llvm::partition_point(items, [&](const Item &item) { return item.range.last < token; });
}

std::vector<int> Module::successorsOf(const Block &block) const {
  std::vector<int> labels;
  const TokenRange range = block.instructions.back().range;
  for (int at = range.first; at < range.last; ++at)
    if (tokens[at] == "label")
      labels.push_back(at + 1);
  return labels;
}

std::vector<TokenRange> Module::entriesOf(const Instruction &phi) const {
  std::vector<TokenRange> entries;
  for (int at = phi.opcode; tokens[phi.opcode] == "phi" && at < phi.range.last; at = tokens.after(at))
    if (tokens[at] == "[" && tokens.opens(at) && tokens[tokens.partner(at) - 2] == ",")
      entries.push_back({at, tokens.partner(at)});
  return entries;
}

int Module::typeBefore(int token) const {
  int at = token - 1;
  while (tokens[at] == "*" ||
         (tokens[at] == ")" && tokens.partner(at) > 0 && tokens[tokens.partner(at) - 1] == "addrspace"))
    at = tokens[at] == "*" ? at - 1 : tokens.partner(at) - 2;
  if (isOneOf(tokens[at], {"]", "}", ">"}))
    return tokens.partner(at);
  const StringRef word = tokens[at];
  const bool isInteger =
      word.size() > 1 && word.front() == 'i' && llvm::all_of(word.drop_front(), llvm::isDigit);
  return isInteger || isOneOf(word, {"half", "bfloat", "float", "double", "ptr"}) ||
                 (word.starts_with("%") && tokens[at + 1] == "*")
             ? at
             : -1;
}

void Module::eraseFromList(const std::vector<TokenRange> &list, llvm::function_ref<bool(std::size_t)> goes,
                           Edits &edits) const {
  bool anyKept = false;
  for (const auto [index, item] : llvm::enumerate(list)) {
    if (!goes(index))
      anyKept = true;
    else if (anyKept)
      edits.push_back(erase(tokens.span(item.first - 1, item.last)));
    else
      edits.push_back(erase(tokens.span(item.first, item.last + (index + 1 < list.size() ? 1 : 0))));
  }
}

} // namespace cushrink::ir
