#pragma once

#include "cushrink/system/text.h"

#include <compare>
#include <map>

namespace cushrink {

using Offset = std::uint32_t;
constexpr Offset noOffset = UINT32_MAX;

/// The bytes from `begin` up to `end`.
struct Span {
  Offset begin = 0;
  Offset end = 0;

  Offset size() const { return end - begin; }
  bool contains(Offset offset) const { return begin <= offset && offset < end; }
  bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  auto operator<=>(const Span &) const = default;
};

enum class EditKind : std::uint8_t {
  /// The blanks beside it have a meaning, and stay.
  Exact,
  Plain,
  /// Deletes an item of a list. A separator that is left with nothing after it goes too.
  ListItem,
  /// Changes no text: lets the declarations in the span go unless something that stays needs them.
  Release,
};

struct Edit {
  Span span;
  std::string text;
  EditKind kind = EditKind::Plain;
  /// Where the new text was copied from, so that it keeps its place in the user's files.
  Offset copiedFrom = noOffset;
};

using Edits = std::vector<Edit>;

inline Edit erase(Span span) { return {span, ""}; }
inline Edit insert(Offset at, std::string text) { return {{at, at}, std::move(text)}; }

/// Edits that make sense only together. The first is the subject: when that has gone, so has the candidate.
struct Candidate {
  Edits edits;
  /// If not empty, only what these nodes of the dependency graph need is kept.
  std::vector<std::uint32_t> roots;
};

using Candidates = std::vector<Candidate>;

/// Edits of one text that do not overlap, merged from any number of candidates.
class EditSet {
public:
  /// Adds all of the edits, or none if they clash with those present or their subject has gone.
  /// An edit swallows those inside it.
  bool add(const Edits &edits);
  /// Adds one edit that swallows whatever it touches.
  void impose(Edit edit);
  bool covers(Span span) const;
  const std::map<Span, Edit> &edits() const { return edits_; }

  /// The edits as they must be applied: in order, with lists tidied and neighbouring tokens kept apart.
  Edits finish(StringRef text) const;

private:
  std::map<Span, Edit>::const_iterator firstTouching(Span span) const;
  bool clashes(const Edit &edit) const;
  std::map<Span, Edit> edits_;
};

/// Applies edits that are in order and do not overlap.
std::string applyEdits(StringRef text, const Edits &edits);
/// The same for edits in any order. Insertions at one place keep theirs, before an edit that starts there.
std::string appliedInOrder(StringRef text, Edits edits);

/// The text after one candidate.
std::string applyCandidate(StringRef text, const Edits &edits);

} // namespace cushrink
