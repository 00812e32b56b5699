#include "engine/graph/graph.h"

#include <algorithm>
#include <utility>

#include "engine/base/prefetch.h"
#include "engine/graph/names.h"
#include "engine/graph/queries.h"
#include "engine/graph/use_index.h"

namespace rewrite {
namespace {

constexpr uint64_t kLabelGap = uint64_t{1} << 32;
constexpr size_t kManyUses = 64;

uint32_t slot_count(const Node& node) { return static_cast<uint32_t>(node.inputs.size() + node.controls.size()); }

}  // namespace

Graph::Graph(Framework framework, int opset) { scopes_.append() = {ScopeKind::main, framework, opset}; }
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

std::vector<NodeId> Graph::nodes(ScopeId scope) const {
  std::vector<NodeId> ids;
  for (NodeId id = (*this)[scope].first; id; id = (*this)[id].next) ids.push_back(id);
  return ids;
}

std::vector<ScopeId> Graph::scopes() const {
  std::vector<ScopeId> ids;
  for (ScopeId id{0}; id.index < scopes_.size(); ++id.index) {
    ScopeId outer = id;
    while (!(*this)[outer].removed && (*this)[outer].owner) outer = (*this)[(*this)[outer].owner].scope;
    const Scope& top = (*this)[outer];
    if (!top.removed && (top.kind == ScopeKind::main || top.kind == ScopeKind::function)) ids.push_back(id);
  }
  return ids;
}

std::span<const Use> Graph::uses_by(ValueId value, Op op) {
  if (use_index_ == nullptr) use_index_ = std::make_unique<UseIndex>();
  if (!std::exchange((*this)[value].uses_indexed, true)) {
    for (const Use use : (*this)[value].uses) {
      if ((*this)[use.node].is_op()) use_index_->uses(value, (*this)[use.node].op).push_back(use);
    }
  }
  std::vector<Use>& uses = use_index_->uses(value, op);
  // A draft that was dropped leaves its ids to other nodes, or to none.
  std::erase_if(uses, [&](Use use) {
    if (use.node.index >= node_capacity()) return true;
    const Node& user = (*this)[use.node];
    return user.state != NodeState::attached || user.op != op || use.slot >= slot_count(user) ||
           operand(user, use.slot) != value;
  });
  return uses;
}

ScopeId Graph::add_scope(ScopeKind kind, ScopeId parent) {
  const Scope& model = (*this)[parent ? parent : kMain];
  scopes_.append() = {kind, model.framework, model.opset, parent};
  return {scopes_.size() - 1};
}

NodeId Graph::add_node(ScopeId scope, NodeKind kind, Op op, std::string_view name) {
  Node& node = nodes_.append();
  node.scope = scope;
  node.kind = kind;
  node.op = op;
  node.name = name;
  return {nodes_.size() - 1};
}

ValueId Graph::add_result(NodeId node, std::string_view name) {
  const ValueId id{values_.size()};
  Value& value = values_.append();
  value.producer = node;
  value.index = static_cast<uint32_t>((*this)[node].outputs.size());
  (*this)[node].outputs.push_back(id);
  if ((*this)[node].state == NodeState::attached) rename(id, name);
  value.name = name;
  return id;
}

ValueId Graph::add_constant(ScopeId scope, Tensor tensor, std::string_view name) {
  const bool named_node = conventions_of((*this)[scope].framework).names_values_after_nodes;
  const ValueId id = add_result(add_node(scope, NodeKind::constant, {}, named_node ? name : ""), name);
  (*this)[id].constant = std::move(tensor);
  return id;
}

ValueId Graph::add_input(ScopeId scope, std::string_view name, std::shared_ptr<const Type> type) {
  const bool named_node = conventions_of((*this)[scope].framework).names_values_after_nodes;
  const ValueId id = add_result(add_node(scope, NodeKind::input, {}, named_node ? name : ""), name);
  (*this)[id].declared = std::move(type);
  attach((*this)[id].producer);
  (*this)[scope].inputs.push_back(id);
  return id;
}

void Graph::attach(NodeId id, NodeId successor) {
  Node& node = (*this)[id];
  node.state = NodeState::attached;
  link(id, successor);
  node.use_positions.resize(slot_count(node));
  for (uint32_t slot = 0; slot < slot_count(node); ++slot) add_use(id, slot);
  for (const ScopeId body : bodies_of(node)) {
    (*this)[body].owner = id;
    (*this)[body].parent = node.scope;
  }
  count_names(id, 1);
  op_count_ += node.is_op() ? 1 : 0;
  mark_edited(node.scope);
}

void Graph::set_outputs(ScopeId scope, std::vector<ValueId> outputs) {
  for (const ValueId old : (*this)[scope].outputs) --(*this)[old].output_count;
  for (size_t i = 0; i < outputs.size(); ++i) note_output(outputs[i], i);
  (*this)[scope].outputs = std::move(outputs);
  mark_edited(scope);
}

void Graph::note_output(ValueId value, size_t position) {
  ++(*this)[value].output_count;
  if (value.index >= output_positions_.size()) output_positions_.resize(value_capacity());
  output_positions_[value.index] = static_cast<uint32_t>(position);
}

void Graph::mark_unedited() {
  for (uint32_t i = 0; i < nodes_.size(); ++i) nodes_[i].edited = false;
  for (uint32_t i = 0; i < scopes_.size(); ++i) scopes_[i].edited = false;
}

void Graph::set_operand(NodeId id, uint32_t slot, ValueId value) {
  Node& node = (*this)[id];
  drop_use(id, slot);
  (slot < node.inputs.size() ? node.inputs[slot] : node.controls[slot - node.inputs.size()]) = value;
  add_use(id, slot);
  mark_edited(id);
}

void Graph::add_control(NodeId id, ValueId value) {
  Node& node = (*this)[id];
  if (node.controls.contains(value)) return;
  node.controls.push_back(value);
  if (node.state != NodeState::attached) return;
  node.use_positions.push_back(0);
  add_use(id, slot_count(node) - 1);
  mark_edited(id);
}

void Graph::replace_output(ValueId old, ValueId fresh) {
  const uint32_t count = std::exchange((*this)[old].output_count, 0);
  if (count == 0) return;
  std::vector<ValueId>& outputs = (*this)[scope_of(old)].outputs;
  // Only a value that is listed twice needs a search.
  const size_t first = count == 1 ? output_positions_[old.index] : 0;
  for (size_t i = first; i < (count == 1 ? first + 1 : outputs.size()); ++i) {
    if (outputs[i] == old) note_output(outputs[i] = fresh, i);
  }
  mark_edited(scope_of(old));
}

void Graph::remove(NodeId id) {
  Node& node = (*this)[id];
  for (const ScopeId body : bodies_of(node)) {
    set_outputs(body, {});
    while ((*this)[body].last) remove((*this)[body].last);
    (*this)[body].removed = true;
  }
  for (uint32_t slot = 0; slot < slot_count(node); ++slot) drop_use(id, slot);
  count_names(id, -1);
  unlink(id);
  node.state = NodeState::removed;
  op_count_ -= node.is_op() ? 1 : 0;
  mark_edited(node.scope);
}

void Graph::move_before(NodeId node, NodeId successor) {
  unlink(node);
  link(node, successor);
  mark_edited((*this)[node].scope);
}

void Graph::mark_edited(NodeId id) {
  Node& node = (*this)[id];
  node.edited = true;
  if (node.state == NodeState::attached) mark_edited(node.scope);
}

void Graph::mark_edited(ScopeId id) {
  Scope& scope = (*this)[id];
  scope.edited = true;
  if (scope.owner) mark_edited(scope.owner);
}

void Graph::link(NodeId id, NodeId successor) {
  Node& node = (*this)[id];
  Scope& scope = (*this)[node.scope];
  node.next = successor;
  node.previous = successor ? (*this)[successor].previous : scope.last;
  (node.previous ? (*this)[node.previous].next : scope.first) = id;
  (successor ? (*this)[successor].previous : scope.last) = id;
  relabel_around(id);
}

void Graph::unlink(NodeId id) {
  const Node& node = (*this)[id];
  Scope& scope = (*this)[node.scope];
  (node.previous ? (*this)[node.previous].next : scope.first) = node.next;
  (node.next ? (*this)[node.next].previous : scope.last) = node.previous;
}

/// Spreads labels over the shortest run from `first` that has room to spare, which is logarithmic when amortised
/// (Dietz and Sleator's order maintenance).
void Graph::relabel_around(NodeId first) {
  const NodeId before = (*this)[first].previous;
  uint64_t label = before ? (*this)[before].label : 0;
  uint64_t count = 1;
  NodeId end = (*this)[first].next;
  while (end && (*this)[end].label - label <= count * count) {
    end = (*this)[end].next;
    ++count;
  }
  const uint64_t step = end ? ((*this)[end].label - label) / (count + 1) : kLabelGap;
  for (NodeId id = first; id != end; id = (*this)[id].next) (*this)[id].label = label += step;
}

void Graph::add_use(NodeId id, uint32_t slot) {
  Node& node = (*this)[id];
  const ValueId value = operand(node, slot);
  if (!value) return;
  node.use_positions[slot] = static_cast<uint32_t>((*this)[value].uses.size());
  (*this)[value].uses.push_back({id, slot});
  if ((*this)[value].uses_indexed && node.is_op()) use_index_->uses(value, node.op).push_back({id, slot});
}

void Graph::drop_use(NodeId id, uint32_t slot) {
  const Node& node = (*this)[id];
  const ValueId value = operand(node, slot);
  if (!value) return;
  auto& uses = (*this)[value].uses;
  const uint32_t position = node.use_positions[slot];
  const Use last = uses[position] = uses.back();
  (*this)[last.node].use_positions[last.slot] = position;
  uses.pop_back();
  // A shared constant loses its users one by one, and each time its last one, far off in the graph, is written to.
  if (uses.size() > kManyUses) prefetch(&(*this)[uses.back().node].use_positions);
}

}  // namespace rewrite
