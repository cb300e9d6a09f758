#include "cushrink/report/anonymity.h"

#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/compiler/sources/snapshot.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/markup.h"
#include "cushrink/system/regex.h"

#include <llvm/Support/ConvertUTF.h>

#include <unistd.h>

namespace cushrink {
namespace {

void listKept(const Reduction &reduction, const Secrets &secrets, const WordFilter &filter,
              std::set<std::string> &kept) {
  const Repro &repro = reduction.repro;
  for (const Telling &telling : tellingsIn(reduction.source, *repro.language, secrets))
    kept.insert(telling.text);
  static const Regex number(R"(\b\d{2,}\b)");
  for (const Option &option : repro.command.options)
    if (const std::string words = llvm::join(option.words, " ");
        option.role == Role::Include || option.role == Role::Macro || StringRef(option.value).contains('/') ||
        (option.role != Role::Architecture &&
         (filter(option.value) != option.value || number.isIn(option.value))))
      kept.insert(words);
  kept.insert(repro.command.environment.begin(), repro.command.environment.end());
}

void dropFolders(std::string &text) { text = withoutFolders(text); }

} // namespace

void addWords(StringRef text, std::set<std::string> &words) {
  for (const StringRef word : wordsIn(text)) {
    words.insert(word.str());
    // A preprocessor spells each character beyond ASCII as `\U0000XXXX`, which starts a word.
    llvm::SmallVector<llvm::UTF16> units;
    std::string spelt;
    if (!llvm::isASCII(word) && llvm::convertUTF8ToUTF16String(word, units))
      for (const llvm::UTF16 unit : units)
        spelt +=
            unit < 0x80 ? std::string(1, static_cast<char>(unit)) : "\\U" + llvm::utohexstr(unit, true, 8);
    for (const StringRef piece : wordsIn(spelt))
      words.insert(piece.str());
  }
}

Secrets secretsOf(const Task &task) {
  std::set<std::string> words;
  for (const auto &[name, bytes] : task.toolkit.program.empty() ? Snapshot() : takeSnapshot(task))
    if (!isWithin(name, "/usr/include"))
      addWords(name + " " + bytes, words);
  // A test script needs no compiler, and then there is none to name the headers.
  if (task.toolkit.program.empty() && !task.command.inputs.empty())
    addWords(withUsersHeaders(task.command.inputs.front(), task).text, words);
  addWords(formatted("{} {} {}", joinShell(task.command.words()), joinShell(task.command.environment),
                     task.command.folder),
           words);
  for (char **variable = environ; *variable != nullptr; ++variable)
    addWords(StringRef(*variable).split('=').second, words);
  Secrets secrets{{words.begin(), words.end()}, task.toolkit.libraries()};
  secrets.publicFolders.emplace_back("/usr/lib/gcc");
  return secrets;
}

WordFilter anonymise(Report &report, const Secrets &secrets, WordFilter filter) {

  report.advice.clear();
  report.explanation.lines.clear();
  report.explanation.userLine.reset();
  report.original.output.clear();
  if (report.original.result != Result::Compiles)
    report.original.cause.clear();
  // What a finding quotes of the original is code.
  static const Regex quoted(" of `[^`]*`");
  for (std::string &finding : report.findings)
    finding = quoted.replaceAll(finding, "");
  if (report.wrongLaunch)
    report.wrongLaunch->kernel = report.wrongLaunch->difference = "";

  report.machineCode.clear();
  if (report.coverage)
    report.coverage = {report.coverage->kernels, report.coverage->launches};
  if (report.foundIn)
    report.foundIn->command.clear();
  if (!report.reduction)
    return filter;
  // The original's message can name the user's files and functions; the repro's cannot.
  Verification &verification = report.reduction->verification;
  report.original.failure = verification.failure;
  report.reduction->suspect.clear();
  if (report.isByScript())
    verification.output.clear();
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
  const WordFilter closed = filter;
  for (const std::optional<Reduction> *reduction : {&report.reduction, &report.stepReduction}) {
    if (!*reduction)
      continue;
    listKept(**reduction, secrets, closed, kept);
    const Repro &repro = (*reduction)->repro;
    filter.allow(repro.text + " " + shellCallOf(repro.command, ""));
  }
  for (const auto &[name, text] :
       llvm::concat<const NamedTexts::value_type>(report.attachments, report.scriptFiles)) {
    static const Regex data(R"((?m)^(?:parameter|memory|variable) \S+ \w)");
    if (name == "launch.txt" && data.isIn(text))
      kept.insert("the parameters and the data in launch.txt");
    // These were made from the repro alone.
    if (name == "launch.txt" || name.starts_with("repro_input."))
      filter.allow(text);
  }
  if (const auto known = report.known())
    filter.allow(known->sentence());
  filter.allow(verification.output + " " + verification.expectedOutput + " " +
               report.explanation.passingVariant + " " + report.failure().pass + " " +
               report.failure().architecture);
  report.kept.assign(kept.begin(), kept.end());
  return filter;
}

} // namespace cushrink
