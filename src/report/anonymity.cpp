#include "cushrink/report/anonymity.h"

#include "cushrink/reduce/flatten.h"

namespace cushrink {
namespace {

void listKept(const Repro &repro, const Words &usersWords, std::set<std::string> &kept) {
  const Tokens tokens(repro.text);
  const bool isPtx = repro.dialect.language == Language::Ptx;
  for (int at = 0; at <= tokens.size(); ++at) {
    const StringRef comment = tokens.textOf({tokens.span(at - 1).end, tokens.span(at).begin}).trim();
    const StringRef token = tokens[at];
    const bool isCudas = repro.dialect.prelude->declares(token) || token.starts_with("__builtin") ||
                         (token.size() == 1 && tokens[at - 1] == ".") ||
                         (isPtx && (isOneOf(tokens[at - 1], {".", "%"}) || tokens[at + 1] == "."));
    if (!comment.empty())
      kept.insert(comment.str());
    if ((tokens.is(at, TokenKind::String) && token.size() > 4) || tokens.is(at, TokenKind::Directive) ||
        (tokens.isName(at) && !isCudas && llvm::binary_search(usersWords, token.str())))
      kept.insert(token.str());
  }
  for (const Option &option : repro.command.options)
    if (option.role == Role::Include || option.role == Role::Macro || StringRef(option.value).contains('/'))
      kept.insert(llvm::join(option.words, " "));
  kept.insert(repro.command.environment.begin(), repro.command.environment.end());
}

/// Each absolute path becomes its last part: such paths lie in the toolkit, but may pass through a home
/// folder.
void dropFolders(std::string &text) {
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (at > 0 && !llvm::isSpace(text[at - 1]) && !StringRef("\"'(=").contains(text[at - 1]))
      continue;
    const StringRef path =
        StringRef(text).drop_front(at).take_until([](char c) { return StringRef("(:\"'\n").contains(c); });
    if (path.count('/') > 1 && !path.starts_with("//"))
      text.erase(at, path.rfind('/') + 1);
  }
}

} // namespace

Words wordsOfUser(const Task &task) {
  std::set<std::string> words;
  for (const std::string &input : task.command.inputs) {
    const std::string text = isFile(task.command.folder / input)
                                 ? inlineHeaders(task.command.folder / input, task.command, task.toolkit).text
                                 : "";
    for (const StringRef word : wordsIn(text))
      words.insert(word.str());
  }
  for (const std::string &argument : task.command.words())
    for (const StringRef word : wordsIn(argument))
      words.insert(word.str());
  return {words.begin(), words.end()};
}

void anonymise(Report &report, const Words &usersWords) {
  report.anonymous = true;
  report.advice.clear();
  report.explanation.lines.clear();
  report.original.output.clear();
  report.original.cause.clear();
  if (!report.reduction)
    return;
  // The original's message can name the user's files and functions; the repro's cannot.
  Verification &verification = report.reduction->verification;
  report.original.failure = verification.failure;
  report.reduction->suspect.clear();
  dropFolders(verification.output);
  if (report.original.failure)
    dropFolders(report.original.failure->message);
  for (std::vector<Cell> *cells : {&report.explanation.sweep.toolkits, &report.explanation.sweep.flags})
    for (Cell &cell : *cells) {
      if (cell.onlyOriginal)
        cell.remark = "only the original";
      dropFolders(cell.remark);
    }
  std::set<std::string> kept;
  listKept(report.reduction->repro, usersWords, kept);
  if (report.ptx)
    listKept(*report.ptx, usersWords, kept);
  report.kept.assign(kept.begin(), kept.end());
}

} // namespace cushrink
