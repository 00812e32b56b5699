#include "engine/edit/respelling.h"

#include <algorithm>
#include <set>

#include "engine/commit/transaction.h"
#include "engine/edit/node_maker.h"
#include "engine/graph/queries.h"
#include "engine/ops/calls.h"

namespace rewrite {
namespace {

bool is_spelled_as(const Node& node, const Call& call) {
  const auto is_stated = [&](const Attribute& attribute) {
    const AttributeValue* stated = find_attribute(node.attributes, attribute.name);
    return stated != nullptr && (*stated == attribute.value || same_value(*stated, attribute.value));
  };
  for (size_t i = 0; i < std::max<size_t>(node.inputs.size(), call.inputs.size()); ++i) {
    const ValueId stated = i < node.inputs.size() ? node.inputs[i] : ValueId{};
    if (has_input(call, i) ? !stated || call.inputs[i].value != stated : static_cast<bool>(stated)) return false;
  }
  return node.attributes.size() == call.attributes.size() && std::ranges::all_of(call.attributes, is_stated);
}

void respell(Graph& graph, NodeId id, Call call, std::vector<NodeId>& maybe_unused) {
  Node& node = graph[id];
  const Schema& schema = *find_schema(node.op, graph[node.scope].opset);
  // An old version may have had more optional results, all omitted here.
  const bool too_many = node.outputs.size() > std::max(call.results, schema.outputs.size());
  const bool omits_last_input = node.inputs.size() > std::max(call.inputs.size(), schema.inputs.size());
  if (!too_many && !omits_last_input && is_spelled_as(node, call)) return;
  if (too_many) node.outputs.resize(call.results);
  for (uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (node.inputs[slot]) maybe_unused.push_back(graph[node.inputs[slot]].producer);
    graph.set_operand(id, slot, {});
  }
  node.inputs.resize(call.inputs.size());
  node.use_positions.resize(call.inputs.size());
  const Ports ports = input_ports(schema, call.inputs.size(), call.attributes);
  for (uint32_t slot = 0; slot < call.inputs.size(); ++slot) {
    Argument& argument = call.inputs[slot];
    if (!argument.value && argument.tensor) {
      argument.value = graph.add_constant(node.scope, argument.tensor);
      attach_ahead(graph, graph[argument.value].producer, id, ports[slot]->name.text());
    }
    graph.set_operand(id, slot, argument.value);
  }
  node.attributes = std::move(call.attributes);
  graph.mark_edited(id);
}

void attach_substitutes(Graph& graph, const Substitution& substitution) {
  std::set<NodeId> needed;  // In the order in which they were made, which has producers first.
  std::vector<ValueId> pending;
  pending.reserve(substitution.replacements.size());
  for (const Replacement& pair : substitution.replacements) pending.push_back(pair.fresh);
  while (!pending.empty()) {
    const NodeId id = graph[pending.back()].producer;
    pending.pop_back();
    if (graph[id].state != NodeState::detached || !needed.insert(id).second) continue;
    for (const ValueId input : dependencies(graph, id)) pending.push_back(input);
  }
  for (const NodeId id : needed) {
    attach_ahead(graph, id, substitution.node, graph[id].is_op() ? graph[id].op.name() : "Const");
  }
}

void hand_over(Graph& graph, const Substitution& substitution) {
  const std::string_view node_name = graph[substitution.node].name;
  for (const auto& [old, fresh] : substitution.replacements) {
    for (const auto uses = graph[old].uses; const Use use : uses) graph.set_operand(use.node, use.slot, fresh);
    graph.replace_output(old, fresh);
    graph[fresh].declared = graph[old].declared;
    graph[fresh].redeclared = graph[old].redeclared;
  }
  graph.remove(substitution.node);
  for (const auto& [old, fresh] : substitution.replacements) graph.rename(fresh, graph[old].name);
  if (!substitution.replacements.empty()) graph.rename(graph[substitution.replacements[0].fresh].producer, node_name);
}

}  // namespace

void apply_respellings(Graph& graph, Respellings respellings) {
  std::vector<NodeId> maybe_unused;
  for (auto& entry : respellings.calls) respell(graph, entry.first, std::move(entry.second), maybe_unused);
  // One substitute may read a value that another replaces, so all are attached before any use moves.
  for (const Substitution& substitution : respellings.substitutions) attach_substitutes(graph, substitution);
  for (const Substitution& substitution : respellings.substitutions) hand_over(graph, substitution);
  Changes changes;
  remove_unused(graph, std::span<const NodeId>(maybe_unused), changes);
}

}  // namespace rewrite
