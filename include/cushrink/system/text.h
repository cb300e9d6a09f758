#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FormatVariadic.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

template <> struct llvm::format_provider<std::filesystem::path> {
  static void format(const std::filesystem::path &path, raw_ostream &out, StringRef /*style*/) {
    out << path.string();
  }
};

namespace cushrink {

using llvm::StringRef;
using Words = std::vector<std::string>;

/// Fills each `{}` of the pattern. `{{` is a literal brace.
template <class... Values> std::string formatted(const char *pattern, const Values &...values) {
  return llvm::formatv(pattern, values...).str();
}

inline bool isOneOf(StringRef word, std::initializer_list<StringRef> choices) {
  return llvm::is_contained(choices, word);
}

inline bool containsAny(StringRef text, std::initializer_list<StringRef> parts) {
  return llvm::any_of(parts, [&](StringRef part) { return text.contains(part); });
}

inline bool startsWithAny(StringRef text, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return text.starts_with(prefix); });
}

inline bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); }

/// The lines of a text, without their LF or CRLF.
std::vector<StringRef> linesOf(StringRef text);

/// Every run of word characters that does not start with a digit, wherever it stands.
std::vector<StringRef> wordsIn(StringRef text);

/// The text between the first `open` and the next `close`; empty if either is missing.
StringRef between(StringRef text, StringRef open, StringRef close);

std::string replaceAll(StringRef text, StringRef from, StringRef to);

/// Of another program's output, as much as a message or a JSON field of ours quotes.
constexpr std::size_t mostQuotedOutput = 8000;

/// At most `limit` bytes of the text, marked when cut.
std::string shortened(StringRef text, std::size_t limit);

/// Valid UTF-8 without colour codes or other control characters, fit for a terminal or a report.
std::string printable(StringRef text);

/// "1 test", "1,204 tests".
std::string counted(std::size_t count, StringRef noun);

/// Sixteen hexadecimal digits that identify the bytes.
std::string digestOf(StringRef bytes);

/// Reads "1500M", "2G" or a number of bytes.
std::uint64_t parseSize(StringRef size);

} // namespace cushrink
