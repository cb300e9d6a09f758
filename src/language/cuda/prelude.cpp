#include "cushrink/language/cuda/prelude.h"

#include <llvm/ADT/DenseMap.h>

namespace cushrink {
namespace {

bool isNamespace(const Declared &declared) { return declared.inside.end != 0; }

/// For a namespace, up to its opening brace.
StringRef ownTextOf(const Declared &declared, StringRef text) {
  return text.slice(declared.span.begin, isNamespace(declared) ? declared.inside.begin : declared.span.end);
}

} // namespace

Prelude::Prelude(std::string text, std::vector<Declared> outline)
    : text_(std::move(text)), outline_(std::move(outline)) {
  const auto declare = [&](StringRef name, int index) {
    const int number = numberOf_.try_emplace(name, numberOf_.size()).first->second;
    declarations_.resize(numberOf_.size());
    declarations_[number].push_back(index);
  };
  for (int index = 0; index < std::ssize(outline_); ++index) {
    const Declared &declared = outline_[index];
    if (declared.names.empty() && !isNamespace(declared))
      declare("", index);
    // To name a namespace, its first opening is enough.
    for (const std::string &name : declared.names)
      if (!isNamespace(declared) || !declares(name))
        declare(name, index);
  }
  for (const Declared &declared : outline_)
    mentions_.push_back(numbersOf(wordsIn(ownTextOf(declared, text_))));
}

std::vector<int> Prelude::numbersOf(const std::vector<StringRef> &words) const {
  std::vector<int> numbers;
  for (const StringRef word : words)
    if (const auto found = numberOf_.find(word); found != numberOf_.end())
      numbers.push_back(found->second);
  llvm::sort(numbers);
  numbers.erase(llvm::unique(numbers), numbers.end());
  return numbers;
}

int Prelude::outermostNamespaceOf(int index) const {
  int number = -1;
  while ((index = outline_[index].parent) >= 0)
    if (!outline_[index].names.empty() && ownTextOf(outline_[index], text_).starts_with("namespace"))
      number = numberOf_.lookup(outline_[index].names.front());
  return number;
}

llvm::BitVector Prelude::neededFor(const std::vector<StringRef> &names) const {
  llvm::BitVector seen(declarations_.size());
  std::vector<int> pending;
  const auto want = [&](const std::vector<int> &numbers) {
    for (const int number : numbers)
      if (!seen[number]) {
        seen.set(number);
        pending.push_back(number);
      }
  };
  llvm::BitVector needed(outline_.size());
  const auto need = [&](int first) {
    for (int index = first; index >= 0 && !needed[index]; index = outline_[index].parent) {
      needed.set(index);
      want(mentions_[index]);
    }
  };
  // What lies in a namespace waits until something names that.
  llvm::DenseMap<int, std::vector<int>> waiting;
  for (want(numbersOf(names)); !pending.empty();) {
    const int name = pending.back();
    pending.pop_back();
    llvm::for_each(waiting.lookup(name), need);
    for (const int index : declarations_[name]) {
      if (const int space = outermostNamespaceOf(index); space < 0 || seen[space])
        need(index);
      else
        waiting[space].push_back(index);
    }
  }
  return needed;
}

llvm::BitVector Prelude::neededBy(StringRef code) const {
  const std::vector<StringRef> words = wordsIn(code);
  // What the language uses without naming it.
  std::vector<StringRef> implied = {"", "std"};
  if (code.contains("<<<"))
    implied.insert(implied.end(),
                   {"__cudaPushCallConfiguration", "cudaLaunchDevice", "cudaGetParameterBuffer",
                    "__cudaCDP2GetParameterBufferV2", "__cudaCDP2LaunchDeviceV2"});
  if (llvm::is_contained(words, "auto") || llvm::is_contained(words, "for"))
    implied.emplace_back("initializer_list");
  if (llvm::is_contained(words, "typeid"))
    implied.emplace_back("type_info");
  if (code.contains("<=>"))
    implied.insert(implied.end(), {"partial_ordering", "weak_ordering", "strong_ordering"});
  if (llvm::is_contained(words, "__builtin_source_location"))
    implied.emplace_back("source_location");
  llvm::BitVector needed = neededFor(words);
  return needed |= neededFor(implied);
}

std::string Prelude::textOf(const llvm::BitVector &declarations) const {
  if (outline_.empty())
    return text_;
  std::string slice;
  std::vector<int> open;
  const auto closeUpTo = [&](int parent) {
    for (; !open.empty() && open.back() != parent; open.pop_back())
      slice += "}\n";
  };
  for (const unsigned index : declarations.set_bits()) {
    closeUpTo(outline_[index].parent);
    if (isNamespace(outline_[index]))
      open.push_back(static_cast<int>(index));
    slice += ownTextOf(outline_[index], text_);
    slice += '\n';
  }
  closeUpTo(-1);
  return slice;
}

} // namespace cushrink
