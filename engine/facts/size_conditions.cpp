#include "engine/facts/size_conditions.h"

#include <algorithm>

#include "engine/graph/fetching.h"
#include "engine/graph/queries.h"
#include "engine/ops/traits.h"
#include "engine/primitives/shapes/site.h"
#include "engine/tensor/dim_expression.h"

namespace rewrite {
namespace {

class Demands {
 public:
  Demands(Inference& inference, const Node& node) : inference_(inference), node_(node) {}

  std::vector<SizeCondition> find() {
    const std::string_view op = node_.op.name();
    if (op == "Concat") {
      concat();
    } else if (op == "MatMul" || op == "MatMulInteger") {
      mat_mul();
    } else if (op == "Gemm") {
      gemm();
    } else if (op == "Reshape") {
      reshape();
    } else if (op == "Expand") {
      const auto& sizes = inference_.of(node_.inputs[1]).contents;
      if (sizes) broadcast(shape(0), std::span<const Dim>(*sizes));
    } else if (has_trait(node_.op, Trait::elementwise) && !has_trait(node_.op, Trait::unary)) {
      for (size_t i = 1; i < node_.inputs.size(); ++i) {
        for (size_t j = i - std::min<size_t>(i, 2); j < i; ++j) broadcast(shape(j), shape(i));
      }
    }
    return std::move(found_);
  }

 private:
  /// Empty if the rank is unknown.
  Dims shape(size_t input) const { return inference_.of(node_.inputs[input]).type.shape.value_or(Dims()); }

  int64_t integer(std::string_view name) const {
    const auto* number = std::get_if<int64_t>(find_attribute(node_.attributes, name));
    return number != nullptr ? *number : 0;
  }

  void same(Dim a, Dim b) {
    if (a != b && !a.is_unknown() && !b.is_unknown()) found_.push_back(SizeCondition::equal(a, b));
  }

  void broadcast(const Dims& a, const Dims& b) {
    const auto operands = [](const Dim& size) {
      return dims::kind_of(size) == dims::Kind::broadcast ? std::span<const Dim>(DimExpression::of(size).operands)
                                                          : std::span(&size, 1);
    };
    for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
      if (a[a.size() - back] == b[b.size() - back]) continue;
      for (const Dim x : operands(a[a.size() - back])) {
        for (const Dim y : operands(b[b.size() - back])) found_.push_back(SizeCondition::broadcast(x, y));
      }
    }
  }

  void concat() {
    const Dims whole = *inference_.of(node_.outputs[0]).type.shape;
    const int64_t rank = std::ssize(whole);
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      const Dims part = shape(i);
      for (int64_t axis = 0; axis < rank && part.size() == whole.size(); ++axis) {
        if (axis != integer("axis") && axis - rank != integer("axis")) same(whole[axis], part[axis]);
      }
    }
  }

  void mat_mul() {
    const Dims a = shape(0), b = shape(1);
    if (a.empty() || b.empty()) return;
    same(a.back(), b[b.size() > 1 ? b.size() - 2 : 0]);
    if (a.size() > 2 && b.size() > 2) broadcast(shapes::part(a, 0, a.size() - 2), shapes::part(b, 0, b.size() - 2));
  }

  void gemm() {
    const Dims a = shape(0), b = shape(1);
    if (a.size() == 2 && b.size() == 2) same(a[integer("transA") != 0 ? 0 : 1], b[integer("transB") != 0 ? 1 : 0]);
  }

  void reshape() {
    const std::optional<Dims>& before = inference_.of(node_.inputs[0]).type.shape;
    const Dims& after = *inference_.of(node_.outputs[0]).type.shape;
    if (before) same(shapes::product(*before), shapes::product(after));
    const auto& target = inference_.of(node_.inputs[1]).contents;
    if (!target || target->size() != after.size() || std::ranges::count(*target, Dim(-1)) != 1) return;
    for (size_t axis = 0; axis < after.size(); ++axis) {
      if (!(*target)[axis].is(-1)) found_.push_back(SizeCondition::positive(after[axis]));
    }
  }

  Inference& inference_;
  const Node& node_;
  std::vector<SizeCondition> found_;
};

}  // namespace

std::vector<NodeId> ops_always_run(const Graph& graph) {
  std::vector<bool> needed(graph.node_capacity());
  for (const ValueId output : graph[Graph::kMain].outputs) needed[graph[output].producer.index] = true;
  std::vector<NodeId> ops;
  for (NodeId id = graph[Graph::kMain].last; id; id = graph[id].previous) {
    fetch_node_before(graph, id);
    if (!needed[id.index] || !graph[id].is_op()) continue;
    ops.push_back(id);
    for (const ValueId input : graph[id].inputs) {
      if (input) needed[graph[input].producer.index] = true;
    }
  }
  std::ranges::reverse(ops);
  return ops;
}

std::vector<SizeCondition> size_conditions(Inference& inference, NodeId id) {
  const Graph& graph = inference.environment().graph;
  const Node& node = graph[id];
  // Before opset 7 broadcasting has other rules.
  const bool is_plain = node.op.is(Framework::onnx, node.op.name()) && graph[node.scope].opset >= 7 &&
                        node.inputs.size() >= 2 && !node.inputs.contains({}) && node.outputs.size() == 1;
  if (!is_plain || !node.outputs[0] || !inference.of(node.outputs[0]).type.shape) return {};
  return Demands(inference, node).find();
}

}  // namespace rewrite
