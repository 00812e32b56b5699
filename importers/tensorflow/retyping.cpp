#include "importers/tensorflow/retyping.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/queries.h"
#include "engine/ops/schema.h"

namespace rewrite::tf {
namespace {

bool calls_function(const Schema& schema) {
  return std::ranges::any_of(schema.attributes, [](const auto& a) { return a.kind == AttributeKind::function; });
}

bool expects(const Node& node, const Port& port, DType type) {
  if (type == DType::unknown) return true;
  const AttributeValue* recorded = find_attribute(node.attributes, port.type_variable);
  const auto* single = std::get_if<DType>(recorded);
  return port.types.contains(type) && (single == nullptr || *single == type);
}

/// Checks a node from the file against those of its inputs that a rule has retyped.
void check_user(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const Schema* schema = find_schema(node.op, 0);
  const Ports ports = input_ports(schema, node.inputs.size(), node.attributes);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value& input = graph[node.inputs[i]];
    if (!input.redeclared || graph[input.producer].kind == NodeKind::input) continue;
    const DType type = input.declared ? input.declared->dtype : DType::unknown;
    if (schema == nullptr || calls_function(*schema) || (ports[i] != nullptr && !expects(node, *ports[i], type))) {
      fail("a rule changed the type of {}, but {} was made for the old one", quote(input.name), describe(graph, id));
    }
  }
}

}  // namespace

std::unordered_set<uint32_t> nodes_with_stale_shapes(const Graph& graph, ScopeId scope) {
  std::unordered_set<uint32_t> stale;
  std::unordered_set<uint32_t> checked;
  std::vector<NodeId> pending;
  for (NodeId id = graph[scope].first; id; id = graph[id].next) {
    for (const ValueId result : graph[id].outputs) {
      const Value& value = graph[result];
      if (!value.redeclared) continue;
      stale.insert(id.index);
      // An input's shape only ever gets more precise, so what follows from it still holds.
      if (graph[id].kind == NodeKind::input) continue;
      if (scope != Graph::kMain && value.output_count > 0) {
        fail("a rule changed the type of {}, which function {} returns to callers that expect the old one",
             quote(value.name), quote(graph[scope].function.name()));
      }
      for (const Use use : value.uses) {
        if (!graph[use.node].origin.empty() && checked.insert(use.node.index).second) check_user(graph, use.node);
      }
      pending.push_back(id);
    }
  }
  while (!pending.empty()) {
    const Node& node = graph[pending.back()];
    pending.pop_back();
    for (const ValueId result : node.outputs) {
      for (const Use use : graph[result].uses) {
        if (use.slot < graph[use.node].inputs.size() && stale.insert(use.node.index).second)
          pending.push_back(use.node);
      }
    }
  }
  return stale;
}

}  // namespace rewrite::tf
