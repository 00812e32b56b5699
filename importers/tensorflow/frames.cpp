#include "importers/tensorflow/frames.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/queries.h"
#include "engine/ops/schema.h"

namespace rewrite::tf {
namespace {

/// Each of these ops has a twin for references.
bool is(const Node& node, std::string_view op) {
  if (!node.op) return false;
  const std::string_view name = node.op.name();
  return name == op || (name.starts_with("Ref") && name.substr(3) == op);
}

bool is_gate(const Node& node) { return is(node, "Switch") || is(node, "Enter") || is(node, "_SwitchN"); }

bool has_effects(const Node& node) {
  const Schema* schema = node.is_op() ? find_schema(node.op, 0) : nullptr;
  return node.is_op() && (schema == nullptr || schema->stateful);
}

struct Place {
  bool gated = false;  ///< It lies behind a Switch or an Enter.
  /// The loops of its operands and of its results, which differ for an Enter or an Exit. 0 is outside all loops.
  uint32_t reads_in = 0;
  uint32_t loop = 0;
};

struct Loop {
  uint32_t parent = 0;
  NodeId merge;  ///< Runs once in every iteration.
};

class Frames {
 public:
  Frames(const Graph& graph, const ScopeLayout& layout) : graph_(graph), layout_(layout) {
    for (NodeId id = graph[layout.scope].first; id; id = graph[id].next) locate(id);
  }

  Place place(NodeId id) const {
    const auto found = places_.find(id.index);
    return found != places_.end() ? found->second : Place();
  }

  /// Passes each need back through the nodes that nothing gates, as far as those with no operands.
  Ties tie() && {
    for (NodeId id = graph_[layout_.scope].last; id; id = graph_[id].previous) {
      if (!place(id).gated) settle(id);
    }
    return std::move(ties_);
  }

 private:
  void locate(NodeId id) {
    const Node& node = graph_[id];
    Place here{is_gate(node)};
    for (const ValueId value : dependencies(graph_, id)) {
      const Place there = place(graph_[value].producer);
      here.gated |= there.gated;
      here.loop = here.reads_in = std::max(here.loop, there.loop);
    }
    if (!here.gated) return;
    if (is(node, "Enter")) {
      const auto* name = std::get_if<std::string>(find_attribute(node.attributes, std::string_view("frame_name")));
      const auto [loop, is_new] = loop_names_.try_emplace(name != nullptr ? *name : node.name, loops_.size());
      if (is_new) loops_.push_back({here.loop});
      Loop& entered = loops_[here.loop = *loop];
      entered.parent = std::max(entered.parent, here.reads_in < *loop ? here.reads_in : 0);
    }
    if (is(node, "Exit")) here.loop = loops_[here.loop].parent;
    if (is(node, "Merge") && here.loop != 0 && !loops_[here.loop].merge) loops_[here.loop].merge = id;
    if (is(node, "Identity") && node.inputs.size() == 1 && node.controls.empty()) {
      if (const auto branch = branch_of(node.inputs[0])) pivots_.try_emplace(*branch, id);
    }
    places_[id.index] = here;
  }

  /// For a result of a Switch, its predicate and its side.
  std::optional<std::pair<ValueId, uint32_t>> branch_of(ValueId value) const {
    const Node& gate = graph_.producer(value);
    if (!is(gate, "Switch") || gate.inputs.size() != 2) return std::nullopt;
    const Node& source = graph_.producer(gate.inputs[1]);
    const bool passes_on = is(source, "Identity") && source.inputs.size() == 1;
    return std::pair(passes_on ? source.inputs[0] : gate.inputs[1], graph_[value].index);
  }

  /// Finds what a node that nothing gates must wait for. A constant that is needed in several places is copied.
  void settle(NodeId id) {
    const Node& node = graph_[id];
    const bool is_source = node.inputs.empty() && node.controls.empty();
    std::map<NodeId, std::vector<Use>> uses;  // By need; the last may be the need for nothing.
    for (const ValueId result : node.outputs) {
      if (graph_[result].output_count > 0) uses[NodeId()];
      for (const Use use : graph_[result].uses) uses[need_at(use)].push_back(use);
    }
    if (uses.empty() || !uses.begin()->first) return;
    const bool can_copy = node.kind == NodeKind::constant && is_source;
    if (node.kind == NodeKind::input || (uses.size() > 1 && !can_copy)) refuse(id);
    if (const NodeId need = uses.rbegin()->first) (is_source ? ties_.controls : needs_)[id.index] = need;
    uses.erase(std::prev(uses.end()));
    for (const auto& [need, readers] : uses) {
      for (const Use use : readers) ties_.copy_read[{use.node, use.slot}] = ties_.copies.size();
      ties_.copies.push_back({id, need});
    }
  }

