#include "cushrink/logs/log_line.h"

#include "cushrink/process/shell.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// One field of what logging puts before a line, by its shape, with the blank after it.
const Regex &leadingField() {
  static const Regex field(
      R"(^ *(?:)"
      // Two columns of names before a date.
      R"([^\t]+\t[^\t]+\t(?=\d{4}-))"
      // A date, a time, or both; the name of a host and a program may follow.
      R"(|(?:[A-Z][a-z]{2} +\d\d? |\d{2,4}[-/.]\d\d[-/.]\d{2,4}[T ])?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [AP]M)?:?(?: \S+ [\w.-]+\[\d+\]:)?(?:[ \t]|$))"
      // Anything in brackets: a tag, a time, a count.
      R"(|(?:##)?\[[^\]]*\]:?[ \t]?|\([\w -]+=\d+\) )"
      // The number of a step, a stream or a task; seconds; a level.
      R"(|: |#\d+ |\d\d[OE][ +]|\d+: |\d+\.\d+s? |(?:INFO|DEBUG|stdout|stderr)(?: [FP]|:)? )"
      // A name before a bar; the marks of quoting and of a prompt.
      R"(|(?:[\w./-]*[a-z][\w./-]* +)?(?:\||│) |(?:>|\$|\++) ))");
  return field;
}

/// Words that only a compiler says, wherever in a line they stand.
StringRef fromCompilersWords(StringRef line) {
  static const Regex words(R"( ((?:nvcc|ptxas|nvlink) +(?:: )?(?:error|fatal) *:.*|LLVM ERROR: .*))");
  const std::vector<StringRef> found =
      line.contains("ptxas exited") ? std::vector<StringRef>() : words.search(line);
  return found.empty() || line.contains("\"") ? line : found[1];
}

std::string releaseIn(StringRef path) {
  const std::string lower = path.lower();
  for (std::size_t at = lower.find("cuda"); at != std::string::npos; at = lower.find("cuda", at + 1)) {
    const StringRef number = StringRef(lower).drop_front(at + 4).ltrim("-_/\\v").take_while(
        [](char c) { return llvm::isDigit(c) || c == '.'; });
    if (number.contains('.'))
      return number.str();
  }
  return "";
}

} // namespace

LogLine cleanLogLine(StringRef raw) {
  std::string plain = raw.contains('\x1b') ? printable(raw) : raw.str();
  // What a web page or a word processor makes of blanks and quotes.
  if (!llvm::isASCII(plain))
    for (const auto &[fancy, ascii] :
         {std::pair("\u00a0", " "), {"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}})
      plain = replaceAll(plain, fancy, ascii);
  static const Regex project(R"(^ *(\d+)(?::\d+)?>)");
  LogLine clean;
  StringRef line = plain;
  for (;;) {
    std::vector<StringRef> found = project.search(line);
    if (!found.empty())
      found[1].getAsInteger(10, clean.project);
    else if ((found = leadingField().search(line)).empty())
      break;
    if (static const Regex source(R"(^ *(#\d+|[\w./-]*[a-z][\w./-]*(?= +(?:\||│))) )"); source.isIn(found[0]))
      clean.source = source.search(found[0])[1];
    line = line.drop_front(found[0].size());
  }
  clean.whole = StringRef(plain).rtrim();
  clean.indent = line.size() - line.ltrim().size();
  clean.text = fromCompilersWords(line.trim());
  return clean;
}

std::optional<LoggedCommand> parseLoggedCommand(StringRef line) {
  if (!line.contains(' ') ||
      llvm::none_of(compilers(), [&](const Compiler *each) { return line.contains(each->description.name); }))
    return std::nullopt;
  LoggedCommand command;
  static const Regex windowsPrompt(R"(^(?:PS )?([A-Za-z]:\\[^>"]*)>)");
  if (const auto prompt = windowsPrompt.search(line); !prompt.empty()) {
    command.folder = prompt[1];
    line = line.drop_front(prompt[0].size());
  }
  command.onWindows = !command.folder.empty() || containsAny(line, {":\\", ".exe"});
  const Words words = command.onWindows ? splitWindows(line) : splitShell(line.ltrim('(').rtrim(')'));
  const auto program = llvm::find_if(words, [&](const std::string &word) {
    const Compiler *named = compilerOfProgram(word);
    return named != nullptr ? named->isCalledBy({&word + 1, words.data() + words.size()})
                            : word.ends_with("nvcc_wrapper");
  });
  if (const auto cd = std::find(words.begin(), program, "cd"); program - cd > 1)
    command.folder = StringRef(cd[1]).equals_insensitive("/D") && program - cd > 2 ? cd[2] : cd[1];
  command.words.assign(program, std::find_if(program, words.end(), [](StringRef word) {
                         return isOneOf(word, {"&&", ";", "|", "||", ">", "2>&1"});
                       }));
  if (command.words.size() < 2 ||
      !(command.words[1].starts_with("-") ||
        llvm::any_of(command.words, [](StringRef word) { return word.ends_with(".cu"); })))
    return std::nullopt;
  const Compiler *named = compilerOfProgram(command.words.front());
  command.compiler = named != nullptr ? named : &defaultCompiler();
  const Arguments arguments = command.compiler->parse({command.words.begin() + 1, command.words.end()});
  const Command call{command.words.front(), {}, {}, arguments.options, arguments.inputs, command.compiler};
  const Words sources = call.sources();
  if (sources.empty() || llvm::is_contained(arguments.inputs, ":"))
    return std::nullopt;
  command.source = sources.back();
  command.output = call.valueOf("-o");
  command.links = call.mode().empty();
  command.release = releaseIn(command.words.front());
  return command;
}

} // namespace cushrink
