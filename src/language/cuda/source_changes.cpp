#include "cushrink/language/cuda/source_changes.h"

#include "cushrink/language/cuda/lexer.h"

#include <array>

namespace cushrink {
namespace {

/// Things that only inform the optimiser or the layout. One that is still in the repro is part of the
/// trigger.
constexpr auto hints = std::to_array<std::pair<StringRef, StringRef>>({
    {"__builtin_unreachable()", "__trap()"},
    {"[[no_unique_address]]", ""},
    {"__grid_constant__", ""},
    {"__restrict__", ""},
    {"__builtin_assume", "(void)"},
});

class Proposer {
public:
  Proposer(std::string file, StringRef repro)
      : file_(std::move(file)), tokens_(readFile(file_), cudaLexer), repro_(repro) {
    lineStarts_.push_back(0);
    for (const auto [at, c] : llvm::enumerate(tokens_.text()))
      if (c == '\n')
        lineStarts_.push_back(at + 1);
  }

  /// By rank, then by place.
  std::multimap<int, SourceChange> changes;

  void addHints() {
    for (const auto &[hint, replacement] : hints)
      if (repro_.contains(hint) && StringRef(tokens_.text()).contains(hint))
        changes.emplace(
            0, SourceChange{
                   replacement.empty() ? formatted("Remove `{}`", hint)
                                       : formatted("Replace `{}` by `{}`", hint, replacement),
                   file_, tokens_.text(),
                   replaceAll(replaceAll(tokens_.text(), replacement.empty() ? hint.str() + " " : "", ""),
                              hint, replacement)});
  }

  void addForLine(unsigned line) {
    const TokenRange range =
        tokens_.within({lineStarts_[line - 1], line < lineStarts_.size() ? lineStarts_[line] : noOffset});
    const int body = functionBodyAround(range.last);
    if (body < 0)
      return;
    addInlining(body);
    for (int at = std::max(range.first, body); at <= range.last; ++at) {
      const bool repeats = containsAny(repro_, {"for (", "while ("});
      if (repeats && isOneOf(tokens_[at], {"for", "while", "do"}) && tokens_[at - 1] != "}")
        addUnrolling(at);
      const bool declares =
          tokens_.isName(at) && tokens_[at + 1] == "=" &&
          isOneOf(tokens_[at - 1], {"*", "int", "unsigned", "long", "short", "bool", "float", "double"});
      if (declares && (tokens_[at - 1] != "*" || tokens_.is(at - 2, TokenKind::Word)))
        add(tokens_[at - 1] == "*" ? 3 : 4, formatted("Make `{}` volatile", tokens_[at]),
            insert(tokens_.span(at).begin, "volatile "));
    }
  }

private:
  void add(int rank, const std::string &description, const Edit &edit) {
    if (tried_.insert({rank, edit.span.begin}).second)
      changes.emplace(rank,
                      SourceChange{description, file_, tokens_.text(), applyEdits(tokens_.text(), {edit})});
  }

  int headingStart(int body) const {
    int first = body;
    while (first > 0 && !isOneOf(tokens_[first - 1], {";", "{", "}"}) &&
           !tokens_.is(first - 1, TokenKind::Directive))
      --first;
    return first;
  }

  /// The name before the parameters; -1 if the brace does not open a function.
  int nameBefore(int body) const {
    for (int at = headingStart(body); at < body; at = std::max(tokens_.after(at), tokens_.angleEnd(at) + 1))
      if (tokens_[at] == "operator" ||
          (tokens_.isName(at) && tokens_[at + 1] == "(" && !tokens_[at].starts_with("__")))
        return at;
    return -1;
  }

  int functionBodyAround(int token) const {
    int outermost = -1;
    for (int open = tokens_[token] == "{" ? token : tokens_.enclosing(token); open >= 0;
         open = tokens_.enclosing(open))
      if (tokens_[open] == "{" && nameBefore(open) >= 0 &&
          !isOneOf(tokens_[headingStart(open)], {"if", "for", "while", "switch", "else"}))
        outermost = open;
    return outermost;
  }

  void addInlining(int body) {
    const int name = nameBefore(body);
    int device = -1;
    int forced = -1;
    for (int at = headingStart(body); at < name; ++at) {
      device = tokens_[at] == "__device__" ? at : device;
      forced = isOneOf(tokens_[at], {"__forceinline__", "__noinline__"}) ? at : forced;
    }
    const StringRef called = tokens_.textOf(
        tokens_.span(name, tokens_[name] == "operator" ? name + (tokens_[name + 1] == "(" ? 2 : 1) : name));
    for (const StringRef keyword : {"__noinline__", "__forceinline__"})
      if (device >= 0 && tokens_[forced] != keyword)
        add(keyword == "__noinline__" ? 2 : 5, formatted("Mark `{}` `{}`", called, keyword),
            forced >= 0
                ? Edit{tokens_.span(forced), (keyword == "__noinline__" ? "inline " : "") + keyword.str()}
                : insert(tokens_.span(device).end, " " + keyword.str()));
  }

  void addUnrolling(int loop) {
    const Offset begin = tokens_.span(loop).begin;
    const StringRef before = tokens_.textOf({*std::prev(llvm::upper_bound(lineStarts_, begin)), begin});
    add(1, "Put `#pragma unroll 1` before the loop",
        tokens_[loop - 1].contains("pragma unroll")
            ? Edit{tokens_.span(loop - 1), "#pragma unroll 1"}
            : insert(begin,
                     before.trim().empty() ? "#pragma unroll 1\n" + before.str() : "\n#pragma unroll 1\n"));
  }

  std::string file_;
  Tokens tokens_;
  StringRef repro_;
  std::vector<Offset> lineStarts_;
  std::set<std::pair<int, Offset>> tried_;
};

} // namespace

std::vector<SourceChange> proposeSourceChanges(const LinesByFile &lines, StringRef repro,
                                               bool inCodeGeneration) {
  std::multimap<int, SourceChange> ranked;
  for (const auto &[file, numbers] : lines) {
    Proposer proposer(file, repro);
    proposer.addHints();
    for (const unsigned line : inCodeGeneration ? numbers : std::vector<unsigned>())
      proposer.addForLine(line);
    ranked.merge(proposer.changes);
  }
  return {llvm::make_second_range(ranked).begin(), llvm::make_second_range(ranked).end()};
}

} // namespace cushrink
