#include "cushrink/compiler/command/command_line.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/regex.h"

#include <fstream>

namespace cushrink {
namespace {

bool isOperator(StringRef word) {
  static const Regex shape(R"(^(?:&&|\|\||\|&?|;|[()]|\d?>>?(?:&\d)?|&>|<)$)");
  return shape.isIn(word);
}

/// Whether more is left for a shell to do than to split the line, after one leading `cd`.
bool needsShell(StringRef line) {
  static const Regex quoted(R"('[^']*'|\\[^\n]|\\\n)");
  static const Regex inert(R"("[^"$`]*"|^cd +(?:"[^"$`]*"|[^\s&;|<>()$`~])+ *(?:&&|;) )");
  static const Regex active(R"([&|;<>()$`\n*?]|(?:^|[\s=])~)");
  return active.isIn(inert.replaceAll(quoted.replaceAll(line, "x"), "x"));
}

} // namespace

Words wordsToRun(Words given) {
  if (given.size() > 1 && given.front() == "$")
    given.erase(given.begin());
  if (given.empty() || (given.size() == 1 && isFile(given.front())) ||
      (given.size() > 1 && llvm::none_of(given, isOperator)))
    return given;
  const std::string joined =
      given.size() == 1
          ? given.front()
          : llvm::join(
                llvm::map_range(
                    given, [](StringRef word) { return isOperator(word) ? word.str() : quoteShell(word); }),
                " ");
  static const Regex prompt(R"((?:^|(?<=\n)) *\$ |\r|(?<=\\) +(?=\n))");
  const std::string line = StringRef(prompt.replaceAll(replaceAll(joined, "\u00a0", " "), "")).trim().str();
  // A Windows line has brackets in its paths, and backslashes that are no escapes.
  if (const Words words = splitWindows(line); containsAny(line, {":\\", ".exe"}) && callsCompiler(words))
    return words;
  if (const Words words = splitShell(line); !needsShell(line) && callsCompiler(words))
    return words;
  return {findProgram("bash").value_or("/bin/sh"), "-c", line};
}

bool callsCompiler(Words words) {
  const Command fronts = peelFronts(words, {});
  const Compiler *compiler = compilerOfProgram(fronts.program.string());
  return compiler != nullptr && compiler->isCalledBy({words.begin() + 1, words.end()});
}

bool isCompilersOwnFile(const fs::path &program) {
  std::string start(4, '\0');
  std::ifstream(program).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == "\x7f"
                  "ELF" &&
         compilerOfProgram(resolved(program).string()) != nullptr;
}

} // namespace cushrink
