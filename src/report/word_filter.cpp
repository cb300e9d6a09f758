#include "cushrink/report/word_filter.h"

#include <link.h>

namespace cushrink {
namespace {

/// The part of this program that holds its strings.
std::vector<StringRef> ownConstants() {
  std::vector<StringRef> segments;
  dl_iterate_phdr(
      [](dl_phdr_info *program, std::size_t, void *found) {
        for (const auto &segment : llvm::ArrayRef(program->dlpi_phdr, program->dlpi_phnum))
          if (segment.p_type == PT_LOAD && segment.p_flags == PF_R)
            static_cast<std::vector<StringRef> *>(found)->emplace_back(
                // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
                reinterpret_cast<const char *>(program->dlpi_addr + segment.p_vaddr), segment.p_filesz);
        return 1;
      },
      &segments);
  return segments;
}

} // namespace

WordFilter::WordFilter(const Words &secrets) : stopped_(llvm::from_range, secrets) {
  llvm::for_each(ownConstants(), [&](StringRef constants) { allow(constants); });
}

// The constants lie between a sanitizer's red zones.
__attribute__((no_sanitize("address"))) void WordFilter::allow(StringRef text) {
  std::string word;
  for (const char *at = text.begin(); at <= text.end(); ++at) {
    if (at != text.end() && isWordCharacter(*at)) {
      word += char(*at);
    } else if (!word.empty()) {
      stopped_.erase(word);
      word.clear();
    }
  }
}

bool WordFilter::stops(StringRef word) const {
  if (stopped_.contains(word))
    return true;
  // A mangled name spells each of its parts after that part's length.
  for (StringRef rest = word.contains("_Z") ? word : ""; !(rest = rest.drop_until(llvm::isDigit)).empty();)
    if (std::size_t length = 0; rest.consumeInteger(10, length))
      rest = rest.drop_front();
    else if (stopped_.contains(rest.take_front(length)))
      return true;
  return false;
}

std::string WordFilter::operator()(StringRef text) const {
  std::string passed;
  const char *copied = text.begin();
  for (const StringRef word : stopped_.empty() ? std::vector<StringRef>() : wordsIn(text)) {
    if (stops(word)) {
      passed.append(copied, word.begin()).append("withheld");
      copied = word.end();
    }
  }
  return passed.append(copied, text.end());
}

Json WordFilter::pass(Json json) const {
  if (json.is_string())
    return (*this)(json.get_ref<const std::string &>());
  if (json.is_structured())
    for (Json &member : json)
      member = pass(std::move(member));
  return json;
}

} // namespace cushrink
