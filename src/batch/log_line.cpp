#include "cushrink/batch/log_line.h"

#include "cushrink/nvcc/command.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

/// Whether the text starts like the pattern, in which 0 stands for any digit.
bool startsLike(StringRef text, StringRef pattern) {
  return text.size() >= pattern.size() && llvm::all_of(llvm::zip(text, pattern), [](const auto &pair) {
           const auto [c, wanted] = pair;
           return wanted == '0' ? llvm::isDigit(c) : c == wanted;
         });
}

StringRef withoutTimestamp(StringRef line) {
  // `gh run view --log` puts the job and the step before it.
  for (const StringRef rest : {line, line.split('\t').second.split('\t').second}) {
    const StringRef stamp = rest.drop_front(rest.starts_with("[") ? 1 : 0);
    if (startsLike(stamp, "0000-00-00T00:00") || startsLike(stamp, "00:00:00"))
      return stamp.split(' ').second;
    if (startsLike(stamp, "0000-00-00 00:00"))
      return stamp.split(' ').second.split(' ').second;
  }
  // Docker's `#12 34.56 `.
  const auto [step, rest] = line.split(' ');
  double seconds = 0;
  return startsLike(step, "#0") && !rest.split(' ').first.getAsDouble(seconds) ? rest.split(' ').second
                                                                               : line;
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
  const std::string plain = raw.contains('\x1b') ? printable(raw) : "";
  StringRef line = withoutTimestamp(plain.empty() ? raw : StringRef(plain));
  if (line.starts_with("##["))
    line = line.split(']').second;
  LogLine clean;
  StringRef rest = line.ltrim(' ');
  if (unsigned project = 0; !rest.consumeInteger(10, project)) {
    if (rest.consume_front(":"))
      rest = rest.drop_while(llvm::isDigit);
    if (rest.consume_front(">")) {
      clean.project = project;
      line = rest;
    }
  }
  clean.text = line.rtrim();
  return clean;
}

std::optional<LoggedCommand> parseLoggedCommand(StringRef line) {
  const std::size_t name = std::min(line.find("nvcc"), line.find("ptxas"));
  if (name == StringRef::npos)
    return std::nullopt;
  LoggedCommand command;
  line = line.ltrim();
  // A prompt of cmd.exe, `D:\src>`.
  if (const auto [prompt, rest] = line.split('>');
      prompt.substr(1).starts_with(":\\") && !rest.empty() && prompt.size() < name) {
    command.folder = prompt;
    line = rest;
  }
  command.onWindows = !command.folder.empty() || containsAny(line, {":\\", ".exe"});
  const Words words = command.onWindows ? splitWindows(line) : splitShell(line);
  const auto program = llvm::find_if(words, namesCompiler);
  if (const auto cd = std::find(words.begin(), program, "cd"); program - cd > 1)
    command.folder = cd[1] == "/D" ? cd[2] : cd[1];
  command.words.assign(program, std::find_if(program, words.end(), [](StringRef word) {
                         return isOneOf(word, {"&&", ";", "|", "||", ">", "2>&1"});
                       }));
  if (command.words.size() < 2 ||
      !(command.words[1].starts_with("-") ||
        llvm::any_of(command.words, [](StringRef word) { return word.ends_with(".cu"); })))
    return std::nullopt;
  const Arguments arguments = parseArguments({command.words.begin() + 1, command.words.end()});
  const Words sources = Command{command.words.front(), {}, {}, arguments.options, arguments.inputs}.sources();
  if (sources.empty() || llvm::is_contained(arguments.inputs, ":"))
    return std::nullopt;
  command.source = sources.back();
  for (const Option &option : arguments.options)
    command.output = option.name == "-o" ? option.value : command.output;
  command.release = releaseIn(command.words.front());
  return command;
}

} // namespace cushrink
