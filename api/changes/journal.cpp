#include "api/changes/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/lines.h"
#include "engine/base/sort_unique.h"
#include "engine/base/text.h"
#include "engine/graph/queries.h"

namespace rewrite {

void Journal::before_run(Inference& inference) {
  inference_ = &inference;
  first_new_ = inference.environment().graph.node_capacity();
}

RegionSide Journal::show(std::vector<NodeId> nodes, std::span<const Replacement> pairs,
                         ValueId Replacement::*side) const {
  const Graph& graph = inference_->environment().graph;
  sort_unique(nodes, [&](NodeId a, NodeId b) { return comes_before(graph, a, b); });
  RegionSide shown;
  for (const NodeId id : nodes) shown.nodes.push_back(show_node(*inference_, id));
  for (const Replacement& pair : pairs) shown.results.push_back(show_value(*inference_, pair.*side));
  return shown;
}

// Nodes lose their facts and constants when they are removed.
void Journal::before_commit(const Rule& /*rule*/, const Rewrite& rewrite) {
  std::vector<NodeId> nodes = rewrite.matched;
  nodes.push_back(rewrite.root);
  before_ = show(std::move(nodes), rewrite.replacements, &Replacement::old);
}

void Journal::after_commit(const Rule& rule, const Rewrite& rewrite, const Changes& changes) {
  const Graph& graph = inference_->environment().graph;
  const std::string title = printable(rule.name.text());
  auto group = std::ranges::find(groups, title, &RegionGroup::title);
  if (group == groups.end()) {
    std::string remark = rule.span.where();
    for (const std::string_view line : split_lines(rule.documentation)) remark.append("\n").append(printable(line));
    group = groups.insert(group, {title, remark});
  }
  std::vector<NodeId> added = changes.added;
  std::erase_if(added, [&](NodeId id) { return !graph[id].is_op() || graph[id].state != NodeState::attached; });
  group->regions.push_back(
      {std::exchange(before_, {}), show(std::move(added), rewrite.replacements, &Replacement::fresh)});
}

OpCounts Journal::untouched() const {
  const Graph& graph = inference_->environment().graph;
  OpCounts counts;
  for (const NodeId id : ops_in_order(graph)) {
    if (id.index < first_new_) ++counts[printable(graph[id].op.short_name())];
  }
  return counts;
}

}  // namespace rewrite
