#include "engine/graph/names.h"

#include <fmt/core.h>

#include "engine/graph/fetching.h"
#include "engine/graph/graph.h"

namespace rewrite {

std::string_view Graph::keep(std::string text) { return texts_.emplace_back(std::move(text)); }

Names& Graph::names() {
  if (names_ != nullptr) return *names_;
  names_ = std::make_unique<Names>(values_.size());
  constexpr uint32_t kNodesAhead = 4;
  for (NodeId id{0}; id.index < nodes_.size(); ++id.index) {
    fetch_after(*this, id);
    if (id.index + kNodesAhead < nodes_.size()) {
      const Node& next = nodes_[id.index + kNodesAhead];
      if (!next.name.empty()) names_->fetch(next.name);
      if (!next.outputs.empty() && next.outputs[0]) names_->fetch((*this)[next.outputs[0]].name);
    }
    if ((*this)[id].state == NodeState::attached) count_names(id, 1);
  }
  return *names_;
}

void Graph::count_names(NodeId id, int change) {
  if (names_ == nullptr) return;
  const Node& node = (*this)[id];
  if (!node.name.empty()) (*names_)[node.name].nodes += change;
  for (const ValueId result : node.outputs) {
    if (result && !(*this)[result].name.empty()) (*names_)[(*this)[result].name].values += change;
  }
}

std::string_view Graph::unique_name(std::string_view base) {
  if (!names().taken(base)) return keep(std::string(base));
  uint32_t& suffix = names_->find(base)->next_suffix;
  while (true) {
    std::string name = fmt::format("{}_{}", base, suffix++);
    if (!names_->taken(name)) return keep(std::move(name));
  }
}

uint32_t Graph::nodes_named(std::string_view name) {
  const NameUse* use = names().find(name);
  return use != nullptr ? use->nodes : 0;
}

uint32_t Graph::values_named(std::string_view name) {
  const NameUse* use = names().find(name);
  return use != nullptr ? use->values : 0;
}

void Graph::rename(NodeId id, std::string_view name) {
  Node& node = (*this)[id];
  if (node.name == name) return;
  if (names_ != nullptr && node.state == NodeState::attached) {
    if (!node.name.empty()) --(*names_)[node.name].nodes;
    if (!name.empty()) ++(*names_)[name].nodes;
  }
  node.name = name;
  mark_edited(id);
  if (!conventions_of((*this)[node.scope].framework).names_values_after_nodes) return;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i]) rename(node.outputs[i], i == 0 ? name : keep(fmt::format("{}:{}", name, i)));
  }
}

void Graph::rename(ValueId id, std::string_view name) {
  Value& value = (*this)[id];
  if (value.name == name) return;
  if (names_ != nullptr && (*this)[value.producer].state == NodeState::attached) {
    if (!value.name.empty()) --(*names_)[value.name].values;
    if (!name.empty()) ++(*names_)[name].values;
  }
  value.name = name;
  mark_edited(value.producer);
  for (const Use use : value.uses) mark_edited(use.node);
}

}  // namespace rewrite
