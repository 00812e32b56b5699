#include "engine/facts/shared_facts.h"

namespace rewrite {

inline SharedFacts::Key SharedFacts::key_of(const Node& node) const {
  const size_t count = node.inputs.size();
  if (!node.is_op() || node.fed || !node.attributes.empty() || count == 0 || count > 2 || node.outputs.size() != 1 ||
      !node.outputs[0]) {
    return {};
  }
  const auto fact_of = [&](ValueId input) { return input ? graph_[input].fact.get() : nullptr; };
  const Fact* first = fact_of(node.inputs[0]);
  const Fact* second = count == 2 ? fact_of(node.inputs[1]) : nullptr;
  if (first == nullptr || (count == 2 && second == nullptr)) return {};
  return {node.op, graph_[node.scope].opset, first, second};
}

size_t SharedFacts::place_of(const Key& key) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const auto mix = [](uint64_t hash, const Fact* input) {
    return (hash ^ reinterpret_cast<uintptr_t>(input)) * kGoldenRatio;
  };
  const uint64_t hash = mix(mix(key.op.index(), key.first), key.second);
  return hash >> (64 - kPlaceBits);
}

bool SharedFacts::recall(const Node& node) {
  const Key key = key_of(node);
  if (!key.op || entries_.empty()) return false;
  const Entry& entry = entries_[place_of(key)];
  std::shared_ptr<const Fact>& fact = graph_[node.outputs[0]].fact;
  if (entry.key != key || fact != nullptr) return false;
  fact = entry.inputs[entry.shared];
  return true;
}

void SharedFacts::remember(const Node& node) {
  Entry entry{key_of(node)};
  if (!entry.key.op) return;
  bool shares = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    entry.inputs[i] = graph_[node.inputs[i]].fact;
    // A weight must go when its value does.
    if (entry.inputs[i]->constant && entry.inputs[i]->constant.count() > Fact::kMostContents) return;
    if (entry.inputs[i] != graph_[node.outputs[0]].fact) continue;
    shares = true;
    entry.shared = i;
  }
  if (!shares) return;
  entries_.resize(size_t{1} << kPlaceBits);
  entries_[place_of(entry.key)] = std::move(entry);
}

}  // namespace rewrite
