#include "api/changes/difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "api/changes/pairing.h"
#include "engine/base/text.h"

namespace rewrite {
namespace {

/// Changed nodes belong together if one reads the other, or if they stand in the same place in the two models.
class RegionFinder {
 public:
  RegionFinder(const FlatModel& old, const FlatModel& fresh)
      : old_(old), fresh_(fresh), leaders_(old.size() + fresh.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  std::vector<ChangedRegion> run() {
    join_neighbours(old_, 0);
    join_neighbours(fresh_, old_.size());
    for (uint32_t node = 0; node < old_.size(); ++node) {
      if (!old_.changed[node]) note_results(node);
    }
    std::vector<ChangedRegion> regions;
    std::unordered_map<uint32_t, size_t> positions;
    const auto region_of = [&](uint32_t member) -> ChangedRegion& {
      const auto [entry, added] = positions.try_emplace(leader(member), regions.size());
      return added ? regions.emplace_back() : regions[entry->second];
    };
    for (uint32_t node = 0; node < old_.size(); ++node) {
      if (old_.changed[node]) region_of(node).before.nodes.push_back(old_.nodes[node]);
    }
    for (uint32_t node = 0; node < fresh_.size(); ++node) {
      if (fresh_.changed[node]) region_of(old_.size() + node).after.nodes.push_back(fresh_.nodes[node]);
    }
    for (const auto& [ids, result] : results_) {
      region_of(result.member).before.results.push_back(*result.before);
      region_of(result.member).after.results.push_back(*result.after);
    }
    return regions;
  }

 private:
  struct Result {
    uint32_t member;
    const ShownValue* before;
    const ShownValue* after;
  };

  uint32_t leader(uint32_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }
  void unite(uint32_t a, uint32_t b) {
    const uint32_t first = leader(a);
    leaders_[leader(b)] = first;
  }

  void join_neighbours(const FlatModel& model, uint32_t offset) {
    for (uint32_t node = 0; node < model.size(); ++node) {
      if (!model.changed[node]) continue;
      unite(offset + node,
            by_name_.try_emplace({model.nodes[node].place, model.name(node)}, offset + node).first->second);
      if (&model == &old_ && !model.is_free(node)) unite(node, old_.size() + model.partners[node]);
      for (const ShownValue* value : model.operands(node)) {
        if (const uint32_t producer = model.source(value).node; model.changed[producer])
          unite(offset + node, offset + producer);
      }
    }
  }

  void note_results(uint32_t reader) {
    const auto before = old_.operands(reader);
    const auto after = fresh_.operands(old_.partners[reader]);
    for (size_t i = 0; i < before.size(); ++i) {
      const uint32_t old = old_.source(before[i]).node;
      const uint32_t fresh = fresh_.source(after[i]).node;
      if (!old_.changed[old] && !fresh_.changed[fresh]) continue;
      if (old_.changed[old] && fresh_.changed[fresh]) unite(old, old_.size() + fresh);
      results_[{before[i]->id, after[i]->id}] = {old_.changed[old] ? old : old_.size() + fresh, before[i], after[i]};
    }
  }

  const FlatModel& old_;
  const FlatModel& fresh_;
  std::vector<uint32_t> leaders_;  ///< The old model's nodes, then the new one's.
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> by_name_;
  std::map<std::pair<ValueId, ValueId>, Result> results_;
};

std::vector<std::string> whole_model_notes(const Model& before, const Model& after) {
  if (before.format != after.format)
    return {fmt::format("the format was {} and is {}", format_title(before.format), format_title(after.format))};
  std::vector<std::string> notes;
  const Scope& old = before.graph[Graph::kMain];
  const Scope& fresh = after.graph[Graph::kMain];
  if (old.opset != fresh.opset) notes.push_back(fmt::format("the opset was {} and is {}", old.opset, fresh.opset));
  if (before.format != Format::onnx) return notes;
  for (const auto& [what, list] : {std::pair("inputs", &Scope::inputs), {"outputs", &Scope::outputs}}) {
    const auto names = [list = list](const Graph& graph) {
      std::vector<std::string_view> all;
      for (const ValueId value : graph[Graph::kMain].*list) all.push_back(graph[value].name);
      return all;
    };
    const auto a = names(before.graph);
    const auto b = names(after.graph);
    if (a != b && std::set(a.begin(), a.end()) == std::set(b.begin(), b.end()))
      notes.push_back(fmt::format("the {} are in another order", what));
  }
  return notes;
}

}  // namespace

ModelDifference difference_between(Session& before, Session& after) {
  FlatModel old(before);
  FlatModel fresh(after);
  pair_nodes(old, fresh);
  ModelDifference difference{whole_model_notes(before.model, after.model), RegionFinder(old, fresh).run()};
  for (uint32_t node = 0; node < old.size(); ++node) {
    if (!old.changed[node] && old.nodes[node].is_op) ++difference.unchanged[old.nodes[node].op];
  }
  return difference;
}

std::string difference_summary(const ModelDifference& difference) {
  size_t removed = 0;
  size_t added = 0;
  size_t kept = 0;
  for (const ChangedRegion& region : difference.regions) {
    removed += std::ranges::count_if(region.before.nodes, &ShownNode::is_op);
    added += std::ranges::count_if(region.after.nodes, &ShownNode::is_op);
  }
  for (const auto& [op, count] : difference.unchanged) kept += count;
  if (difference.regions.empty()) return fmt::format("the graphs are the same: {}", counted(kept, "node"));
  return fmt::format("{}: {} removed, {} added, {} unchanged", counted(difference.regions.size(), "changed region"),
                     counted(removed, "node"), added, kept);
}

}  // namespace rewrite
