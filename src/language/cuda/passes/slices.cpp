#include "cushrink/language/cuda/slices.h"

namespace cushrink::passes {
namespace {

using Part = DependencyGraph::Part;
using PartKind = DependencyGraph::PartKind;

/// The roots, less the bodies that come with a root function.
std::vector<Part> separateRoots(const Slicer &slicer) {
  std::vector<Part> roots;
  for (const Part &part : slicer.roots())
    if (part.kind != PartKind::FunctionBody || roots.empty() || roots.back().span.end != part.span.end)
      roots.push_back(part);
  return roots;
}

Candidate releaseAll(const Slicer &slicer, llvm::function_ref<bool(const Part &)> chosen) {
  Edits edits;
  for (const Part &root : separateRoots(slicer))
    if (chosen(root))
      edits.push_back({root.span, "", EditKind::Release});
  return {edits};
}

} // namespace

Candidates sliceFromSuspect(const Slicer &slicer, const Source &source, const Clues &clues) {
  const Node suspect = slicer.partAt(clues.suspectOffset);
  if (suspect == noNode)
    return {};
  return {{{insert(source.text.size(), "\n")}, {suspect}}};
}

Candidates sliceFromSource(const Slicer &slicer, const Source &source, const Clues & /*clues*/) {
  const auto releaseBelow = [&](Origins::Role kept) {
    return releaseAll(slicer, [&](const Part &root) {
      const Origins::File *file = source.origins.at(root.span.end - 1).file;
      return file != nullptr && file->role < kept;
    });
  };
  Candidates candidates = {releaseBelow(Origins::Role::Source), releaseBelow(Origins::Role::UsersHeader)};
  if (candidates.front().edits.size() == candidates.back().edits.size())
    candidates.pop_back();
  return candidates;
}

/// What a header's plain host functions do is seldom why a front end fails, and in a library such as pybind11
/// any one of them leads to all the others.
Candidates sliceShallowly(const Slicer &slicer, const Source &source, const Clues &clues) {
  constexpr std::size_t leastBytes = 50'000;
  Candidates candidates = clues.inFrontEnd && source.text.size() > leastBytes
                              ? sliceFromSource(slicer, source, clues)
                              : Candidates();
  if (candidates.empty())
    return {};
  candidates.resize(1);
  for (const Part &body : slicer.parts()) {
    if (body.kind != PartKind::FunctionBody || slicer.parts()[body.parent].kind != PartKind::Active)
      continue;
    const Origins::File *file = source.origins.at(body.span.begin).file;
    if (file != nullptr && file->role != Origins::Role::Source && !body.span.contains(clues.suspectOffset) &&
        !containsAny(StringRef(source.text).slice(slicer.parts()[body.parent].span.begin, body.span.begin),
                     {"constexpr", "consteval", "auto", "__device__", "always_inline", "__forceinline__"}))
      candidates.front().edits.push_back({body.span, ";"});
  }
  return candidates;
}

Candidates sliceUnused(const Slicer &slicer, const Source & /*source*/, const Clues & /*clues*/) {
  return {releaseAll(slicer, [](const Part &root) {
    return root.kind != PartKind::Active && root.kind != PartKind::Kernel;
  })};
}

Candidates releaseRoots(const Slicer &slicer, const Source & /*source*/, const Clues & /*clues*/) {
  Candidates candidates;
  const std::vector<Part> roots = separateRoots(slicer);
  for (const Part &root : llvm::reverse(roots))
    candidates.push_back({{{root.span, "", EditKind::Release}}});
  return candidates;
}

} // namespace cushrink::passes
