#include "engine/commit/naming.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/queries.h"

namespace rewrite {
namespace {

Symbol first_mark(const std::vector<std::pair<NodeId, Symbol>>& marks, NodeId node) {
  const auto found = std::ranges::find(marks, node, &std::pair<NodeId, Symbol>::first);
  return found != marks.end() ? found->second : Symbol();
}

/// A rewrite that only sends readers to old values names nothing.
bool needs_names(const Graph& graph, const Rewrite& rewrite, std::span<const NodeId> new_nodes) {
  const auto is_output = [&](const Replacement& pair) { return graph[pair.old].output_count > 0; };
  return !new_nodes.empty() || !rewrite.marks.names.empty() || std::ranges::any_of(rewrite.replacements, is_output);
}

}  // namespace

Naming::Naming(Graph& graph, const Draft& draft, const Rewrite& rewrite, std::span<const NodeId> new_nodes)
    : graph_(graph),
      draft_(draft),
      rewrite_(rewrite),
      new_nodes_(new_nodes),
      values_follow_nodes_(graph.conventions().names_values_after_nodes),
      is_needed_(needs_names(graph, rewrite, new_nodes)) {
  if (!is_needed_) return;
  requests_.resize(graph.node_capacity() - draft.first_node().index);
  for (const Replacement& pair : rewrite.replacements) {
    const Value& old = graph[pair.old];
    old_names_.push_back({graph[old.producer].name, old.name, old.output_count > 0});
  }
  for (const NodeId id : new_nodes) {
    request(id).node = std::exchange(graph[id].name, {});
    request(id).first_result = requested_results_.size();
    for (const ValueId result : graph[id].outputs)
      requested_results_.push_back(result ? std::exchange(graph[result].name, {}) : "");
  }
  spread_bases();
}

void Naming::spread_bases() {
  const auto offer = [&](ValueId value, std::string_view base) {
    if (draft_.holds(value) && request(graph_[value].producer).base.empty())
      request(graph_[value].producer).base = base;
  };
  for (size_t i = 0; i < old_names_.size(); ++i) {
    offer(rewrite_.replacements[i].fresh, old_names_[i].node.empty() ? old_names_[i].value : old_names_[i].node);
  }
  for (auto id = new_nodes_.rbegin(); id != new_nodes_.rend(); ++id) {
    for_each_dependency(graph_, *id, [&](ValueId input) { offer(input, request(*id).base); });
  }
}

void Naming::give_names(Changes& changes) {
  if (!is_needed_) return;
  // Outputs first, since only they must keep their names.
  for (const bool outputs : {true, false}) {
    for (size_t i = 0; i < old_names_.size(); ++i) {
      if (old_names_[i].was_output == outputs) inherit(rewrite_.replacements[i], old_names_[i], changes);
    }
  }
  for (const NodeId id : new_nodes_) name_new_node(id);
  separate_body_names(changes.added);
  for (const auto& [node, name] : rewrite_.marks.names) {
    apply_mark(node, name.text());
    changes.edited.push_back(node);
  }
}

void Naming::inherit(const Replacement& pair, const OldNames& old_names, Changes& changes) {
  Value& fresh = graph_[pair.fresh];
  const Node& successor = graph_[fresh.producer];
  const bool is_new = draft_.holds(pair.fresh);
  if (!old_names.was_output && (!is_new || !fresh.name.empty())) return;
  const NodeId old_node = graph_[pair.old].producer;
  // Outside ONNX, an old node that still yields an output keeps its name.
  if (values_follow_nodes_ && yields_output(graph_, old_node)) return;
  if (!is_new) changes.edited.push_back(fresh.producer);

  const bool names_node =
      values_follow_nodes_ ? successor.name.empty() || !is_new : is_new && successor.is_op() && successor.name.empty();
  const Symbol given = first_mark(rewrite_.marks.names, fresh.producer);
  if (names_node && !values_follow_nodes_ && !given.empty() && given != old_names.node) {
    graph_.rename(fresh.producer, free_node_name(given.text()));
  } else if (names_node) {
    const bool is_first_successor = !old_names.node.empty() && !names_handed_on_.contains(old_node);
    if (values_follow_nodes_ && !is_first_successor) return;
    if (is_first_successor) names_handed_on_.push_back(old_node);
    graph_.rename(fresh.producer, is_first_successor ? old_names.node : free_node_name(old_names.value));
  }
  if (!values_follow_nodes_ || old_names.was_output) graph_.rename(pair.fresh, old_names.value);
  fresh.declared = std::exchange(graph_[pair.old].declared, nullptr);
  fresh.redeclared = graph_[pair.old].redeclared;
  if (graph_[old_node].state == NodeState::attached) step_aside(pair, old_names, changes);
}

/// An old node that stays gives up the names that it has handed on.
void Naming::step_aside(const Replacement& pair, const OldNames& old_names, Changes& changes) {
  const NodeId id = graph_[pair.old].producer;
  const Node& node = graph_[id];
  const std::string_view name = graph_.unique_name(fmt::format(
      "{}/{}", old_names.node.empty() ? old_names.value : old_names.node, node.is_op() ? node.op.name() : "Const"));
  if (names_handed_on_.contains(id) && node.name == old_names.node) graph_.rename(id, name);
  if (!values_follow_nodes_) graph_.rename(pair.old, name);
  changes.edited.push_back(id);
}

void Naming::name_new_node(NodeId id) {
  const Node& node = graph_[id];
  const auto is_nameless = [&](ValueId result) { return result && graph_[result].name.empty(); };
  if (std::ranges::none_of(node.outputs, is_nameless)) return;
  const NameRequest& requested = request(id);
  std::string_view stem = node.name;
  if (stem.empty()) {
    const Symbol given = first_mark(rewrite_.marks.names, id);
    const Symbol local = first_mark(rewrite_.marks.locals, id);
    const std::string_view last = !local.empty() ? local.text() : node.is_op() ? node.op.name() : "Const";
    stem = !given.empty() ? free_node_name(given.text())
                          : graph_.unique_name(requested.node.empty() ? fmt::format("{}/{}", requested.base, last)
                                                                      : std::string(requested.node));
    if (node.is_op() || values_follow_nodes_) graph_.rename(id, stem);
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!is_nameless(node.outputs[i])) continue;
    const std::string_view own = requested_results_[requested.first_result + i];
    const std::string_view name = own.empty() ? stem : own;
    graph_.rename(node.outputs[i], graph_.values_named(name) == 0 ? name : graph_.unique_name(name));
  }
}

