#include "cushrink/report/markup.h"

namespace cushrink {
namespace {

/// A run of backticks that the text does not hold.
std::string fenceFor(StringRef text, std::size_t shortest) {
  std::string fence(shortest, '`');
  while (text.contains(fence))
    fence += '`';
  return fence;
}

} // namespace

std::string codeBlock(StringRef text, StringRef language) {
  return formatted("{0}{1}\n{2}\n{0}\n", fenceFor(text, 3), language, StringRef(printable(text)).trim('\n'));
}

std::string inlineCode(StringRef text) {
  return formatted("{0}{1}{2}{1}{0}", fenceFor(text, 1), text.contains('`') ? " " : "",
                   replaceAll(printable(text), "\n", " "));
}

std::string markdownText(StringRef text) {
  std::string escaped;
  const std::string plain = printable(text);
  for (const auto [at, c] : llvm::enumerate(plain)) {
    const bool insideWord =
        at > 0 && at + 1 < plain.size() && llvm::isAlnum(plain[at - 1]) && llvm::isAlnum(plain[at + 1]);
    if (StringRef("\\`*[]<>|&~$#").contains(c) || (c == '_' && !insideWord))
      escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string markdownSentence(StringRef text) {
  std::string sentence;
  bool inCode = false;
  for (const StringRef part : llvm::split(text, '`'))
    sentence += std::exchange(inCode, !inCode) ? inlineCode(part) : markdownText(part);
  return sentence;
}

std::string xmlText(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  // XML has no place for these two, although UTF-8 has.
  llvm::printHTMLEscaped(
      replaceAll(replaceAll(printable(text), "\xEF\xBF\xBE", "\uFFFD"), "\xEF\xBF\xBF", "\uFFFD"), out);
  return escaped;
}

std::string withoutFolders(std::string text) {
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    if (at > 0 && !llvm::isSpace(text[at - 1]) && !StringRef("\"'`(=").contains(text[at - 1]))
      continue;
    const StringRef path =
        StringRef(text).drop_front(at).take_until([](char c) { return StringRef("(:\"'`\n").contains(c); });
    if (path.count('/') > 1 && !path.starts_with("//"))
      text.erase(at, path.rfind('/') + 1);
  }
  return text;
}

} // namespace cushrink
