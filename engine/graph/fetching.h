// A large graph does not fit in the cache, so walks over it ask for nodes and values ahead of their use.
#pragma once

#include <span>

#include "engine/base/prefetch.h"
#include "engine/graph/graph.h"

namespace rewrite {

inline void fetch_node(const Node& node) {
  prefetch(&node);
  prefetch(&node.outputs);
}

/// For a walk along a scope. Nodes that were made together mostly stand together, so those a little further on in
/// memory, and their results, are likely to be needed soon.
inline void fetch_after(const Graph& graph, NodeId id) {
  constexpr uint32_t kNodesAhead = 16;
  if (id.index + kNodesAhead >= graph.node_capacity()) return;
  const Node& far = graph[NodeId{id.index + kNodesAhead}];
  fetch_node(far);
  prefetch(&far.origin);
  const Node& near = graph[NodeId{id.index + kNodesAhead / 2}];
  if (near.outputs.empty() || !near.outputs[0]) return;
  prefetch(&graph[near.outputs[0]].name);
  prefetch(&graph[near.outputs[0]].fact);
}

/// The same for a walk that reads no values.
inline void fetch_node_after(const Graph& graph, NodeId id) {
  constexpr uint32_t kNodesAhead = 24;
  if (id.index + kNodesAhead < graph.node_capacity()) fetch_node(graph[NodeId{id.index + kNodesAhead}]);
}

/// And for one that goes backwards.
inline void fetch_node_before(const Graph& graph, NodeId id) {
  constexpr uint32_t kNodesAhead = 24;
  if (id.index >= kNodesAhead) fetch_node(graph[NodeId{id.index - kNodesAhead}]);
}

/// For a walk along a list, which may skip too many nodes for the processor to foresee the next.
inline void fetch_ahead(const Graph& graph, std::span<const NodeId> nodes, size_t position) {
  constexpr size_t kAhead = 12;
  if (position + kAhead < nodes.size()) fetch_node(graph[nodes[position + kAhead]]);
}

/// What the nodes read, and where that comes from. Each step needs the one before, and `fetch_ahead`, to have arrived.
inline void fetch_inputs_ahead(const Graph& graph, std::span<const NodeId> nodes, size_t position) {
  constexpr size_t kValuesAhead = 6;
  constexpr size_t kProducersAhead = 2;
  constexpr size_t kMostInputs = 2;
  if (position + kValuesAhead >= nodes.size()) return;
  for (size_t i = 0; i < kMostInputs; ++i) {
    if (const ValueIds& far = graph[nodes[position + kValuesAhead]].inputs; i < far.size() && far[i]) {
      prefetch(&graph[far[i]].producer);
      prefetch(&graph[far[i]].fact);
    }
    if (const ValueIds& near = graph[nodes[position + kProducersAhead]].inputs; i < near.size() && near[i])
      prefetch(&graph.producer(near[i]));
  }
}

}  // namespace rewrite
