#include "cushrink/syntax/edit.h"

namespace cushrink {
namespace {

/// An insertion touches only an edit that lies on both sides of it, or another insertion at the same place.
bool touch(Span a, Span b) { return a == b || (a.begin < b.end && b.begin < a.end); }

bool wouldFuse(char left, char right) {
  constexpr StringRef operators = "+-*/%&|<=!:.^";
  return (isWordCharacter(left) && (isWordCharacter(right) || right == '"')) ||
         ((operators.contains(left) || left == '>') && operators.contains(right) &&
          !(left == '>' && right == ':'));
}

void dropDanglingSeparator(StringRef text, Offset earliest, Edit &edit) {
  const StringRef before = text.slice(earliest, edit.span.begin).rtrim();
  const StringRef after = text.drop_front(edit.span.end).ltrim();
  if (!after.empty() && StringRef(")]>{};").contains(after.front()) &&
      (before.ends_with(",") || (before.ends_with(":") && after.front() == '{')))
    edit.span.begin = earliest + before.size() - 1;
}

void keepApart(StringRef text, Edit &edit) {
  const char left = edit.span.begin > 0 ? text[edit.span.begin - 1] : '\n';
  const char right = edit.span.end < text.size() ? text[edit.span.end] : '\n';
  if (right == '#' && !(edit.text.empty() ? left == '\n' : edit.text.back() == '\n'))
    edit.text += '\n';
  if (wouldFuse(edit.text.empty() ? left : edit.text.back(), right))
    edit.text += ' ';
  if (edit.text.starts_with("#") && left != '\n')
    edit.text.insert(0, "\n");
  if (!edit.text.empty() && wouldFuse(left, edit.text.front()))
    edit.text.insert(0, " ");
}

} // namespace

std::map<Span, Edit>::const_iterator EditSet::firstTouching(Span span) const {
  auto at = edits_.lower_bound({span.begin, 0});
  if (at != edits_.begin() && touch(std::prev(at)->first, span))
    return std::prev(at);
  if (at != edits_.end() && at->first.size() == 0 && !touch(at->first, span))
    ++at;
  return at != edits_.end() && touch(at->first, span) ? at : edits_.end();
}

bool EditSet::covers(Span span) const {
  const auto at = firstTouching(span);
  return at != edits_.end() && at->first.contains(span);
}

bool EditSet::clashes(const Edit &edit) const {
  for (auto at = firstTouching(edit.span); at != edits_.end() && touch(at->first, edit.span); ++at) {
    const Edit &old = at->second;
    if (old.span == edit.span) {
      if (old.text != edit.text && !old.text.empty() && !edit.text.empty())
        return true;
    } else if (edit.span.contains(old.span)) {
      // A copy was made before the older edit, and would undo it.
      if (edit.copiedFrom != noOffset)
        return true;
    } else if (!old.span.contains(edit.span)) {
      return true;
    }
  }
  return false;
}

void EditSet::impose(Edit edit) {
  for (auto at = firstTouching(edit.span); at != edits_.end() && touch(at->first, edit.span);
       at = edits_.erase(at)) {
    if (at->first.contains(edit.span) && (at->first != edit.span || at->second.text.empty()))
      return;
    edit.span = {std::min(edit.span.begin, at->first.begin), std::max(edit.span.end, at->first.end)};
  }
  edits_.emplace(edit.span, std::move(edit));
}

bool EditSet::add(const Edits &edits) {
  if (edits.empty() || covers(edits.front().span) ||
      llvm::any_of(edits, [&](const Edit &edit) { return clashes(edit); }))
    return false;
  for (const Edit &edit : edits)
    if (edit.span.size() != 0 || !edit.text.empty())
      impose(edit);
  return true;
}

Edits EditSet::finish(StringRef text) const {
  Edits finished;
  for (const Edit &edit : llvm::make_second_range(edits_)) {
    if (edit.kind == EditKind::Release)
      continue;
    // Edits with only blanks between them become one, so that what follows a list's separator can be seen.
    const StringRef gap = finished.empty() ? "x" : text.slice(finished.back().span.end, edit.span.begin);
    const bool joins =
        gap.empty() || (edit.text.empty() && gap.ltrim().empty() && finished.back().text.empty() &&
                        edit.kind != EditKind::Exact && finished.back().kind != EditKind::Exact);
    if (!joins) {
      finished.push_back(edit);
      continue;
    }
    Edit &last = finished.back();
    if (!last.text.empty() && !edit.text.empty() && wouldFuse(last.text.back(), edit.text.front()))
      last.text += ' ';
    last.copiedFrom = last.text.empty() ? edit.copiedFrom : last.copiedFrom;
    last.text += edit.text;
    last.span.end = edit.span.end;
    last.kind = std::max(last.kind, edit.kind);
  }
  Offset earliest = 0;
  for (Edit &edit : finished) {
    if (edit.kind == EditKind::ListItem && edit.text.empty())
      dropDanglingSeparator(text, earliest, edit);
    keepApart(text, edit);
    earliest = edit.span.end;
  }
  return finished;
}

std::string applyEdits(StringRef text, const Edits &edits) {
  std::string result;
  Offset copied = 0;
  for (const Edit &edit : edits) {
    result += text.slice(copied, edit.span.begin);
    result += edit.text;
    copied = edit.span.end;
  }
  return result += text.drop_front(copied);
}

std::string appliedInOrder(StringRef text, Edits edits) {
  std::ranges::stable_sort(edits, {}, &Edit::span);
  return applyEdits(text, edits);
}

std::string applyCandidate(StringRef text, const Edits &edits) {
  EditSet set;
  set.add(edits);
  return applyEdits(text, set.finish(text));
}

} // namespace cushrink
