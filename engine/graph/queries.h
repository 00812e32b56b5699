// Questions about a graph's structure.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "engine/base/function_ref.h"
#include "engine/graph/graph.h"

namespace rewrite {

/// The bodies that a node owns.
inline SmallVector<ScopeId, 2> bodies_of(const Node& node) {
  SmallVector<ScopeId, 2> bodies;
  for (const Attribute& attribute : node.attributes) {
    if (const auto* body = std::get_if<ScopeId>(&attribute.value)) bodies.push_back(*body);
  }
  return bodies;
}

inline bool has_bodies(const Node& node) {
  return std::ranges::any_of(
      node.attributes, [](const Attribute& attribute) { return std::holds_alternative<ScopeId>(attribute.value); });
}

/// The values of outer scopes that a node's bodies read, at any depth, each once.
std::vector<ValueId> captures_of_bodies(const Graph& graph, const Node& node);
inline std::vector<ValueId> captures(const Graph& graph, NodeId node) {
  return has_bodies(graph[node]) ? captures_of_bodies(graph, graph[node]) : std::vector<ValueId>();
}

/// Inputs, controls and captures: all that must exist before the node runs. Leaves out omitted inputs.
template <typename Visit>
void for_each_dependency(const Graph& graph, NodeId id, Visit&& visit) {
  const Node& node = graph[id];
  for (const ValueId input : node.inputs) {
    if (input) visit(input);
  }
  for (const ValueId control : node.controls) visit(control);
  for (const ValueId captured : captures(graph, id)) visit(captured);
}
SmallVector<ValueId, 8> dependencies(const Graph& graph, NodeId node);

/// The node of `scope` that is `node` or holds it in a body; false if there is none.
NodeId ancestor_in(const Graph& graph, NodeId node, ScopeId scope);

/// Whether an attached node comes before another: by order, with a body's nodes just ahead of their owner.
bool comes_before_across_scopes(const Graph& graph, NodeId a, NodeId b);
inline bool comes_before(const Graph& graph, NodeId a, NodeId b) {
  return graph[a].scope == graph[b].scope ? graph[a].label < graph[b].label : comes_before_across_scopes(graph, a, b);
}

/// The attached nodes of all scopes, as `comes_before` orders them: those of every kind, or the ops alone.
std::vector<NodeId> nodes_in_order(const Graph& graph);
std::vector<NodeId> ops_in_order(const Graph& graph);
/// `visit` must leave the order alone.
void for_each_in_order(const Graph& graph, FunctionRef<void(NodeId)> visit);

/// Whether any result of the node is read or is an output.
bool is_used(const Graph& graph, NodeId node);
bool yields_output(const Graph& graph, NodeId node);

/// The node's name, or else its first result's.
std::string_view display_name(const Graph& graph, NodeId node);

/// As messages name a node: "Gemm `fc1`".
std::string describe(const Graph& graph, NodeId node);

/// The attached node or value of that name, in the main scope if it has one; false if there is none. Linear.
NodeId find_node(const Graph& graph, std::string_view name);
ValueId find_value(const Graph& graph, std::string_view name);

}  // namespace rewrite
