#include "cushrink/syntax/prelude.h"

#include <llvm/ADT/DenseSet.h>

#include <set>

namespace cushrink {

Prelude::Prelude(std::string text, std::vector<Declared> outline)
    : text_(std::move(text)), outline_(std::move(outline)) {
  for (int index = 0; index < std::ssize(outline_); ++index) {
    const Declared &declared = outline_[index];
    const bool isNamespace = declared.inside.end != 0;
    if (declared.names.empty() && !isNamespace)
      byName_[""].push_back(index);
    // To name a namespace, its first opening is enough.
    for (const std::string &name : declared.names)
      if (!isNamespace || !byName_.contains(name))
        byName_[name].push_back(index);
  }
}

std::string Prelude::sliceFor(StringRef code) const {
  if (outline_.empty())
    return text_;
  const StringRef text = text_;
  llvm::DenseSet<StringRef> seen;
  std::vector<StringRef> pending;
  const auto want = [&](const std::vector<StringRef> &names) {
    for (const StringRef name : names)
      if (seen.insert(name).second)
        pending.push_back(name);
  };
  want(wordsIn(code));
  // What the language uses without naming it.
  want({"", "initializer_list"});
  if (code.contains("<<<"))
    want({"__cudaPushCallConfiguration", "cudaLaunchDevice", "cudaGetParameterBuffer",
          "__cudaCDP2GetParameterBufferV2", "__cudaCDP2LaunchDeviceV2"});
  if (seen.contains("typeid"))
    want({"type_info"});

  std::set<int> needed;
  while (!pending.empty()) {
    const auto found = byName_.find(pending.back());
    pending.pop_back();
    for (const int first : found == byName_.end() ? llvm::ArrayRef<int>() : llvm::ArrayRef(found->second)) {
      for (int index = first; index >= 0 && needed.insert(index).second; index = outline_[index].parent) {
        const Declared &declared = outline_[index];
        want(wordsIn(text.slice(declared.span.begin,
                                declared.inside.end != 0 ? declared.inside.begin : declared.span.end)));
      }
    }
  }

  std::string slice;
  std::vector<int> open;
  const auto closeUpTo = [&](int parent) {
    for (; !open.empty() && open.back() != parent; open.pop_back())
      slice += "}\n";
  };
  for (const int index : needed) {
    const Declared &declared = outline_[index];
    closeUpTo(declared.parent);
    if (declared.inside.end != 0)
      open.push_back(index);
    slice +=
        text.slice(declared.span.begin, declared.inside.end != 0 ? declared.inside.begin : declared.span.end);
    slice += '\n';
  }
  closeUpTo(-1);
  return slice;
}

} // namespace cushrink
