#include "cushrink/compiler/command/option_files.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/system/encoding.h"
#include "cushrink/system/error.h"

namespace cushrink {

Words splitNvidiaOptions(StringRef text, bool keepsQuotes) {
  Words words(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    const char c = text[at += escaped ? 1 : 0];
    std::string &word = words.back();
    if (c == '"' && !word.ends_with('\\')) {
      quoted = !quoted;
      word += keepsQuotes ? "\"" : "";
    } else if (!llvm::isSpace(c) || quoted || (escaped && c == ' ')) {
      word += c;
    } else if (!word.empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

void addArguments(const Words &arguments, Words (*splitFile)(StringRef), Command &command, int depth) {
  constexpr int deepestSane = 16;
  if (depth > deepestSane)
    throw Error("the option files of the command include one another without end");
  const auto addFile = [&](StringRef file) {
    addArguments(splitFile(decodeText(readFile(command.folder / file.str()))), splitFile, command, depth + 1);
  };
  const Arguments parsed = command.compiler->parse(arguments);
  for (const Option &option : parsed.options) {
    if (option.name == "-optf")
      llvm::for_each(llvm::split(option.value, ','), addFile);
    else if (option.name == "-o")
      command.output = option.value;
    else if (option.role != Role::Output)
      command.options.push_back(option);
  }
  for (const StringRef input : parsed.inputs) {
    if (input.starts_with("@") && !isFile(command.folder / input.str()))
      addFile(input.drop_front());
    else
      command.inputs.push_back(input.str());
  }
}

} // namespace cushrink
