#include "cushrink/language/cuda/prelude.h"

#include <llvm/ADT/DenseSet.h>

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
  for (int index = 0; index < std::ssize(outline_); ++index) {
    const Declared &declared = outline_[index];
    if (declared.names.empty() && !isNamespace(declared))
      byName_[""].push_back(index);
    // To name a namespace, its first opening is enough.
    for (const std::string &name : declared.names)
      if (!isNamespace(declared) || !byName_.contains(name))
        byName_[name].push_back(index);
  }
}

StringRef Prelude::outermostNamespaceOf(int index) const {
  StringRef name;
  while ((index = outline_[index].parent) >= 0)
    if (!outline_[index].names.empty() && ownTextOf(outline_[index], text_).starts_with("namespace"))
      name = outline_[index].names.front();
  return name;
}

std::set<int> Prelude::neededFor(const std::vector<StringRef> &names) const {
  llvm::DenseSet<StringRef> seen;
  std::vector<StringRef> pending;
  const auto want = [&](const std::vector<StringRef> &more) {
    llvm::copy_if(more, std::back_inserter(pending),
                  [&](StringRef name) { return seen.insert(name).second; });
  };
  std::set<int> needed;
  const auto need = [&](int first) {
    for (int index = first; index >= 0 && needed.insert(index).second; index = outline_[index].parent)
      want(wordsIn(ownTextOf(outline_[index], text_)));
  };
  // What lies in a namespace waits until something names that.
  llvm::StringMap<std::vector<int>> waiting;
  for (want(names); !pending.empty();) {
    const StringRef name = pending.back();
    pending.pop_back();
    llvm::for_each(waiting.lookup(name), need);
    for (const int index : byName_.lookup(name)) {
      if (const StringRef space = outermostNamespaceOf(index); space.empty() || seen.contains(space))
        need(index);
      else
        waiting[space].push_back(index);
    }
  }
  return needed;
}

std::string Prelude::sliceFor(StringRef code) const {
  if (outline_.empty())
    return text_;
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
  std::set<int> needed = neededFor(words);
  needed.merge(neededFor(implied));

  std::string slice;
  std::vector<int> open;
  const auto closeUpTo = [&](int parent) {
    for (; !open.empty() && open.back() != parent; open.pop_back())
      slice += "}\n";
  };
  for (const int index : needed) {
    closeUpTo(outline_[index].parent);
    if (isNamespace(outline_[index]))
      open.push_back(index);
    slice += ownTextOf(outline_[index], text_);
    slice += '\n';
  }
  closeUpTo(-1);
  return slice;
}

} // namespace cushrink
