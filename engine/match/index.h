// Finds the few patterns that can match at a node, from its op and the ops of its inputs.
#pragma once

#include <span>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/match/plan.h"

namespace rewrite {

class Index {
 public:
  using Entries = SmallVector<uint32_t, 12>;

  void add(uint32_t entry, std::span<const Entrance> entrances);

  /// Whether any entry can match at a node of this op.
  bool has_root(Op op) const { return !anywhere_.empty() || (op.index() < roots_.size() && roots_[op.index()].used); }
  /// In rising order, each once.
  Entries candidates(const Graph& graph, const Node& node) const;

 private:
  struct Root {
    bool used = false;
    std::vector<uint32_t> always;
    std::vector<std::vector<uint32_t>> by_producer;  ///< By `Op::index`.
  };
  std::vector<Root> roots_;
  std::vector<uint32_t> anywhere_;
};

}  // namespace rewrite
