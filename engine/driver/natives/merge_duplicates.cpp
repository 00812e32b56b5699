// Of two equal constants, or two pure nodes that do the same to the same inputs, keeps one.
#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/hash_slots.h"
#include "engine/commit/equivalence.h"
#include "engine/driver/natives/natives.h"
#include "engine/facts/effects.h"
#include "engine/graph/queries.h"
#include "engine/ops/spelling.h"
#include "engine/tensor/blocks.h"

namespace rewrite {
namespace {

/// More nodes than this under one quick key are told apart by a thorough one.
constexpr size_t kManyAlike = 4;

uint64_t mixed(uint64_t hash, uint64_t part) { return (hash ^ part) * 0x9E3779B97F4A7C15 + (hash >> 29); }

/// Of a large tensor it reads two samples, so that finding no twin does not read every weight.
uint64_t content_key(const Tensor& tensor) {
  constexpr int64_t kSample = 256;
  if (!is_numeric(tensor.dtype()) || tensor.count() <= 4 * kSample) return tensor.hash();
  std::string sample(kSample * element_bytes(tensor.dtype()), '\0');
  auto key = static_cast<uint64_t>(tensor.count());
  for (const int64_t first : {int64_t{0}, tensor.count() - kSample}) {
    tensor.read(first, kSample, sample.data());
    key = mixed(key, std::hash<std::string>()(sample));
  }
  return key;
}

/// The inputs, in an order that two equal nodes share.
ValueIds sorted_inputs(const Environment& environment, const Node& node) {
  ValueIds inputs = node.inputs;
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  const Schema* schema = inputs.size() == 2 ? environment.schema(node) : nullptr;
  if (schema != nullptr && commutes(*schema, node.attributes)) std::ranges::sort(inputs);
  return inputs;
}

uint64_t operation_key(const Environment& environment, const Node& node) {
  uint64_t key = node.op.index();
  for (const ValueId input : sorted_inputs(environment, node)) key = mixed(key, input.index);
  // Many nodes may differ only in their axes or bounds. Lists have no defaults that would hash otherwise.
  for (const Attribute& attribute : node.attributes) {
    const auto* numbers = std::get_if<std::vector<int64_t>>(&attribute.value);
    if (numbers == nullptr || node.op.framework() != Framework::onnx) continue;
    uint64_t part = 0;
    for (const int64_t number : *numbers) part = mixed(part + 1, static_cast<uint64_t>(number));
    key += part;
  }
  return key;
}

/// Covers what the quick keys leave out: all of a constant, or the attributes that are one number.
uint64_t thorough_key(const Environment& environment, const Node& node) {
  uint64_t key = 0;
  if (!node.is_op()) {
    all_blocks(environment.graph[node.outputs[0]].constant, [&](const Tensor& block) {
      key = mixed(key, block.hash());
      return true;
    });
    return key;
  }
  const Schema* schema = node.op.framework() == Framework::onnx ? environment.schema(node) : nullptr;
  if (schema == nullptr) return key;
  for (const AttributeSchema& known : schema->attributes) {
    const AttributeValue* given = find_attribute(node.attributes, known.name);
    const AttributeValue value = given != nullptr ? coerce(*given, known.kind).value_or(*given) : known.fallback;
    if (const auto* whole = std::get_if<int64_t>(&value)) key = mixed(key + 1, static_cast<uint64_t>(*whole));
    if (const auto* real = std::get_if<double>(&value)) key = mixed(key + 1, std::bit_cast<uint64_t>(*real));
  }
  return key;
}

bool are_twins(const Environment& environment, const Node& a, const Node& b) {
  if (a.scope != b.scope || a.kind != b.kind || a.controls != b.controls || a.device != b.device) return false;
  if (!a.is_op()) return environment.graph[a.outputs[0]].constant.identical(environment.graph[b.outputs[0]].constant);
  const auto both_or_neither = [](ValueId x, ValueId y) { return !x == !y; };
  return sorted_inputs(environment, a) == sorted_inputs(environment, b) && same_operation(environment, a, b) &&
         std::ranges::equal(a.outputs, b.outputs, both_or_neither);
}

bool trains_batch_normalization(const Graph& graph) {
  for (NodeId id{0}; id.index < graph.node_capacity(); ++id.index) {
    const Node& node = graph[id];
    if (node.outputs.size() > 1 && node.state == NodeState::attached &&
        node.op.is(Framework::onnx, "BatchNormalization")) {
      return true;
    }
  }
  return false;
}

/// Of two constants, one that is an output has to stay anyway. Otherwise the first stays.
bool is_preferred(const Graph& graph, const Node& a, const Node& b) {
  const auto must_stay = [&](const Node& node) { return !node.is_op() && graph[node.outputs[0]].output_count > 0; };
  return must_stay(a) != must_stay(b) ? must_stay(a) : a.label < b.label;
}

struct Alike {
  uint64_t key = 0;
  SmallVector<NodeId, 2> nodes;
  bool is_common = false;  ///< Later ones are kept under a thorough key.
};

/// Nearly every node has a key of its own, so none may cost an allocation.
class AlikeByKey {
 public:
  /// Valid until the next call.
  Alike& operator[](uint64_t key) {
    // Keys of reals differ only in their highest bits.
    const auto hash = static_cast<uint32_t>(mixed(key, key >> 32) >> 32);
    const std::optional<uint32_t> found = slots_.find_or_add(hash, static_cast<uint32_t>(all_.size()),
                                                             [&](uint32_t other) { return all_[other].key == key; });
    return found ? all_[*found] : all_.emplace_back(Alike{key});
  }

