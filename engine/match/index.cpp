#include "engine/match/index.h"

#include <algorithm>

namespace rewrite {
namespace {

template <typename T>
T& entry_for(std::vector<T>& table, Op op) {
  if (table.size() <= op.index()) table.resize(op.index() + 1);
  return table[op.index()];
}

}  // namespace

void Index::add(uint32_t entry, std::span<const Entrance> entrances) {
  for (const Entrance& entrance : entrances) {
    if (!entrance.op) {
      anywhere_.push_back(entry);
      continue;
    }
    Root& root = entry_for(roots_, entrance.op);
    root.used = true;
    if (entrance.producers.empty()) root.always.push_back(entry);
    for (const Op producer : entrance.producers) entry_for(root.by_producer, producer).push_back(entry);
  }
}

Index::Entries Index::candidates(const Graph& graph, const Node& node) const {
  Entries found{std::span(anywhere_)};
  if (node.op.index() < roots_.size()) {
    const Root& root = roots_[node.op.index()];
    for (const uint32_t entry : root.always) found.push_back(entry);
    SmallVector<uint32_t, 8> seen;
    for (const ValueId input : root.by_producer.empty() ? std::span<const ValueId>() : std::span(node.inputs)) {
      if (!input || !graph.producer(input).is_op()) continue;
      const uint32_t producer = graph.producer(input).op.index();
      if (producer >= root.by_producer.size() || seen.contains(producer)) continue;
      seen.push_back(producer);
      for (const uint32_t entry : root.by_producer[producer]) found.push_back(entry);
    }
  }
  if (found.size() < 2) return found;
  std::ranges::sort(found);
  found.resize(std::unique(found.begin(), found.end()) - found.begin());
  return found;
}

}  // namespace rewrite
