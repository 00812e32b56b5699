// Of two values that provably hold the same symbolic sizes, however they compute them, keeps one.
#include <algorithm>
#include <unordered_map>

#include "engine/driver/natives/natives.h"
#include "engine/facts/effects.h"
#include "engine/facts/narrowing.h"
#include "engine/graph/queries.h"
#include "engine/tensor/dim_expression.h"

namespace rewrite {
namespace {

/// Contents that are all numbers are left to constant folding.
bool holds_sizes(const Fact& fact) {
  return fact.contents && !fact.constant && fact.type.dtype != DType::unknown &&
         std::ranges::none_of(*fact.contents, &Dim::is_unknown);
}

uint64_t sizes_key(ScopeId scope, const Fact& fact) {
  uint64_t key = scope.index;
  for (const Dim size : *fact.contents) {
    const uint64_t form = size.is_number() ? 0 : DimExpression::of(size).hash;
    key = (key + form + static_cast<uint64_t>(size.number())) * 0x9E3779B97F4A7C15;
  }
  return key;
}

bool is_shape_of_input(const Graph& graph, const Node& node) {
  return node.op.is(Framework::onnx, "Shape") && !node.inputs.empty() && node.inputs[0] &&
         graph.producer(node.inputs[0]).kind == NodeKind::input;
}

/// Rules read sizes from an input's Shape where they can, and keeping another value in its place would undo them.
bool is_better_source(const Graph& graph, const Node& a, const Node& b) {
  const bool reads_input = is_shape_of_input(graph, a);
  return reads_input != is_shape_of_input(graph, b) ? reads_input : a.label < b.label;
}

class MergeEqualSizes final : public Native {
  /// An Identity may carry an output's name, and would only be replaced by another, again and again.
  bool wants(Op op) const override { return op.framework() == Framework::onnx && !op.is(Framework::onnx, "Identity"); }

  bool attempt(const NativeSite& site) override {
    const Graph& graph = site.graph;
    const Node& node = graph[site.node];
    if (node.outputs.size() != 1 || !node.outputs[0] || has_bodies(node)) return false;
    const Fact& fact = site.reader.fact(node.outputs[0]);
    if (!holds_sizes(fact) || effects_of(site.inference, site.node) != Effects::pure) return false;
    if (may_be_narrowed(graph, node.outputs[0])) return false;  // Its twin may not have wrapped.
    std::vector<NodeId>& seen = seen_[sizes_key(node.scope, fact)];
    std::erase_if(seen, [&](NodeId id) { return id == site.node || graph[id].state != NodeState::attached; });
    const auto twin = std::ranges::find_if(seen, [&](NodeId id) {
      return graph[id].scope == node.scope && site.inference.of(graph[id].outputs[0]) == fact;
    });
    const NodeId other = twin != seen.end() ? *twin : NodeId{};
    seen.push_back(site.node);
    if (!other) return false;
    const bool keeps_other = is_better_source(graph, graph[other], node);
    const NodeId kept = keeps_other ? other : site.node;
    const NodeId dropped = keeps_other ? site.node : other;
    Draft draft(site.graph);
    Rewrite rewrite{dropped, {}, {{graph[dropped].outputs[0], graph[kept].outputs[0]}}};
    return site.propose(draft, rewrite);
  }

  std::unordered_map<uint64_t, std::vector<NodeId>> seen_;
};

}  // namespace

std::unique_ptr<Native> make_merge_equal_sizes() { return std::make_unique<MergeEqualSizes>(); }

}  // namespace rewrite