  NodeId need_at(Use use) const {
    const Node& user = graph_[use.node];
    const Place here = place(use.node);
    const ValueIds* old = old_gates(use.node);
    if (const ValueId lost = old != nullptr && use.slot < old->size() ? (*old)[use.slot] : ValueId()) {
      // Waiting for the loop's body would make a cycle that no NextIteration closes.
      if (closes_loop(graph_.producer(lost)) && !closes_loop(graph_.producer(operand(user, use.slot))))
        refuse(use.node);
      const bool enters_inner_loop = is(user, "Enter") && here.reads_in != loops_[here.loop].parent;
      const bool must = is(user, "Merge") || closes_loop(user) || enters_inner_loop;
      if (must || (!here.gated && has_effects(user))) {
        if (const NodeId gate = surviving_gate(use.node, lost)) return gate;
        if (must) refuse(use.node);
      }
    } else if (old != nullptr && !user.edited) {
      return {};  // It is as valid as it was in the file.
    }
    const auto found = needs_.find(use.node.index);
    if (found != needs_.end()) return found->second;
    if (loops_[here.reads_in].merge == use.node) refuse(use.node);
    return loops_[here.reads_in].merge;
  }

  const ValueIds* old_gates(NodeId id) const {
    const uint32_t position = id.index - layout_.first_node;
    return position < layout_.gates.size() ? &layout_.gates[position] : nullptr;
  }

  /// A node that is still there and runs just when a replaced value was computed. False if that value came after
  /// the end of a loop or a branch that is gone too.
  NodeId surviving_gate(NodeId user, ValueId value) const {
    while (!is_gate(graph_.producer(value))) {
      const NodeId id = graph_[value].producer;
      if (graph_[id].state == NodeState::attached && place(id).gated) return id;
      if (is(graph_[id], "Merge") || is(graph_[id], "Exit")) return {};
      value = {};
      for (const ValueId gate : *old_gates(id)) {
        if (gate && (!value || !is(graph_.producer(gate), "Enter"))) value = gate;
      }
    }
    const auto branch = branch_of(value);
    const auto pivot = branch ? pivots_.find(*branch) : pivots_.end();
    if (pivot == pivots_.end()) refuse(user);
    return pivot->second;
  }

  [[noreturn]] void refuse(NodeId id) const {
    fail(
        "{}: the rules left a value that cannot be tied to its version 1 loop or branch; disable the rule that made it",
        describe(graph_, id));
  }

  const Graph& graph_;
  const ScopeLayout& layout_;
  std::unordered_map<uint32_t, Place> places_;
  std::vector<Loop> loops_{1};
  NameMap<uint32_t> loop_names_;
  /// A Switch runs for both sides, so what waits for one side waits for an Identity on it.
  std::map<std::pair<ValueId, uint32_t>, NodeId> pivots_;
  std::unordered_map<uint32_t, NodeId> needs_;
  Ties ties_;
};

}  // namespace

bool closes_loop(const Node& node) { return is(node, "NextIteration"); }

std::vector<ValueIds> find_gates(const Graph& graph, const ScopeLayout& layout) {
  bool any = false;
  for (uint32_t i = 0; i < layout.node_count && !any; ++i) any = is_gate(graph[NodeId{layout.first_node + i}]);
  if (!any) return {};
  const Frames frames(graph, layout);
  std::vector<ValueIds> gates(layout.node_count);
  for (uint32_t i = 0; i < layout.node_count; ++i) {
    for (const ValueId value : dependencies(graph, NodeId{layout.first_node + i})) {
      gates[i].push_back(frames.place(graph[value].producer).gated ? value : ValueId());
    }
  }
  return gates;
}

Ties tie_to_frames(const Graph& graph, const ScopeLayout& layout) {
  if (layout.gates.empty()) return {};
  return Frames(graph, layout).tie();
}

}  // namespace rewrite::tf
