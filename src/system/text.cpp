#include "cushrink/system/text.h"

#include "cushrink/system/error.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/xxhash.h>

namespace cushrink {

std::vector<StringRef> linesOf(StringRef text) {
  std::vector<StringRef> lines;
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    lines.push_back(line.rtrim('\r'));
    text = rest;
  }
  return lines;
}

std::vector<StringRef> wordsIn(StringRef text) {
  std::vector<StringRef> words;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t begin = at;
    while (at < text.size() && isWordCharacter(text[at]))
      ++at;
    if (at > begin && !llvm::isDigit(text[begin]))
      words.push_back(text.slice(begin, at));
  }
  return words;
}

StringRef between(StringRef text, StringRef open, StringRef close) {
  const StringRef rest = text.split(open).second;
  return rest.contains(close) ? rest.split(close).first : StringRef();
}

std::string replaceAll(StringRef text, StringRef from, StringRef to) {
  return from.empty() ? text.str() : llvm::join(llvm::to_vector(llvm::split(text, from)), to);
}

std::string shortened(StringRef text, std::size_t limit) {
  return text.size() <= limit ? text.str() : text.take_front(limit).str() + "...";
}

std::string printable(StringRef text) {
  std::string kept;
  kept.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\x1b' && text.substr(at + 1).starts_with("[")) {
      for (at += 2; at < text.size() && !llvm::isAlpha(text[at]);)
        ++at;
    } else if (c == '\x1b' && startsWithAny(text.substr(at + 1), {"]", "_", "P"})) {
      // A string for the terminal, which ends with BEL or with ESC and a backslash.
      at = std::min(text.find_first_of("\a\x1b\n", at + 1), text.size() - 1);
      at += text.substr(at).starts_with("\x1b\\") ? 1 : 0;
    } else if (static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\t') {
      kept += c;
    }
  }
  return llvm::json::isUTF8(kept) ? kept : llvm::json::fixUTF8(kept);
}

std::string counted(std::size_t count, StringRef noun) {
  return formatted("{:N} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string digestOf(StringRef bytes) { return llvm::utohexstr(llvm::xxh3_64bits(bytes), true, 16); }

std::uint64_t parseSize(StringRef size) {
  const StringRef number = size.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  const std::string suffix = size.drop_front(number.size()).trim().upper();
  StringRef unit = suffix;
  if (!unit.consume_back("IB"))
    unit.consume_back("B");
  const std::size_t power = unit.empty() ? 0 : StringRef("BKMGT").find(unit);
  double value = 0;
  if (number.getAsDouble(value) || value <= 0 || unit.size() > 1 || power == StringRef::npos)
    throw Error("'{}' is not a size; write it like 1500M or 4G", size);
  return static_cast<std::uint64_t>(std::min(value * static_cast<double>(1ULL << (10 * power)), 1e18));
}

} // namespace cushrink
