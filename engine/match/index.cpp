#include "engine/match/index.h"

#include <algorithm>

namespace rewrite {
namespace {

template <typename T>
T& entry_for(std::vector<T>& table, Op op) {
  if (table.size() <= op.index()) table.resize(op.index() + 1);
  return table[op.index()];
}

/// Entries mostly come in rising order.
void insert_sorted(std::vector<uint32_t>& entries, uint32_t entry) {
  if (entries.empty() || entries.back() < entry) return entries.push_back(entry);
  if (const auto place = std::ranges::lower_bound(entries, entry); *place != entry) entries.insert(place, entry);
}

}  // namespace

void Index::add(uint32_t entry, std::span<const Entrance> entrances) {
  for (const Entrance& entrance : entrances) {
    if (!entrance.op) {
      insert_sorted(anywhere_, entry);
      continue;
    }
    Root& root = entry_for(roots_, entrance.op);
    root.used = true;
    if (entrance.producers.empty()) insert_sorted(root.always, entry);
    for (const Op producer : entrance.producers) entry_for(root.by_producer, producer).push_back(entry);
  }
}

std::span<const uint32_t> Index::candidates(const Graph& graph, const Node& node) {
  if (node.op.index() >= roots_.size()) return anywhere_;
  const Root& root = roots_[node.op.index()];
  if (root.by_producer.empty() && anywhere_.empty()) return root.always;
  found_ = root.always;
  for (const uint32_t entry : anywhere_) insert_sorted(found_, entry);
  SmallVector<uint32_t, 8> seen;
  for (const ValueId input : root.by_producer.empty() ? std::span<const ValueId>() : std::span(node.inputs)) {
    if (!input || !graph.producer(input).is_op()) continue;
    const uint32_t producer = graph.producer(input).op.index();
    if (producer >= root.by_producer.size() || seen.contains(producer)) continue;
    seen.push_back(producer);
    for (const uint32_t entry : root.by_producer[producer]) insert_sorted(found_, entry);
  }
  return found_;
}

}  // namespace rewrite
