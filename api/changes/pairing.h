// Which node of one model is which of another, by what they are and read. Names and order only break ties.
#pragma once

#include "api/changes/region.h"
#include "api/session.h"

namespace rewrite {

/// One model as a flat list, in which producers come first, but for the back edges of loops.
struct FlatModel {
  static constexpr uint32_t kUnpaired = UINT32_MAX;

  struct Source {
    uint32_t node = 0;
    uint32_t result = 0;
  };

  explicit FlatModel(Session& session);

  /// Nodes of one signature have equally many.
  std::vector<const ShownValue*> operands(uint32_t node) const;
  Source source(const ShownValue* value) const { return sources[value->id.index]; }
  bool is_free(uint32_t node) const { return partners[node] == kUnpaired; }
  uint32_t size() const { return nodes.size(); }
  /// Rewrites keep the names of values more often than those of nodes.
  const std::string& name(uint32_t node) const {
    return nodes[node].outputs.empty() ? nodes[node].name : nodes[node].outputs[0].text;
  }

  std::vector<ShownNode> nodes;
  std::vector<Source> sources;  ///< By value.
  std::vector<uint32_t> partners;
  std::vector<bool> changed;
};

/// Fills in `partners` and `changed` of both.
void pair_nodes(FlatModel& old, FlatModel& fresh);

}  // namespace rewrite
