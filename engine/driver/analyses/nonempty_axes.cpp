// A Reshape fails if a size beside its -1 is 0. So where the model runs at all, no input has a size of 0 that would
// lead to that.
#include <algorithm>
#include <set>

#include "engine/base/sort_unique.h"
#include "engine/driver/analyses/analyses.h"
#include "engine/facts/size_conditions.h"
#include "engine/graph/queries.h"
#include "engine/tensor/dim_expression.h"

namespace rewrite {
namespace {

/// A 0 beside a -1 is invalid then too, but ONNX Runtime accepts it, so a model may rely on that.
bool allows_zero(const Node& reshape) {
  const AttributeValue* given = find_attribute(reshape.attributes, std::string_view("allowzero"));
  const auto* flag = std::get_if<int64_t>(given);
  return given != nullptr && (flag == nullptr || *flag != 0);
}

/// The symbolic sizes beside a -1, in the nodes that every run must compute.
std::vector<Dim> sizes_beside_minus_one(Inference& inference) {
  const Graph& graph = inference.environment().graph;
  std::vector<Dim> found;
  for (const NodeId id : ops_always_run(graph)) {
    const Node& node = graph[id];
    if (!node.op.is(Framework::onnx, "Reshape") || node.inputs.size() != 2 || !node.inputs[1]) continue;
    if (node.outputs.empty() || !node.outputs[0] || allows_zero(node)) continue;
    const auto& target = inference.of(node.inputs[1]).contents;
    if (!target || std::ranges::count(*target, Dim(-1)) != 1) continue;
    const std::optional<Dims>& shape = inference.of(node.outputs[0]).type.shape;
    if (!shape || shape->size() != target->size()) continue;
    for (size_t axis = 0; axis < shape->size(); ++axis) {
      if (!(*target)[axis].is(-1) && !(*shape)[axis].is_number()) found.push_back((*shape)[axis]);
    }
  }
  sort_unique(found, dims::Order());
  return found;
}

}  // namespace

void find_nonempty_axes(Inference& inference) {
  const Graph& graph = inference.environment().graph;
  std::set<Dim, dims::Order> of_inputs;
  for (const ValueId input : graph[Graph::kMain].inputs) {
    for (const Dim size : inference.of(input).type.shape.value_or(Dims())) {
      if (!size.is_number()) of_inputs.insert(size);
    }
  }
  if (of_inputs.empty()) return;
  std::vector<Dim> nonzero;
  for (const Dim size : sizes_beside_minus_one(inference)) {
    for (const Dim symbol : dims::symbols_in(size)) {
      if (of_inputs.contains(symbol) && follows_from_zero(symbol, size, 0, true)) nonzero.push_back(symbol);
    }
  }
  inference.assume_nonzero(nonzero);
}

}  // namespace rewrite
