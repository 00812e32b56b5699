// Transaction::prepare: the guarantees of the rule language, in the order in which they are cheapest to check.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/commit/cost.h"
#include "engine/commit/equivalence.h"
#include "engine/commit/transaction.h"
#include "engine/expr/quantized_nodes.h"
#include "engine/facts/effects.h"
#include "engine/graph/quantization.h"
#include "engine/graph/queries.h"
#include "engine/ops/spelling.h"

namespace rewrite {
namespace {

bool has_control_users(const Graph& graph, ValueId value) {
  if (!graph.conventions().has_control_edges) return false;
  return std::ranges::any_of(graph[value].uses, [&](Use use) { return use.slot >= graph[use.node].inputs.size(); });
}

/// A TensorFlow variable of version 1: who reads it later may find another content.
bool is_reference(const Graph& graph, ValueId value) {
  const Node& producer = graph.producer(value);
  const Schema* schema = producer.is_op() && graph.conventions().has_references ? find_schema(producer.op, 0) : nullptr;
  return schema != nullptr && graph[value].index < schema->outputs.size() &&
         schema->outputs[graph[value].index].is_reference;
}

/// An op with no schema may give a reference too.
bool may_be_reference(const Graph& graph, ValueId value) {
  const Node& producer = graph.producer(value);
  return is_reference(graph, value) || (producer.is_op() && find_schema(producer.op, 0) == nullptr);
}

/// Whether the node takes that input as a variable, as Assign does its first.
bool needs_reference(const Graph& graph, Use use) {
  const Node& node = graph[use.node];
  const Schema* schema = use.slot < node.inputs.size() ? find_schema(node.op, 0) : nullptr;
  if (schema == nullptr || std::ranges::none_of(schema->inputs, &Port::is_reference)) return false;
  const Port* port = input_ports(*schema, node.inputs.size(), node.attributes)[use.slot];
  return port != nullptr && port->is_reference;
}

/// A detached node that passes the value through; false if the model can have none.
ValueId add_identity(Inference& inference, ScopeId scope, ValueId value) {
  Graph& graph = inference.environment().graph;
  const Op op = identity_op(graph[scope].framework);
  const Schema* schema = find_schema(op, graph[scope].opset);
  Call call{{{value, {}, &inference.of(value)}}};
  if (schema == nullptr || !from_newest(*schema, graph[scope].opset, call).empty()) return {};
  const NodeId node = graph.add_node(scope, NodeKind::op, op);
  graph[node].inputs.push_back(value);
  graph[node].attributes = std::move(call.attributes);
  const ValueId result = graph.add_result(node);
  copy_quantization(graph, value, result);
  return result;
}

std::string cost_text(const Cost& cost) {
  std::string nodes = counted(static_cast<size_t>(cost.nodes), "node");
  if (!cost.sizes_known) return nodes;
  return fmt::format("{} ({:.0f} multiply-adds, {:.0f} bytes)", nodes, cost.multiply_adds, cost.bytes);
}

}  // namespace

Refusal Transaction::prepare() {
  return std::visit([&](const auto& action) { return check(action); }, rewrite_.action);
}

Refusal Transaction::check(const EraseNode& /*action*/) const {
  const bool is_needed =
      graph_[rewrite_.root].kind == NodeKind::input || graph_[rewrite_.root].kept || is_used(graph_, rewrite_.root);
  return is_needed ? Refusal::erases_used_node : Refusal::none;
}

Refusal Transaction::check(const DropControls& action) const {
  const auto is_there = [&](ValueId control) { return graph_[rewrite_.root].controls.contains(control); };
  return std::ranges::any_of(action.controls, is_there) ? Refusal::none : Refusal::rebuilds;
}

Refusal Transaction::check(const ReplaceValues& action) {
  // A pattern is matched from its root upwards, so this mostly leaves nothing to sort.
  std::ranges::reverse(rewrite_.matched);
  const auto label = [&](NodeId id) { return graph_[id].label; };
  if (!std::ranges::is_sorted(rewrite_.matched, {}, label)) std::ranges::sort(rewrite_.matched, {}, label);
  rewrite_.matched.erase(std::unique(rewrite_.matched.begin(), rewrite_.matched.end()), rewrite_.matched.end());

  Refusal refusal = settle_replacements();
  if (refusal == Refusal::none) refusal = check_types();
  if (refusal != Refusal::none) return refusal;
  collect_controls();
  refusal = add_carriers();
  if (refusal == Refusal::none) refusal = check_output_nodes();
  if (refusal != Refusal::none) return refusal;
  if (is_rebuild()) return Refusal::rebuilds;
  collect_new_nodes();
  refusal = check_references();
  if (refusal == Refusal::none) refusal = check_survivors(action.exclusive);
  if (refusal != Refusal::none) return refusal;
  if (action.cheaper && !cost_change(inference_, rewrite_.replacements, new_nodes_).is_saving()) {
    return Refusal::not_cheaper;
  }
  return find_place();
}

std::string explain_not_exclusive(const Graph& graph, ValueId survivor) {
  return fmt::format("the rule is `exclusive`, and {} has another use", describe(graph, graph[survivor].producer));
}

std::string Transaction::explain(Refusal refusal) const {
  const std::string value = culprit_.old ? quote(graph_[culprit_.old].name) : "";
  const std::string node = culprit_.old ? describe(graph_, graph_[culprit_.old].producer) : "";
  switch (refusal) {
    case Refusal::none: break;
    case Refusal::replaces_nothing: return "nothing reads the values that it would replace";
    case Refusal::replaces_twice: return fmt::format("it would replace {} in two ways", value);
    case Refusal::rebuilds: return "it would rebuild what is already there";
    case Refusal::changes_type:
      return fmt::format("it would change {} from {} to {}, and the rule does not say `retypes`", value,
                         printable(to_string(inference_.of(culprit_.old).type)),
                         printable(to_string(inference_.of(culprit_.fresh).type)));
    case Refusal::changes_quantization:
      return fmt::format(
          "it would change the scale or zero point of {}, {}", value,
          rewrite_.retypes() ? "on which a node that reads it depends" : "and the rule does not say `retypes`");
    case Refusal::loses_output_name:
      return fmt::format("no new node could keep the name or the control edges of {}", value);
    case Refusal::loses_reference:
      return fmt::format("a node that needs a reference to a variable would get a plain value for {}", value);
    case Refusal::not_exclusive: return explain_not_exclusive(graph_, culprit_.old);
    case Refusal::repeats_state: return fmt::format("{} is random or stateful, and would stay beside its copy", node);
    case Refusal::erases_used_node: return "it would remove a node that is still needed";
    case Refusal::not_cheaper: {
      const CostChange cost = cost_change(inference_, rewrite_.replacements, new_nodes_);
      return fmt::format("the rule is `cheaper`, and would add {} to remove {}", cost_text(cost.added),
                         cost_text(cost.removed));
    }
    case Refusal::makes_cycle: return "it would make a cycle";
  }
  return "";
}

bool Transaction::is_replaced(ValueId value) const { return std::ranges::binary_search(replaced_, value); }

Refusal Transaction::settle_replacements() {
  std::vector<Replacement>& replacements = rewrite_.replacements;
  std::erase_if(replacements, [](const Replacement& pair) { return pair.old == pair.fresh; });
  if (replacements.empty()) return Refusal::none;
  // A result that nothing reads needs no successor, unless its whole node was dead on import.
  const auto is_idle = [&](const Replacement& pair) {
    return graph_[pair.old].use_count() == 0 && is_used(graph_, graph_[pair.old].producer);
  };
  std::erase_if(replacements, is_idle);
  if (replacements.empty()) return Refusal::replaces_nothing;
  for (const Replacement& pair : replacements) replaced_.push_back(pair.old);
  if (replaced_.size() == 1) return Refusal::none;
  std::ranges::sort(replaced_);
  const ValueId* twice = std::ranges::adjacent_find(replaced_);
  if (twice == replaced_.end()) return Refusal::none;
  culprit_ = {*twice};
  return Refusal::replaces_twice;
}

Refusal Transaction::check_types() {
  for (const Replacement& pair : rewrite_.replacements) {
    const Type& before = inference_.of(pair.old).type;
    const Type& after = inference_.of(pair.fresh).type;
    if (!rewrite_.retypes() && &before != &after && provably_differ(before, after)) {
      culprit_ = pair;
      return Refusal::changes_type;
    }
    if (same_quantization(graph_, pair.old, pair.fresh)) continue;
    const auto needs_old_scale = [&](Use use) {
      const Node& reader = graph_[use.node];
      return !draft_.holds(use.node) && !is_replaced(reader.outputs[0]) && depends_on_input_scale(graph_, reader);
    };
    if (!rewrite_.retypes() || std::ranges::any_of(graph_[pair.old].uses, needs_old_scale)) {
      culprit_ = pair;
      return Refusal::changes_quantization;
    }
  }
  return Refusal::none;
}

void Transaction::collect_controls() {
  if (!graph_.conventions().has_control_edges) return;
  const auto collect = [&](const Node& node) {
    for (const ValueId control : node.controls) {
      if (!controls_.contains(control)) controls_.push_back(control);
    }
  };
  for (const NodeId id : rewrite_.matched) {
    collect(graph_[id]);
    for (const ValueId input : graph_[id].inputs) {
      if (input && graph_[input].constant) collect(graph_.producer(input));
    }
  }
}

bool Transaction::can_take_output_name(const Replacement& pair) const {
  const Value& fresh = graph_[pair.fresh];
  const Node& producer = graph_[fresh.producer];
  if (producer.kind == NodeKind::input || producer.scope != scope_ || producer.fed) return false;
  if (!graph_.conventions().names_values_after_nodes) return fresh.output_count == 0;
  return fresh.index == graph_[pair.old].index && !yields_output(graph_, fresh.producer);
}

/// Whether a value that is already there would be read at another time than the one that it replaces.
bool Transaction::loses_timing(const Replacement& pair) const {
  const Conventions& conventions = graph_.conventions();
  if (draft_.holds(pair.fresh) || (!conventions.has_control_edges && !conventions.has_references)) return false;
  const Node& producer = graph_.producer(pair.fresh);
  const bool already_ordered = controls_.empty() || (!producer.is_op() && producer.controls == controls_);
  // Waiting for a node is waiting for its value, unless it may be fed, or has other results: a Switch runs for both
  // of its sides. Waiting for a twin is always the same.
  const bool stands_in = !producer.fed && (producer.outputs.size() == 1 || producer.op == graph_.producer(pair.old).op);
  return !already_ordered || (!stands_in && has_control_users(graph_, pair.old)) || is_reference(graph_, pair.fresh);
}

/// An Identity carries what the replacing value cannot: an output's name, control edges, or the moment of a read.
Refusal Transaction::add_carriers() {
  std::set<ValueId> named;  // The values that are to take an output's name.
  const auto is_first_heir = [&](ValueId fresh) {
    return rewrite_.replacements.size() == 1 || named.insert(fresh).second;
  };
  for (Replacement& pair : rewrite_.replacements) {
    const bool is_output = graph_[pair.old].output_count > 0;
    const bool loses_name =
        is_output && !(can_take_output_name(pair) && !is_replaced(pair.fresh) && is_first_heir(pair.fresh));
    if (!loses_name && !loses_timing(pair)) continue;
    culprit_ = pair;
    pair.fresh = add_identity(inference_, scope_, pair.fresh);
    if (!pair.fresh) return Refusal::loses_output_name;
  }
  return Refusal::none;
}

/// Outside ONNX an output is named by its node and position, so a node's outputs can only move together.
Refusal Transaction::check_output_nodes() {
  if (!graph_.conventions().names_values_after_nodes || scope_ != Graph::kMain) return Refusal::none;
  const std::vector<Replacement>& replacements = rewrite_.replacements;
  for (const Replacement& pair : replacements) {
    if (graph_[pair.old].output_count == 0) continue;
    for (const ValueId sibling : graph_.producer(pair.old).outputs) {
      if (!sibling || graph_[sibling].output_count == 0) continue;
      const auto other = std::ranges::find(replacements, sibling, &Replacement::old);
      if (other == replacements.end() || graph_[other->fresh].producer != graph_[pair.fresh].producer ||
          graph_[other->fresh].index != graph_[sibling].index) {
        culprit_ = {sibling};
        return Refusal::loses_output_name;
      }
    }
  }
  return Refusal::none;
}

bool Transaction::is_rebuild() const {
  const auto is_copy = [&](const Replacement& pair) {
    return draft_.holds(pair.fresh) && rebuilds(inference_.environment(), draft_, pair.fresh, pair.old);
  };
  const auto renames = [&](const std::pair<NodeId, Symbol>& mark) {
    if (!draft_.holds(mark.first)) return mark.second != graph_[mark.first].name;
    return std::ranges::none_of(rewrite_.matched, [&](NodeId id) { return mark.second == graph_[id].name; });
  };
  return std::ranges::all_of(rewrite_.replacements, is_copy) && std::ranges::none_of(rewrite_.marks.names, renames);
}

void Transaction::collect_new_nodes() {
  const uint32_t first = draft_.first_node().index;
  if (first == graph_.node_capacity()) return;
  SmallVector<bool, 32> needed;
  needed.resize(graph_.node_capacity() - first);
  const auto need = [&](ValueId value) {
    if (draft_.holds(value)) needed[graph_[value].producer.index - first] = true;
  };
  for (const Replacement& pair : rewrite_.replacements) need(pair.fresh);
  for (NodeId id{graph_.node_capacity()}; id.index-- > first;) {
    if (!needed[id.index - first]) continue;
    new_nodes_.push_back(id);
    for (const ValueId control : controls_) graph_.add_control(id, control);
    if (graph_[id].device.empty()) graph_[id].device = graph_[rewrite_.root].device;
    for_each_dependency(graph_, id, need);
  }
  std::ranges::reverse(new_nodes_);
}

Refusal Transaction::check_references() {
  if (!graph_.conventions().has_references) return Refusal::none;
  for (const Replacement& pair : rewrite_.replacements) {
    if (!may_be_reference(graph_, pair.old) || may_be_reference(graph_, pair.fresh)) continue;
    culprit_ = pair;
    const auto writes = [&](Use use) { return needs_reference(graph_, use); };
    if (std::ranges::any_of(graph_[pair.old].uses, writes)) return Refusal::loses_reference;
  }
  for (const NodeId id : new_nodes_) {
    const ValueIds& inputs = graph_[id].inputs;
    for (uint32_t slot = 0; slot < inputs.size(); ++slot) {
      if (!inputs[slot] || !needs_reference(graph_, {id, slot}) || may_be_reference(graph_, inputs[slot])) continue;
      culprit_ = rewrite_.replacements[0];
      return Refusal::loses_reference;
    }
  }
  return Refusal::none;
}

Refusal Transaction::check_survivors(bool exclusive) {
  const auto is_stateful = [&](NodeId id) { return effects_of(inference_, id) == Effects::stateful; };
  const bool builds_state = std::ranges::any_of(new_nodes_, is_stateful);
  if (!exclusive && !builds_state) return Refusal::none;

  std::unordered_set<uint32_t> kept, dying;
  for (const Replacement& pair : rewrite_.replacements) kept.insert(pair.fresh.index);
  for (const NodeId id : new_nodes_) {
    for (const ValueId input : dependencies(graph_, id)) kept.insert(input.index);
  }
  const auto survives = [&](ValueId result) {
    if (!result) return false;
    if (kept.contains(result.index)) return true;
    const auto stays = [&](Use use) {
      return !draft_.holds(use.node) && !dying.contains(ancestor_in(graph_, use.node, scope_).index);
    };
    return !is_replaced(result) && (graph_[result].output_count > 0 || std::ranges::any_of(graph_[result].uses, stays));
  };
  for (auto id = rewrite_.matched.rbegin(); id != rewrite_.matched.rend(); ++id) {
    const ValueId* survivor = std::ranges::find_if(graph_[*id].outputs, survives);
    if (survivor == graph_[*id].outputs.end()) {
      dying.insert(id->index);
    } else if (exclusive || is_stateful(*id)) {
      culprit_ = {*survivor};
      return exclusive ? Refusal::not_exclusive : Refusal::repeats_state;
    }
  }
  return Refusal::none;
}

/// The new nodes go where the first replaced node is. What they read from later on moves ahead of them, unless it
/// reads a replaced value itself.
Refusal Transaction::find_place() {
  for (const Replacement& pair : rewrite_.replacements) {
    const NodeId producer = graph_[pair.old].producer;
    if (!successor_ || graph_[producer].label < graph_[successor_].label) successor_ = producer;
  }
  if (!successor_) return Refusal::none;
  const uint64_t start = graph_[successor_].label;
  std::set<NodeId> met;
  const auto meet = [&](ValueId value) {
    const Node& producer = graph_.producer(value);
    if (draft_.holds(value) || producer.scope != scope_ || producer.label < start) return;
    if (met.insert(graph_[value].producer).second) moved_.push_back(graph_[value].producer);
  };
  for (const Replacement& pair : rewrite_.replacements) meet(pair.fresh);
  for (const NodeId id : new_nodes_) for_each_dependency(graph_, id, meet);
  if (moved_.empty()) return Refusal::none;
  for (size_t next = 0; next != moved_.size();) {
    const NodeId id = moved_[next++];
    for (const ValueId input : dependencies(graph_, id)) {
      const bool back_edge = graph_.scope_of(input) == scope_ && graph_.producer(input).label >= graph_[id].label;
      if (back_edge) continue;
      if (is_replaced(input)) return Refusal::makes_cycle;
      meet(input);
    }
  }
  std::ranges::sort(moved_, {}, [&](NodeId id) { return graph_[id].label; });
  while (successor_ && met.contains(successor_)) successor_ = graph_[successor_].next;
  return Refusal::none;
}

}  // namespace rewrite
