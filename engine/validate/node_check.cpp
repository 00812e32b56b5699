#include "engine/validate/node_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

bool differ(DType a, DType b) { return a != b && a != DType::unknown && b != DType::unknown; }

/// The type that an attribute such as TensorFlow's `T` or `Tin` states for one member of a port.
DType stated_dtype(const Node& node, const Port& port, size_t member) {
  if (!node.op.conventions().has_type_attributes) return DType::unknown;
  if (port.mixed_types) {
    const auto* types = std::get_if<std::vector<DType>>(find_attribute(node.attributes, port.length_attribute));
    return types != nullptr && member < types->size() ? (*types)[member] : DType::unknown;
  }
  const auto* type = std::get_if<DType>(find_attribute(node.attributes, port.type_variable));
  return type != nullptr ? *type : DType::unknown;
}

std::string input_fault(Inference& inference, const Schema& schema, const Node& node) {
  struct Binding {
    Symbol variable;
    DType type;
  };
  SmallVector<Binding, 4> bound;
  const Ports ports = input_ports(schema, node.inputs.size(), node.attributes);
  for (size_t i = 0, member = 0; i < ports.size(); ++i) {
    member = i > 0 && ports[i] == ports[i - 1] ? member + 1 : 0;
    if (!node.inputs[i]) continue;
    if (ports[i] == nullptr) return fmt::format("it cannot take {}", counted(ports.size(), "input"));
    const Port& port = *ports[i];
    const Type& type = inference.of(node.inputs[i]).type;
    if (type.dtype == DType::unknown) continue;
    const bool fits = type.container == Container::tensor ? port.takes_tensors : port.takes_others;
    if (!fits || !port.types.contains(type.dtype)) {
      return fmt::format("its `{}` cannot be {}", port.name.text(), to_string(Type{type.dtype, {}, type.container}));
    }
    if (const DType stated = stated_dtype(node, port, member); differ(stated, type.dtype))
      return fmt::format("it is made for {}, and reads {}", dtype_name(stated), dtype_name(type.dtype));
    if (port.type_variable.empty() || port.mixed_types) continue;
    const Binding* binding = std::ranges::find(bound, port.type_variable, &Binding::variable);
    if (binding == bound.end()) {
      bound.push_back({port.type_variable, type.dtype});
    } else if (binding->type != type.dtype) {
      return fmt::format("it cannot mix {} and {}", dtype_name(binding->type), dtype_name(type.dtype));
    }
  }
  return {};
}

/// Other frameworks leave out what their attributes imply, and add notes of their own.
std::string onnx_signature_fault(const Schema& schema, const Node& node) {
  for (size_t i = 0; i < schema.inputs.size(); ++i) {
    if (schema.inputs[i].arity == Arity::single && (i >= node.inputs.size() || !node.inputs[i]))
      return fmt::format("it lacks its `{}`", schema.inputs[i].name.text());
  }
  for (const Attribute& attribute : node.attributes) {
    if (schema.attribute(attribute.name.text()) == nullptr && !attribute.name.text().starts_with("__"))
      return fmt::format("its opset has no attribute {} for it", quote(attribute.name.text()));
  }
  for (const AttributeSchema& attribute : schema.attributes) {
    if (attribute.required && find_attribute(node.attributes, attribute.name) == nullptr)
      return fmt::format("it lacks its `{}`", attribute.name.text());
  }
  return {};
}

/// The two branches of an If give the same types, and a Loop or a Scan gives back the types that it carries.
std::string body_fault(Inference& inference, const Node& node) {
  const Graph& graph = inference.environment().graph;
  const SmallVector<ScopeId, 2> bodies = bodies_of(node);
  const std::span<const ValueId> given = graph[bodies[0]].outputs;
  std::span<const ValueId> wanted = graph[bodies.back()].inputs;
  if (node.op.name() == "If") {
    wanted = graph[bodies.back()].outputs;
  } else if (node.op.name() == "Loop" && !wanted.empty()) {
    wanted = wanted.subspan(1);
  } else {
    const auto* scanned = std::get_if<int64_t>(find_attribute(node.attributes, std::string_view("num_scan_inputs")));
    wanted = wanted.first(scanned != nullptr ? wanted.size() - std::min<size_t>(*scanned, wanted.size()) : 0);
  }
  for (size_t i = 0; i < std::min(given.size(), wanted.size()); ++i) {
    const DType first = inference.of(given[i]).type.dtype;
    const DType second = inference.of(wanted[i]).type.dtype;
    if (!differ(first, second)) continue;
    return fmt::format("{} is {} and {} is {}, but they must be alike", quote(graph[given[i]].name), dtype_name(first),
                       quote(graph[wanted[i]].name), dtype_name(second));
  }
  return {};
}

}  // namespace

std::string schema_fault(Inference& inference, NodeId id) {
  const Graph& graph = inference.environment().graph;
  const Node& node = graph[id];
  const int opset = graph[node.scope].opset;
  const Schema* schema = find_schema(node.op, opset);
  if (schema == nullptr) {
    // A model with no opset for the op's domain gets one when it is written.
    const bool is_known = opset > 0 && opset <= newest_opset() && newest_schema(node.op) != nullptr;
    return is_known ? fmt::format("opset {} has no such op", opset) : std::string();
  }
  std::string fault = input_fault(inference, *schema, node);
  if (!fault.empty() || node.op.framework() != Framework::onnx) return fault;
  fault = onnx_signature_fault(*schema, node);
  return fault.empty() && has_bodies(node) ? body_fault(inference, node) : fault;
}

}  // namespace rewrite
