#pragma once

#include "cushrink/syntax/tokens.h"

#include <llvm/ADT/StringMap.h>

#include <set>

namespace cushrink {

using Node = std::uint32_t;
constexpr Node noNode = UINT32_MAX;

/// What each piece of a text needs. A node is live once `thresholds[node]` of the edges into it come from
/// live nodes, so a node can stand for "all of these" as well as "any of these".
struct DependencyGraph {
  enum class PartKind : std::uint8_t {
    /// A declaration that costs the compiler nothing unless it is used, such as a template.
    Inert,
    /// One that is compiled even if nothing uses it.
    Active,
    /// A kernel, or the declaration that fails: kept until it is released, whether or not anything uses it.
    Kernel,
    Namespace,
    /// Dead bodies leave a declaration behind.
    FunctionBody,
    ClassBody,
  };
  /// A piece of the text that goes when it is dead. Part `n` is node `n`; parts are in order, outer ones
  /// first.
  struct Part {
    Span span;
    Node parent;
    PartKind kind;
  };
  struct Edge {
    Node from;
    Node to;
    /// Where the text makes this reference. An edit there cuts the edge.
    Offset at;
  };

  std::vector<Part> parts;
  std::vector<std::uint16_t> thresholds;
  std::vector<Edge> edges;
  /// For each name, the node that brings back every declaration of it. With `<>` after the name of a
  /// template, the one that brings back its specialisations, and its body where a declaration will not do.
  llvm::StringMap<Node> demands;

  /// The innermost part around an offset; `noNode` if there is none.
  Node partAt(Offset offset) const;
};

/// Edits in the making, and what they have turned out to need.
struct Selection {
  EditSet edits;
  std::vector<Node> roots;
  /// Names that the compiler missed, or that new text uses.
  std::set<std::string> demanded;
  /// For when no name tells what is missing, each keeping more than the one before.
  enum Margin : std::uint8_t {
    None,
    /// Every live class has all of its members.
    Members,
    /// And whatever bears a name that this text mentions is there, with its body.
    Names,
    /// The same over and over, which leans on no reference that the parser has resolved.
    AllNames,
  };
  Margin margin = None;
};

/// Follows any edit through to all the code that it leaves unused.
class Slicer {
public:
  Slicer(DependencyGraph graph, const Tokens &tokens);

  /// The parts that keep the whole text live. Without edits nothing is dead.
  std::vector<DependencyGraph::Part> roots() const;
  llvm::ArrayRef<DependencyGraph::Part> parts() const { return graph_.parts; }
  Node partAt(Offset offset) const { return graph_.partAt(offset); }
  bool knows(StringRef name) const { return graph_.demands.contains(name); }

  /// The selected edits, and the deletion of whatever is dead after them.
  EditSet withDeadCode(const Selection &selection) const;

  /// An upper estimate of the tokens that die with this edit, beyond its own.
  std::size_t tokensBehind(const Edit &edit) const;

private:
  struct Flood;
  void chooseRoots();
  /// Each returns whether more has come to life.
  bool addMembers(Flood &flood) const;
  bool addNamesakes(Flood &flood) const;

  DependencyGraph graph_;
  const Tokens &tokens_;
  std::size_t textSize_;
  /// `graph_.edges` is ordered by `from`; these are where each node's begin.
  std::vector<std::uint32_t> firstEdge_;
  std::vector<Node> roots_;
  /// Offsets in order, each with the running total of the tokens first reached from there.
  std::vector<std::pair<Offset, std::size_t>> weightUpTo_;
};

} // namespace cushrink
