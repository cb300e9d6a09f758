#include "cushrink/compiler/command/option.h"

namespace cushrink {
namespace {

using Value = KnownOption::Value;

bool hasGluedValue(const KnownOption &known, StringRef word) {
  if (!word.consume_front(known.name))
    return false;
  if (known.value == Value::Number)
    return llvm::all_of(word, llvm::isDigit);
  // Many options merely start with an o.
  return known.value == Value::Glued && (known.name != "-o" || containsAny(word, {".", "/"}));
}

bool looksLikeFile(StringRef word) {
  const StringRef suffix = word.substr(word.rfind('/') + 1).split('.').second;
  return word.starts_with("@") || (!suffix.empty() && !llvm::isDigit(suffix.front()) && !word.contains('='));
}

} // namespace

Arguments parseArguments(const Words &words, llvm::ArrayRef<KnownOption> table) {
  Arguments parsed;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const StringRef word = words[at];
    if (!word.starts_with("-") || word.size() == 1) {
      parsed.inputs.push_back(words[at]);
      continue;
    }
    Option option{.name = words[at], .words = {words[at]}};
    const auto [name, value] = word.split('=');
    const auto *known = llvm::find_if(
        table, [&](const KnownOption &each) { return isOneOf(name, {each.name, each.longName}); });
    bool takesNext = !word.contains('=') && at + 1 < words.size();
    if (known != table.end()) {
      option.value = value;
      takesNext = takesNext && known->value != Value::None && known->value != Value::Joined;
    } else if (known =
                   llvm::find_if(table, [&](const KnownOption &each) { return hasGluedValue(each, word); });
               known != table.end()) {
      option.value = word.drop_front(known->name.size());
      takesNext = false;
    } else {
      takesNext = takesNext && !words[at + 1].starts_with("-") && !looksLikeFile(words[at + 1]);
    }
    if (takesNext)
      option.words.push_back(option.value = words[++at]);
    if (known != table.end()) {
      option.name = known->name;
      option.role = known->role;
    }
    parsed.options.push_back(option);
  }
  return parsed;
}

} // namespace cushrink