 private:
  HashSlots slots_{0};
  std::vector<Alike> all_;
};

class MergeDuplicates final : public Native {
  bool wants(Op /*op*/) const override { return true; }
  bool wants_constants() const override { return true; }

  bool attempt(const NativeSite& site) override {
    const Environment& environment = site.inference.environment();
    const Node& node = site.graph[site.node];
    if (has_bodies(node) || node.outputs.empty() || may_be_running_statistic(site.graph, node)) return false;
    NodeId* twin = nullptr;
    try {
      twin = find_or_remember(environment, site.node);
    } catch (const Error&) {
      return false;  // A sparse or repeated constant that is too large to spell out.
    }
    if (twin == nullptr) return false;
    // Only the first of its kind is remembered, or many twins that cannot merge would take quadratic time.
    NodeId second = site.node;
    if (is_preferred(site.graph, site.graph[second], site.graph[*twin])) std::swap(second, *twin);
    return effects_of(site.inference, site.node) == Effects::pure && merge(site, *twin, second);
  }

  /// ONNX Runtime writes the new mean and variance of a BatchNormalization in training over the old ones, even if they
  /// reach it through a call or a view. Such models are rare, so all their float constants stay apart.
  bool may_be_running_statistic(const Graph& graph, const Node& node) {
    if (node.is_op() || !is_float(graph[node.outputs[0]].constant.dtype())) return false;
    if (!trains_) trains_ = trains_batch_normalization(graph);
    return *trains_;
  }

  /// The place of a remembered twin. If there is none, the node is remembered.
  NodeId* find_or_remember(const Environment& environment, NodeId id) {
    const Graph& graph = environment.graph;
    const Node& node = graph[id];
    const auto find_in = [&](Alike& alike) {
      auto& seen = alike.nodes;
      const auto is_stale = [&](NodeId other) { return other == id || graph[other].state != NodeState::attached; };
      seen.resize(std::remove_if(seen.begin(), seen.end(), is_stale) - seen.begin());
      NodeId* twin =
          std::ranges::find_if(seen, [&](NodeId other) { return are_twins(environment, node, graph[other]); });
      return twin != seen.end() ? twin : nullptr;
    };
    const uint64_t key =
        mixed(node.is_op() ? operation_key(environment, node) : content_key(graph[node.outputs[0]].constant),
              node.scope.index);
    Alike* alike = &seen_[key];
    if (NodeId* twin = find_in(*alike)) return twin;
    alike->is_common = alike->is_common || alike->nodes.size() >= kManyAlike;
    if (alike->is_common) {
      alike = &seen_[mixed(key + 1, thorough_key(environment, node))];
      if (NodeId* twin = find_in(*alike)) return twin;
    }
    alike->nodes.push_back(id);
    return nullptr;
  }

  static bool merge(const NativeSite& site, NodeId first, NodeId second) {
    const ValueIds& kept = site.graph[first].outputs;
    const ValueIds& dropped = site.graph[second].outputs;
    // An Identity would carry the output's name, which is no gain over a constant or another Identity.
    const Node& twin = site.graph[second];
    const bool is_trivial = !twin.is_op() || twin.op == identity_op(site.graph.framework());
    if (is_trivial && dropped[0] && site.graph[dropped[0]].output_count > 0) return false;
    Draft draft(site.graph);
    // The twin has the same control inputs, so none need be carried over.
    Rewrite rewrite{second, {}};
    for (size_t i = 0; i < kept.size(); ++i) {
      if (kept[i]) rewrite.replacements.push_back({dropped[i], kept[i]});
    }
    return site.propose(draft, rewrite);
  }

  AlikeByKey seen_;
  std::optional<bool> trains_;
};

}  // namespace

std::unique_ptr<Native> make_merge_duplicates() { return std::make_unique<MergeDuplicates>(); }

}  // namespace rewrite
