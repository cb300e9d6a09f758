#include "cushrink/syntax/dependencies.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseSet.h>

#include <numeric>

namespace cushrink {

using PartKind = DependencyGraph::PartKind;

Node DependencyGraph::partAt(Offset offset) const {
  Node part = llvm::partition_point(parts, [&](const Part &each) { return each.span.begin <= offset; }) -
              parts.begin() - 1;
  while (part != noNode && !parts[part].span.contains(offset))
    part = parts[part].parent;
  return part;
}

/// Liveness spreading from roots.
struct Slicer::Flood {
  struct Arrival {
    Node node;
    Node from;
    Offset at;
  };

  explicit Flood(const Slicer &slicer)
      : slicer(slicer), missing(slicer.graph_.thresholds), cut(slicer.textSize_ + 1) {}
  bool isLive(Node node) const { return missing[node] == 0; }
  void forbid(Node node) { missing[node] = forbidden; }

  void spreadFrom(Node root, Offset at = noOffset) {
    if (isLive(root) || missing[root] == forbidden)
      return;
    missing[root] = 0;
    std::size_t next = arrivals.size();
    for (arrivals.push_back({root, noNode, at}); next < arrivals.size(); ++next) {
      const Node node = arrivals[next].node;
      for (std::uint32_t index = slicer.firstEdge_[node]; index < slicer.firstEdge_[node + 1]; ++index) {
        const DependencyGraph::Edge &edge = slicer.graph_.edges[index];
        std::uint16_t &left = missing[edge.to];
        if (left == 0 || left == forbidden || (edge.at != noOffset && cut[edge.at]))
          continue;
        if (--left == 0)
          arrivals.push_back({edge.to, node, edge.at});
      }
    }
  }

