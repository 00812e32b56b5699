#include "engine/commit/transaction.h"

#include <algorithm>

#include "engine/commit/naming.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

void drop_controls(Graph& graph, NodeId id, std::vector<ValueId> dropped, Changes& changes) {
  std::ranges::sort(dropped);
  Node& node = graph[id];
  const ValueIds before = node.controls;
  for (uint32_t i = 0; i < before.size(); ++i) graph.set_operand(id, node.inputs.size() + i, {});
  node.controls.clear();
  node.use_positions.resize(node.inputs.size());
  PendingNodes freed;
  for (const ValueId control : before) {
    if (!std::ranges::binary_search(dropped, control)) {
      graph.add_control(id, control);
      continue;
    }
    changes.reused.push_back(control);
    freed.push_back(graph[control].producer);
  }
  changes.edited.push_back(id);
  remove_unused(graph, std::move(freed), changes);
}

}  // namespace

void Changes::clear() {
  for (auto* nodes : {&added, &removed, &moved, &edited, &informed}) nodes->clear();
  reused.clear();
  retyped.clear();
}

void Transaction::apply(Changes& changes) {
  changes.clear();
  draft_.keep();
  if (std::holds_alternative<EraseNode>(rewrite_.action)) return remove_unused(graph_, {rewrite_.root}, changes);
  if (const auto* drop = std::get_if<DropControls>(&rewrite_.action)) {
    return drop_controls(graph_, rewrite_.root, drop->controls, changes);
  }

  Naming naming(graph_, draft_, rewrite_, new_nodes_);
  std::vector<NodeId> stale;
  inherit_facts(stale, changes);
  rewire(changes);
  insert_nodes(changes);
  PendingNodes replaced_nodes;
  for (const Replacement& pair : rewrite_.replacements) replaced_nodes.push_back(graph_[pair.old].producer);
  remove_unused(graph_, std::move(replaced_nodes), changes);
  naming.give_names(changes);
  if (!stale.empty()) inference_.refresh(std::move(stale), changes.informed);
}

/// Appends the nodes that may know more once they read the new values.
void Transaction::inherit_facts(std::vector<NodeId>& stale, Changes& changes) {
  const auto add_readers = [&](ValueId value) {
    for (const Use use : graph_[value].uses) stale.push_back(use.node);
    if (graph_[value].output_count > 0 && graph_[scope_].owner) stale.push_back(graph_[scope_].owner);
  };
  for (const Replacement& pair : rewrite_.replacements) {
    const Fact* known = &inference_.of(pair.old);
    if (graph_[pair.fresh].fact.get() == known) continue;
    const std::shared_ptr<const Fact> before = graph_[pair.old].fact;
    if (rewrite_.retypes() && inference_.of(pair.fresh).type != before->type) {
      changes.retyped.push_back(pair.fresh);
      continue;
    }
    // What a branch proves of an outer value holds only if the branch runs.
    const bool is_new = draft_.holds(pair.fresh);
    if (graph_.scope_of(pair.fresh) == scope_ && inference_.learn(pair.fresh, before->type, is_new) && !is_new) {
      changes.informed.push_back(graph_[pair.fresh].producer);
      add_readers(pair.fresh);
    }
    const Fact& after = inference_.of(pair.fresh);
    if (&after != before.get() && after != *before) add_readers(pair.old);
  }
}

void Transaction::rewire(Changes& changes) {
  // A value may be replaced by one that is replaced too, so all uses are listed before any moves.
  struct Move {
    Use use;
    ValueId fresh;
  };
  SmallVector<Move, 8> moves;
  for (const Replacement& pair : rewrite_.replacements) {
    for (const Use use : graph_[pair.old].uses) {
      if (!draft_.holds(use.node)) moves.push_back({use, pair.fresh});
    }
    graph_.replace_output(pair.old, pair.fresh);
    changes.reused.push_back(pair.old);
    changes.reused.push_back(pair.fresh);
  }
  for (const auto& [use, fresh] : moves) {
    const bool is_control = use.slot >= graph_[use.node].inputs.size();
    graph_.set_operand(use.node, use.slot, is_control ? graph_.producer(fresh).outputs[0] : fresh);
    changes.edited.push_back(use.node);
  }
}

void Transaction::insert_nodes(Changes& changes) {
  for (const NodeId id : moved_) {
    graph_.move_before(id, successor_);
    changes.moved.push_back(id);
  }
  for (const NodeId id : new_nodes_) {
    graph_.attach(id, successor_);
    for_each_dependency(graph_, id, [&](ValueId input) { changes.reused.push_back(input); });
  }
  for (NodeId id{graph_.node_capacity()}; id.index-- > draft_.first_node().index;) {
    if (graph_[id].state == NodeState::attached && !ancestor_in(graph_, id, scope_))
      graph_.remove(id);  // In an unused body.
    if (graph_[id].state == NodeState::attached) {
      changes.added.push_back(id);
      continue;
    }
    for (const ValueId result : graph_[id].outputs) {
      if (result) graph_[result] = {.producer = id};  // Frees its tensor.
    }
  }
  std::ranges::reverse(changes.added);
}

void remove_unused(Graph& graph, PendingNodes nodes, Changes& changes) {
  while (!nodes.empty()) {
    const NodeId id = nodes.back();
    nodes.pop_back();
    const Node& node = graph[id];
    if (node.state != NodeState::attached || node.kind == NodeKind::input || node.kept || is_used(graph, id)) continue;
    for_each_dependency(graph, id, [&](ValueId input) {
      nodes.push_back(graph[input].producer);
      changes.reused.push_back(input);
    });
    graph.remove(id);
    changes.removed.push_back(id);
    for (const ValueId result : node.outputs) {
      if (!result) continue;
      graph[result].constant = {};
      graph[result].fact = nullptr;
    }
  }
}

}  // namespace rewrite
