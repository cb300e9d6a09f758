#include "cushrink/system/regex.h"

#include "cushrink/system/error.h"

#include <llvm/Support/Regex.h>

#include <array>
#include <pcre2.h>

namespace cushrink {

Regex::Regex(const std::string &expression) {
  std::string source = expression;
  // The C++ library's ECMAScript has these short names for classes too.
  for (const auto &[shorthand, name] :
       {std::pair("[:d:]", "[:digit:]"), {"[:s:]", "[:space:]"}, {"[:w:]", "[:word:]"}})
    source = cushrink::replaceAll(source, shorthand, name);
  const std::unique_ptr<pcre2_compile_context, void (*)(pcre2_compile_context *)> context(
      pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_BAD_ESCAPE_IS_LITERAL);
  int failure = 0;
  std::size_t offset = 0;
  pcre2_code *code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                   PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF,
                                   &failure, &offset, context.get());
  if (code == nullptr) {
    std::array<char, 256> message{};
    pcre2_get_error_message(failure, reinterpret_cast<PCRE2_UCHAR *>(message.data()), message.size());
    throw Error("'{}' is not a valid regular expression: {}", expression, StringRef(message.data()));
  }
  compiled_.reset(code, pcre2_code_free);
}

std::vector<StringRef> Regex::search(StringRef text) const {
  const auto *code = static_cast<const pcre2_code *>(compiled_.get());
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data *)> match(
      pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  std::vector<StringRef> groups;
  if (pcre2_match(code, (text.empty() ? StringRef("") : text).bytes_begin(), text.size(), 0, 0, match.get(),
                  nullptr) < 0)
    return groups;
  const std::size_t *ends = pcre2_get_ovector_pointer(match.get());
  for (std::size_t group = 0; group < pcre2_get_ovector_count(match.get()); ++group)
    groups.push_back(text.slice(ends[2 * group], ends[2 * group + 1]));
  return groups;
}

std::string Regex::replaceAll(StringRef text, StringRef with) const {
  std::string result(text.size() + 1, '\0');
  for (int status = PCRE2_ERROR_NOMEMORY; status == PCRE2_ERROR_NOMEMORY;) {
    std::size_t size = result.size();
    status = pcre2_substitute(
        static_cast<const pcre2_code *>(compiled_.get()), (text.empty() ? StringRef("") : text).bytes_begin(),
        text.size(), 0, PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_LITERAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH,
        nullptr, nullptr, with.bytes_begin(), with.size(), reinterpret_cast<PCRE2_UCHAR *>(result.data()),
        &size);
    result.resize(status >= 0 || status == PCRE2_ERROR_NOMEMORY ? size : 0);
  }
  return result;
}

std::string Regex::escape(StringRef text) { return llvm::Regex::escape(text); }

} // namespace cushrink