  static constexpr std::uint16_t forbidden = UINT16_MAX;
  const Slicer &slicer;
  std::vector<std::uint16_t> missing;
  llvm::BitVector cut;
  std::vector<Arrival> arrivals;
};

Slicer::Slicer(DependencyGraph graph, const Tokens &tokens)
    : graph_(std::move(graph)), tokens_(tokens), textSize_(tokens.text().size()),
      firstEdge_(graph_.thresholds.size() + 2) {
  for (const DependencyGraph::Edge &edge : graph_.edges)
    ++firstEdge_[edge.from + 2];
  std::partial_sum(firstEdge_.begin(), firstEdge_.end(), firstEdge_.begin());
  std::vector<DependencyGraph::Edge> ordered(graph_.edges.size());
  for (const DependencyGraph::Edge &edge : graph_.edges)
    ordered[firstEdge_[edge.from + 1]++] = edge;
  graph_.edges = std::move(ordered);
  chooseRoots();
}

void Slicer::chooseRoots() {
  const std::vector<DependencyGraph::Part> &parts = graph_.parts;
  Flood flood(*this);
  // Code uses what stands above it, so going upwards finds few roots that each reach much.
  for (const PartKind kind : {PartKind::Kernel, PartKind::Active, PartKind::Inert, PartKind::ClassBody,
                              PartKind::FunctionBody, PartKind::Namespace}) {
    for (Node part = parts.size(); part-- > 0;) {
      if (parts[part].kind != kind || (flood.isLive(part) && kind != PartKind::Kernel))
        continue;
      roots_.push_back(part);
      flood.spreadFrom(part, parts[part].span.begin);
      // A function that is compiled brings its body, which is the next part.
      if (kind <= PartKind::Active && part + 1 < parts.size() && parts[part + 1].parent == part &&
          parts[part + 1].kind == PartKind::FunctionBody) {
        roots_.push_back(part + 1);
        flood.spreadFrom(part + 1, parts[part].span.begin);
      }
    }
  }
  llvm::sort(roots_);
  roots_.erase(llvm::unique(roots_), roots_.end());

  std::vector<std::int64_t> weight(graph_.thresholds.size());
  for (Node part = 0; part < parts.size(); ++part) {
    const int size = tokens_.within(parts[part].span).size();
    weight[part] += size;
    if (parts[part].parent != noNode)
      weight[parts[part].parent] -= size;
  }
  for (const Flood::Arrival &arrival : llvm::reverse(flood.arrivals)) {
    if (arrival.from != noNode)
      weight[arrival.from] += weight[arrival.node];
    if (arrival.at != noOffset)
      weightUpTo_.emplace_back(arrival.at, weight[arrival.node]);
  }
  llvm::sort(weightUpTo_);
  for (std::size_t at = 1; at < weightUpTo_.size(); ++at)
    weightUpTo_[at].second += weightUpTo_[at - 1].second;
}

std::vector<DependencyGraph::Part> Slicer::roots() const {
  std::vector<DependencyGraph::Part> found;
  for (const Node root : roots_)
    found.push_back(graph_.parts[root]);
  return found;
}

std::size_t Slicer::tokensBehind(const Edit &edit) const {
  const auto totalBefore = [&](Offset offset) {
    const auto next =
        llvm::partition_point(weightUpTo_, [&](const auto &entry) { return entry.first < offset; });
    return next == weightUpTo_.begin() ? 0 : next[-1].second;
  };
  return totalBefore(edit.span.end) - totalBefore(edit.span.begin);
}

bool Slicer::addMembers(Flood &flood) const {
  const std::size_t before = flood.arrivals.size();
  std::vector<Node> members;
  for (const auto [node, part] : llvm::enumerate(graph_.parts))
    if (part.parent != noNode && flood.isLive(part.parent) && part.kind < PartKind::Namespace &&
        graph_.parts[part.parent].kind != PartKind::Namespace)
      members.push_back(node);
  for (const Node member : members)
    flood.spreadFrom(member);
  return flood.arrivals.size() > before;
}

bool Slicer::addNamesakes(Flood &flood) const {
  const std::size_t before = flood.arrivals.size();
  llvm::DenseSet<StringRef> names;
  std::vector<Node> bodies;
  int at = 0;
  const auto readUpTo = [&](int end) {
    for (; at < end; ++at)
      if (tokens_.is(at, TokenKind::Word))
        names.insert(tokens_[at]);
  };
  for (const auto [node, part] : llvm::enumerate(graph_.parts)) {
    if (flood.isLive(node) || (part.parent != noNode && !flood.isLive(part.parent)))
      continue;
    const TokenRange dead = tokens_.within(part.span);
    readUpTo(dead.first);
    at = std::max(at, dead.last + 1);
    if (part.kind > PartKind::Namespace)
      bodies.push_back(node);
  }
  readUpTo(tokens_.size());
  for (const Node body : bodies)
    flood.spreadFrom(body);
  for (const StringRef name : names)
    for (const std::string &key : {name.str(), name.str() + "<>"})
      if (const auto demand = graph_.demands.find(key); demand != graph_.demands.end())
        flood.spreadFrom(demand->second);
  return flood.arrivals.size() > before;
}

EditSet Slicer::withDeadCode(const Selection &selection) const {
  const std::vector<DependencyGraph::Part> &parts = graph_.parts;
  Flood flood(*this);
  EditSet result;
  std::vector<StringRef> names(selection.demanded.begin(), selection.demanded.end());
  Words definitions;
  for (const std::string &name : selection.demanded)
    definitions.push_back(name + "<>");
  llvm::append_range(names, definitions);
  for (const Edit &edit : llvm::make_second_range(selection.edits.edits())) {
    if (edit.kind == EditKind::Release)
      continue;
    result.impose(edit);
    // What a copy refers to is still referred to.
    if (edit.copiedFrom == noOffset)
      flood.cut.set(edit.span.begin, edit.span.end);
    if (selection.roots.empty() && edit.copiedFrom == noOffset)
      llvm::append_range(names, wordsIn(edit.text));
  }
  for (const Edit &edit : llvm::make_second_range(result.edits()))
    if (edit.copiedFrom != noOffset)
      flood.cut.reset(edit.copiedFrom, std::min<std::size_t>(edit.copiedFrom + edit.text.size(), textSize_));
  const bool copies =
      llvm::any_of(result.edits(), [](const auto &entry) { return entry.second.copiedFrom != noOffset; });
  for (Node part = 0; part < parts.size() && !copies; ++part)
    if (result.covers(parts[part].span))
      flood.forbid(part);
  for (const Node root : selection.roots.empty() ? roots_ : selection.roots)
    if (!selection.roots.empty() || !selection.edits.covers(parts[root].span))
      flood.spreadFrom(root);
  for (const StringRef name : names)
    if (const auto demand = graph_.demands.find(name); demand != graph_.demands.end())
      flood.spreadFrom(demand->second);
  for (bool grows = selection.margin >= Selection::Names; grows;) {
    grows = addMembers(flood);
    grows = (addNamesakes(flood) || grows) && selection.margin == Selection::AllNames;
  }
  if (selection.margin >= Selection::Members)
    addMembers(flood);
  for (Node part = 0; part < parts.size(); ++part)
    if (!flood.isLive(part) && !result.covers(parts[part].span))
      result.impose({parts[part].span, parts[part].kind == PartKind::FunctionBody ? ";" : ""});
  return result;
}

} // namespace cushrink
