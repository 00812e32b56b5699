#include "engine/graph/queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/sort_unique.h"
#include "engine/base/text.h"
#include "engine/graph/fetching.h"

namespace rewrite {
namespace {

size_t depth(const Graph& graph, NodeId node) {
  size_t levels = 0;
  while ((node = graph[graph[node].scope].owner)) ++levels;
  return levels;
}

/// Scopes are tried in order, and the main one is first.
template <typename Visit>
auto find_first(const Graph& graph, Visit visit) {
  for (const ScopeId scope : graph.scopes()) {
    for (NodeId id = graph[scope].first; id; id = graph[id].next) {
      if (const auto found = visit(id)) return found;
    }
  }
  return decltype(visit(NodeId{})){};
}

void visit_in_order(const Graph& graph, ScopeId scope, FunctionRef<void(NodeId)> visit) {
  for (NodeId id = graph[scope].first; id; id = graph[id].next) {
    fetch_node_after(graph, id);
    if (has_bodies(graph[id])) {
      SmallVector<ScopeId, 2> bodies = bodies_of(graph[id]);
      std::ranges::sort(bodies);
      for (const ScopeId body : bodies) visit_in_order(graph, body, visit);
    }
    visit(id);
  }
}

}  // namespace

std::vector<ValueId> captures_of_bodies(const Graph& graph, const Node& node) {
  std::vector<ValueId> values;
  for (const ScopeId body : bodies_of(node)) {
    const auto capture = [&](ValueId value) {
      if (graph.scope_of(value) != body) values.push_back(value);
    };
    for (NodeId id = graph[body].first; id; id = graph[id].next) for_each_dependency(graph, id, capture);
    std::ranges::for_each(graph[body].outputs, capture);
  }
  sort_unique(values);
  return values;
}

SmallVector<ValueId, 8> dependencies(const Graph& graph, NodeId id) {
  SmallVector<ValueId, 8> values;
  for_each_dependency(graph, id, [&](ValueId value) { values.push_back(value); });
  return values;
}

NodeId ancestor_in(const Graph& graph, NodeId node, ScopeId scope) {
  while (node && graph[node].scope != scope) node = graph[graph[node].scope].owner;
  return node;
}

bool comes_before_across_scopes(const Graph& graph, NodeId a, NodeId b) {
  const auto owner = [&](NodeId node) { return graph[graph[node].scope].owner; };
  const size_t depth_a = depth(graph, a);
  const size_t depth_b = depth(graph, b);
  for (size_t level = depth_a; level > depth_b; --level) a = owner(a);
  for (size_t level = depth_b; level > depth_a; --level) b = owner(b);
  if (a == b) return depth_a > depth_b;
  while (graph[a].scope != graph[b].scope) {
    if (owner(a) == owner(b)) return graph[a].scope < graph[b].scope;
    a = owner(a);
    b = owner(b);
  }
  return graph[a].label < graph[b].label;
}

void for_each_in_order(const Graph& graph, FunctionRef<void(NodeId)> visit) {
  for (const ScopeId scope : graph.scopes()) {
    if (graph[scope].kind != ScopeKind::body) visit_in_order(graph, scope, visit);
  }
}

std::vector<NodeId> nodes_in_order(const Graph& graph) {
  std::vector<NodeId> nodes;
  nodes.reserve(graph.node_capacity());
  for_each_in_order(graph, [&](NodeId id) { nodes.push_back(id); });
  return nodes;
}

std::vector<NodeId> ops_in_order(const Graph& graph) {
  std::vector<NodeId> nodes;
  nodes.reserve(graph.op_count());
  for_each_in_order(graph, [&](NodeId id) {
    if (graph[id].is_op()) nodes.push_back(id);
  });
  return nodes;
}

bool is_used(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph[node].outputs,
                             [&](ValueId result) { return result && graph[result].use_count() > 0; });
}

bool yields_output(const Graph& graph, NodeId node) {
  return std::ranges::any_of(graph[node].outputs,
                             [&](ValueId result) { return result && graph[result].output_count > 0; });
}

std::string_view display_name(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (!node.name.empty()) return node.name;
  const auto* result = std::ranges::find_if(node.outputs, [](ValueId value) { return static_cast<bool>(value); });
  return result != node.outputs.end() ? graph[*result].name : "";
}

std::string describe(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const std::string what = node.is_op()                      ? printable(node.op.short_name())
                           : node.kind == NodeKind::constant ? "the constant"
                                                             : "the input";
  const std::string_view name = display_name(graph, id);
  return name.empty() ? what : fmt::format("{} {}", what, quote(name));
}

NodeId find_node(const Graph& graph, std::string_view name) {
  if (name.empty()) return {};
  return find_first(graph, [&](NodeId id) { return graph[id].name == name ? id : NodeId{}; });
}

ValueId find_value(const Graph& graph, std::string_view name) {
  return find_first(graph, [&](NodeId id) {
    for (const ValueId result : graph[id].outputs) {
      if (result && graph[result].name == name) return result;
    }
    return ValueId{};
  });
}

}  // namespace rewrite
