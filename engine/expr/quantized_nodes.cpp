#include "engine/expr/quantized_nodes.h"

#include <fmt/core.h>

#include <cmath>

#include "engine/graph/quantization.h"
#include "engine/ops/spelling.h"

namespace rewrite {
namespace {

/// Kernels do arithmetic on these types only as quantised numbers.
bool needs_scale(DType type) { return is_integer(type) && bit_width(type) <= 8; }

std::string pass_scale_on(Graph& graph, Node& node, const Schema& schema, std::span<const Port* const> ports) {
  ValueId first;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!node.inputs[i] || ports[i]->type_variable.empty()) continue;
    if (!first) first = node.inputs[i];
    if (!same_quantization(graph, first, node.inputs[i])) return "its inputs must have one scale and zero point";
  }
  const Attributes given = quantization_of(graph, first);
  if (find_attribute(given, std::string_view("quantized_dimension")) != nullptr)
    return "it cannot keep a scale for each channel";
  const Attributes stated = quantization_of(graph, node.outputs[0]);
  if (!stated.empty() && !same_quantization(stated, given)) return "it must have its input's scale and zero point";
  std::erase_if(node.attributes, [](const Attribute& one) { return one.name == "scale" || one.name == "zero_point"; });
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const bool is_data = !schema.outputs[std::min(i, schema.outputs.size() - 1)].type_variable.empty();
    set_quantization(graph, node.outputs[i], is_data ? given : Attributes());
  }
  return "";
}

std::string check_own_scale(const Attributes& quantization, DType type, bool is_wanted) {
  if (quantization.empty()) {
    if (!is_wanted && !needs_scale(type)) return "";
    return fmt::format("its {} result needs a `scale` and a `zero_point`", dtype_name(type));
  }
  if (!is_integer(type) && type != DType::unknown)
    return fmt::format("its {} result cannot have a `scale`", dtype_name(type));
  const auto* scale = std::get_if<double>(&quantization[0].value);
  if (scale == nullptr || !std::isnormal(*scale) || *scale < 0) return "its `scale` must be a positive number";
  const auto* zero = std::get_if<int64_t>(find_attribute(quantization, std::string_view("zero_point")));
  if (zero == nullptr || type == DType::unknown || holds(type, *zero)) return "";
  return fmt::format("its `zero_point` does not fit {}", dtype_name(type));
}

}  // namespace

bool depends_on_input_scale(const Graph& graph, const Node& node) {
  const Schema* schema = find_schema(node.op, 0);
  if (schema == nullptr || schema->stateful) return true;
  if (const AttributeSchema* scale = schema->attribute("scale"); scale != nullptr && scale->derived) return true;
  const auto bias = static_cast<size_t>(schema->input_position("bias"));
  return bias < node.inputs.size() && node.inputs[bias] && !quantization_of(graph, node.inputs[bias]).empty();
}

std::string settle_quantization(Interpreter& interpreter, NodeId id, const Schema& schema) {
  Graph& graph = interpreter.graph;
  Node& node = graph[id];
  const AttributeSchema* scale = schema.attribute("scale");
  const Ports ports = input_ports(schema, node.inputs.size(), node.attributes);
  if (scale != nullptr && scale->derived) return pass_scale_on(graph, node, schema, ports);

  const Attributes own = quantization_of(graph, node.outputs[0]);
  bool reads_quantized = false;
  for (const ValueId input : node.inputs) reads_quantized |= input && !quantization_of(graph, input).empty();
  const bool dequantizes = node.op.name() == "DEQUANTIZE";
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!node.inputs[i] || ports[i]->mixed_types || !quantization_of(graph, node.inputs[i]).empty()) continue;
    const DType type = interpreter.fact(node.inputs[i]).type.dtype;
    const bool is_number = !ports[i]->type_variable.empty() || ports[i]->name == "bias" || needs_scale(type);
    if (is_integer(type) && is_number && (reads_quantized || dequantizes || !own.empty()))
      return fmt::format("its `{}` is {} with no scale", ports[i]->name.text(), dtype_name(type));
  }
  if (scale == nullptr) return "";
  // Without its scale, a node has no meaning to infer its type from.
  const Symbol variable = schema.outputs[0].type_variable;
  const auto tied = std::ranges::find(ports, variable, &Port::type_variable);
  const bool is_tied = !variable.empty() && tied != ports.end();
  const DType type = interpreter.fact(is_tied ? node.inputs[tied - ports.begin()] : node.outputs[0]).type.dtype;
  return check_own_scale(own, type, is_integer(type) && (reads_quantized || node.op.name() == "QUANTIZE"));
}

}  // namespace rewrite
