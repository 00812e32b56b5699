// Finds the few patterns that can match at a node, from its op and the ops of its inputs.
#pragma once

#include <span>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/match/plan.h"

namespace rewrite {

class Index {
 public:
  void add(uint32_t entry, std::span<const Entrance> entrances);

  /// Whether any entry can match at a node of this op.
  bool has_root(Op op) const { return !anywhere_.empty() || (op.index() < roots_.size() && roots_[op.index()].used); }
  /// In rising order, each once. Valid until the next call of this or of `add`.
  std::span<const uint32_t> candidates(const Graph& graph, const Node& node);

 private:
  struct Root {
    bool used = false;
    std::vector<uint32_t> always;                    ///< Sorted.
    std::vector<std::vector<uint32_t>> by_producer;  ///< By `Op::index`.
  };
  std::vector<Root> roots_;
  std::vector<uint32_t> anywhere_;  ///< Sorted.
  std::vector<uint32_t> found_;
};

}  // namespace rewrite
