#include "engine/commit/cost.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "engine/graph/queries.h"
#include "engine/ops/traits.h"

namespace rewrite {
namespace {

// The unit is a byte moved. Starting a kernel takes a runtime a few microseconds.
constexpr double kNodeInBytes = 65536;
constexpr double kMultiplyAddInBytes = 0.25;
/// One number for every symbol makes the cost a single figure, which `cheaper` rules can lower only so often.
constexpr int64_t kTypicalSize = 16;

double typical_size(Dim size) {
  return static_cast<double>(size.evaluate([](std::string_view) { return kTypicalSize; }).value_or(kTypicalSize));
}

double typical_count(const Dims& shape) {
  double count = 1;
  for (const Dim size : shape) count *= typical_size(size);
  return count;
}

/// A runtime gives the result its input's memory, or reads only the input's shape.
bool touches_no_data(Op op) {
  return has_trait(op, Trait::reshaping) || op.is(op.framework(), "Shape") || op.is(op.framework(), "Size");
}

/// The node's inputs and results have known ranks.
double multiply_adds(Inference& inference, const Node& node) {
  if (node.inputs.size() < 2 || !node.inputs[0] || !node.inputs[1] || node.outputs.empty() || !node.outputs[0])
    return 0;
  const Dims& left = *inference.of(node.inputs[0]).type.shape;
  const Dims& right = *inference.of(node.inputs[1]).type.shape;
  const Dims& result = *inference.of(node.outputs[0]).type.shape;
  if (left.empty() || right.empty()) return 0;
  const auto is = [&](std::string_view name) { return node.op.is(Framework::onnx, name); };
  const double filter = typical_count(right) / std::max(1.0, typical_size(right[0]));
  if (is("Conv")) return typical_count(result) * filter;
  if (is("ConvTranspose")) return typical_count(left) * filter;
  if (is("Gemm") && result.size() == 2) return typical_count(left) * typical_size(result[1]);
  return is("MatMul") ? typical_count(result) * typical_size(left.back()) : 0;
}

void add_cost(Inference& inference, const Node& node, Cost& cost) {
  cost.nodes += 1;
  if (touches_no_data(node.op)) return;
  for (const ValueIds* values : {&node.inputs, &node.outputs}) {
    for (const ValueId value : *values) {
      if (!value) continue;
      const Type& type = inference.of(value).type;
      if (!type.shape) {
        cost.sizes_known = false;
        return;
      }
      const bool is_sized = type.dtype != DType::unknown && type.dtype != DType::string;
      cost.bytes += typical_count(*type.shape) * static_cast<double>(is_sized ? element_bytes(type.dtype) : 4);
    }
  }
  cost.multiply_adds += multiply_adds(inference, node);
}

/// The old nodes that are left with no user.
std::vector<NodeId> nodes_freed(const Graph& graph, std::span<const Replacement> replacements,
                                std::span<const NodeId> new_nodes) {
  std::unordered_map<uint32_t, int64_t> uses_left;
  const auto uses = [&](ValueId value) -> int64_t& {
    return uses_left.try_emplace(value.index, graph[value].use_count()).first->second;
  };
  std::vector<NodeId> pending;
  for (const Replacement& pair : replacements) {
    uses(pair.old) = 0;
    pending.push_back(graph[pair.old].producer);
  }
  for (const Replacement& pair : replacements) ++uses(pair.fresh);
  for (const NodeId id : new_nodes) for_each_dependency(graph, id, [&](ValueId input) { ++uses(input); });

  std::vector<NodeId> freed;
  std::unordered_set<uint32_t> seen;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    const auto is_read = [&](ValueId result) { return result && uses(result) > 0; };
    if (!graph[id].is_op() || std::ranges::any_of(graph[id].outputs, is_read) || !seen.insert(id.index).second)
      continue;
    freed.push_back(id);
    for_each_dependency(graph, id, [&](ValueId input) {
      if (--uses(input) == 0) pending.push_back(graph[input].producer);
    });
  }
  return freed;
}

}  // namespace

double Cost::total() const { return nodes * kNodeInBytes + multiply_adds * kMultiplyAddInBytes + bytes; }

Cost cost_of(Inference& inference, const Node& node) {
  Cost cost;
  add_cost(inference, node, cost);
  return cost;
}

bool CostChange::is_saving() const {
  if (!removed.sizes_known || !added.sizes_known) return added.nodes < removed.nodes;
  return added.total() < removed.total();
}

CostChange cost_change(Inference& inference, std::span<const Replacement> replacements,
                       std::span<const NodeId> new_nodes) {
  const Graph& graph = inference.environment().graph;
  CostChange change;
  for (const NodeId id : nodes_freed(graph, replacements, new_nodes)) {
    add_cost(inference, graph[id], change.removed);
  }
  std::unordered_set<uint32_t> folding;
  const auto is_fixed = [&](ValueId input) {
    return !input || graph[input].constant || folding.contains(graph[input].producer.index);
  };
  for (const NodeId id : new_nodes) {
    const Node& node = graph[id];
    if (!node.is_op()) continue;
    const bool folds = !node.inputs.empty() && !has_bodies(node) && std::ranges::all_of(node.inputs, is_fixed) &&
                       !node.op.is(Framework::onnx, "DequantizeLinear");
    if (folds) {
      folding.insert(id.index);
    } else {
      add_cost(inference, node, change.added);
    }
  }
  return change;
}

}  // namespace rewrite
