#include "cushrink/explain/diff.h"

namespace cushrink {
namespace {

using Lines = llvm::SmallVector<StringRef>;
constexpr std::size_t context = 2;

/// With their line ends, so that the patch applies to a CRLF file too.
Lines splitLines(StringRef text) {
  Lines lines;
  for (; !text.empty(); text = text.drop_front(lines.back().size()))
    lines.push_back(text.take_front(std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

void append(std::string &diff, char sign, llvm::ArrayRef<StringRef> lines) {
  for (const StringRef line : lines)
    diff += sign + line.str() + (line.ends_with("\n") ? "" : "\n\\ No newline at end of file\n");
}

/// The hunk in which `oldCount` lines from `first` on become `newCount`.
std::string hunk(const Lines &a, const Lines &b, std::size_t first, std::size_t oldCount,
                 std::size_t newCount) {
  const std::size_t before = std::min(first, context);
  const std::size_t after = std::min(a.size() - first - oldCount, context);
  std::string text = formatted("@@ -{0},{1} +{0},{2} @@\n", first - before + 1, before + oldCount + after,
                               before + newCount + after);
  append(text, ' ', llvm::ArrayRef(a).slice(first - before, before));
  append(text, '-', llvm::ArrayRef(a).slice(first, oldCount));
  append(text, '+', llvm::ArrayRef(b).slice(first, newCount));
  append(text, ' ', llvm::ArrayRef(a).slice(first + oldCount, after));
  return text;
}

/// patch(1) ends a name at its first blank unless a tab follows, and reads one in quotes as C does.
std::string headerName(StringRef name) {
  if (name.find_first_of("\"\\\t\n") == StringRef::npos)
    return name.str() + (name.contains(' ') ? "\t" : "");
  std::string quoted;
  llvm::raw_string_ostream(quoted).write_escaped(name);
  return '"' + quoted + '"';
}

} // namespace

std::string unifiedDiff(StringRef oldName, StringRef oldText, StringRef newName, StringRef newText) {
  const Lines a = splitLines(oldText);
  const Lines b = splitLines(newText);
  std::string diff = formatted("--- {}\n+++ {}\n", headerName(oldName), headerName(newName));
  if (a.size() != b.size()) {
    const std::size_t head = std::ranges::mismatch(a, b).in1 - a.begin();
    const std::size_t tail =
        std::mismatch(a.rbegin(), a.rend() - head, b.rbegin(), b.rend() - head).first - a.rbegin();
    return diff + hunk(a, b, head, a.size() - head - tail, b.size() - head - tail);
  }
  for (std::size_t first = 0; first < a.size(); ++first) {
    if (a[first] == b[first])
      continue;
    std::size_t last = first;
    for (std::size_t at = first; at < std::min(a.size(), last + 2 * context + 1); ++at)
      last = a[at] != b[at] ? at : last;
    diff += hunk(a, b, first, last - first + 1, last - first + 1);
    first = last;
  }
  return diff;
}

} // namespace cushrink