/// A copied body keeps its names, where nothing else has them.
void Naming::separate_body_names(std::span<const NodeId> added) {
  for (const NodeId id : added) {
    if (graph_[id].scope == graph_[rewrite_.root].scope) continue;
    if (graph_.nodes_named(graph_[id].name) > 1) graph_.rename(id, graph_.unique_name(graph_[id].name));
    for (const ValueId result : graph_[id].outputs) {
      if (result && graph_.values_named(graph_[result].name) > 1)
        graph_.rename(result, graph_.unique_name(graph_[result].name));
    }
  }
}

void Naming::apply_mark(NodeId id, std::string_view name) {
  const Node& node = graph_[id];
  if (node.state != NodeState::attached || node.name == name || node.kind == NodeKind::input || node.fed) return;
  if (values_follow_nodes_ && yields_output(graph_, id)) return;
  if (node.is_op() || values_follow_nodes_) {
    // A new node whose given name was taken has its suffix already.
    const bool settled = draft_.holds(id) && graph_.nodes_named(name) > 0 && node.name.starts_with(name);
    if (!settled) graph_.rename(id, free_node_name(name));
  } else if (!yields_output(graph_, id) && graph_[node.outputs[0]].name != name) {
    graph_.rename(node.outputs[0], graph_.unique_name(name));  // An ONNX constant has only its value's name.
  }
}

std::string_view Naming::free_node_name(std::string_view name) {
  return graph_.nodes_named(name) == 0 ? name : graph_.unique_name(name);
}

}  // namespace rewrite
