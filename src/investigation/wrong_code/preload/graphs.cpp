// A graph whose kernels are to be compared is run one node after another, which its edges always allow.

#include "shadow.h"

#include <map>

namespace cushrink::shadowing {
namespace {

struct KernelParameters {
  Handle function;
  Shape grid;
  Shape block;
  unsigned sharedBytes;
  void **pointers;
  void **extra;
  Handle kernel;
  Handle context;
};

struct MemsetParameters {
  Address start;
  std::size_t pitch;
  unsigned value;
  unsigned elementBytes;
  std::size_t width;
  std::size_t height;
};

struct Node {
  Handle handle = nullptr;
  /// For a kernel.
  std::shared_ptr<Kernel> kernel;
  Handle function = nullptr;
  Launch launch;
  /// For anything else: does it in a stream.
  std::function<int(Handle)> start;
};

struct Graph {
  std::vector<Node> nodes;
  /// False if it does more than the nodes do.
  bool isKnown = true;
};

auto &graphs = *new std::map<Handle, Graph>;

void setKernel(Node &node, const KernelParameters &given) {
  node.function = given.function != nullptr ? given.function : given.kernel;
  node.kernel = kernelOf(node.function);
  node.launch.grid = given.grid;
  node.launch.block = given.block;
  node.launch.sharedBytes = given.sharedBytes;
  takeParameters(*node.kernel, given.pointers, given.extra, node.launch);
}

/// Each after those that it depends on.
std::vector<Handle> nodesOf(Handle graph, bool &isKnown) {
  std::size_t count = 0;
  driverDoes("cuGraphGetNodes", graph, Handle(), &count);
  std::vector<Handle> all(count);
  isKnown = isKnown && driverDoes("cuGraphGetNodes", graph, all.data(), &count) &&
            driverDoes("cuGraphGetEdges_v2", graph, Handle(), Handle(), Handle(), &count);
  std::vector<Handle> from(count);
  std::vector<Handle> to(count);
  std::vector<std::uint64_t> kinds(count);
  isKnown = isKnown && (count == 0 || driverDoes("cuGraphGetEdges_v2", graph, from.data(), to.data(),
                                                 kinds.data(), &count));
  std::map<Handle, std::size_t> waiting;
  std::multimap<Handle, Handle> followers;
  for (std::size_t edge = 0; isKnown && edge < count; ++edge) {
    ++waiting[to[edge]];
    followers.emplace(from[edge], to[edge]);
  }
  std::erase_if(all, [&](Handle node) { return waiting.contains(node); });
  for (std::size_t next = 0; next < all.size(); ++next)
    for (auto [edge, end] = followers.equal_range(all[next]); edge != end; ++edge)
      if (--waiting[edge->second] == 0)
        all.push_back(edge->second);
  return all;
}

void addNodes(Handle from, Graph &graph) {
  enum Type : int { IsKernel, Copies, Sets, CallsHost, IsGraph, IsEmpty }; // NOLINT(performance-enum-size)
  for (Handle handle : nodesOf(from, graph.isKnown)) {
    Node node{handle};
    int type = -1;
    driverDoes("cuGraphNodeGetType", handle, &type);
    if (KernelParameters given = {};
        type == IsKernel && driverDoes("cuGraphKernelNodeGetParams_v2", handle, &given)) {
      setKernel(node, given);
      LaunchAttribute cluster;
      LaunchAttribute cooperative;
      driverDoes("cuGraphKernelNodeGetAttribute", handle, LaunchAttribute::Cluster, &cluster.value);
      driverDoes("cuGraphKernelNodeGetAttribute", handle, LaunchAttribute::Cooperative, &cooperative.value);
      node.launch.cluster = {cluster.value[0], cluster.value[1], cluster.value[2]};
      node.launch.cooperative = cooperative.value[0] != 0;
    } else if (std::array<std::uint64_t, 32> copy = {};
               type == Copies && driverDoes("cuGraphMemcpyNodeGetParams", handle, copy.data())) {
      node.start = [copy](Handle stream) { return callDriver("cuMemcpy3DAsync_v2", copy.data(), stream); };
    } else if (MemsetParameters set = {};
               type == Sets && driverDoes("cuGraphMemsetNodeGetParams", handle, &set)) {
      node.start = [set](Handle stream) {
        return callDriver(("cuMemsetD2D" + std::to_string(set.elementBytes * CHAR_BIT) + "Async").c_str(),
                          set.start, std::max(set.pitch, set.width * set.elementBytes), set.value, set.width,
                          set.height, stream);
      };
    } else if (std::array<void *, 2> host = {};
               type == CallsHost && driverDoes("cuGraphHostNodeGetParams", handle, host.data())) {
      node.start = [host](Handle stream) { return callDriver("cuLaunchHostFunc", stream, host[0], host[1]); };
    } else if (Handle child = nullptr;
               type == IsGraph && driverDoes("cuGraphChildGraphNodeGetGraph", handle, &child)) {
      addNodes(child, graph);
    } else if (type != IsEmpty) {
      graph.isKnown = false;
    }
    if (node.kernel || node.start)
      graph.nodes.push_back(std::move(node));
  }
}

} // namespace

void noteGraphCall(const Call &call) {
  const bool isNew = call.name.starts_with("cuGraphInstantiate");
  Graph &graph = graphs[isNew ? *call.at<Handle *>(0) : call.at<Handle>(0)];
  const auto node = std::ranges::find(graph.nodes, call.at<Handle>(1), &Node::handle);
  if (isNew || call.name.starts_with("cuGraphExecUpdate"))
    addNodes(call.at<Handle>(1), graph = {});
  else if (call.name.starts_with("cuGraphExecKernelNodeSetParams") && node != graph.nodes.end())
    setKernel(*node, *call.at<const KernelParameters *>(2));
  else
    graph.isKnown = false;
}

int launchGraph(const Call &call, Handle stream) {
  std::unique_lock lock(theLock());
  Graph &graph = graphs[call.at<Handle>(0)];
  for (const Node &node : graph.nodes)
    if (node.kernel && !graph.isKnown)
      node.kernel->giveUp(
          "its graph has events, allocations or conditions, or was changed in a way that is not followed");
  const bool runsApart = graph.isKnown && std::ranges::any_of(graph.nodes, [](const Node &node) {
                           return node.kernel && wouldCompare(*node.kernel);
                         });
  int status = 0;
  for (Node &node : graph.nodes) {
    const auto real = [&] { return startKernel(node.function, node.launch, node.launch.parameters, stream); };
    if (runsApart && node.kernel && wouldCompare(*node.kernel)) {
      lock.unlock();
      status = shadow(*node.kernel, node.launch, stream, real);
      lock.lock();
    } else {
      if (node.kernel)
        passOver(*node.kernel);
      status = !runsApart ? 0 : node.kernel ? real() : node.start(stream);
    }
    if (status != 0)
      return status;
  }
  return runsApart ? 0 : call.make();
}

} // namespace cushrink::shadowing
