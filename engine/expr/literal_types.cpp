#include "engine/expr/literal_types.h"

#include <algorithm>

#include "engine/expr/convert.h"

namespace rewrite {
namespace {

/// `preferred` if the port takes it, or else the usual type that it does take.
DType allowed_type(const Port& port, DType preferred) {
  if (port.types.contains(preferred)) return preferred;
  const auto order = is_float(preferred) ? std::array{DType::f32, DType::f64, DType::i64, DType::i32}
                                         : std::array{DType::i64, DType::i32, DType::f32, DType::f64};
  const auto* found = std::ranges::find_if(order, [&](DType dtype) { return port.types.contains(dtype); });
  if (found != order.end()) return *found;
  const std::vector<DType> members = port.types.members();
  return members.empty() ? preferred : members.front();
}

/// The one type of all the inputs that share the port's variable.
DType tied_type(const Schema& schema, const Port& port, std::span<const Port* const> ports, const Call& call,
                std::span<const Datum> inputs, DType result) {
  bool has_value = false;
  DType of_tensor = DType::unknown;
  DType of_numbers = DType::boolean;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (ports[i] == nullptr || ports[i]->type_variable != port.type_variable || inputs[i].is<None>()) continue;
    if (inputs[i].is<ValueId>()) {
      has_value = true;
      if (const DType dtype = call.inputs[i].fact->type.dtype; dtype != DType::unknown) return dtype;
    } else if (const auto* tensor = inputs[i].as<Tensor>()) {
      if (of_tensor == DType::unknown || (is_float(tensor->dtype()) && !is_float(of_tensor)))
        of_tensor = tensor->dtype();
    } else if (!is_float(of_numbers) && natural_dtype(inputs[i]) != DType::boolean) {
      of_numbers = natural_dtype(inputs[i]);
    }
  }
  const AttributeValue* given = find_attribute(call.attributes, port.type_variable);
  if (given != nullptr && std::holds_alternative<DType>(*given)) return std::get<DType>(*given);
  if (has_value) return port.types.only();
  const bool tied_to_result = !schema.outputs.empty() && schema.outputs[0].type_variable == port.type_variable;
  if (tied_to_result && result != DType::unknown) return result;
  if (of_tensor != DType::unknown) return allowed_type(port, of_tensor);
  // TensorFlow's indices are i32 by default, and some of its kernels take no other.
  const AttributeSchema* attribute = schema.attribute(port.type_variable.text());
  const DType* fallback = attribute != nullptr ? std::get_if<DType>(&attribute->fallback) : nullptr;
  return fallback != nullptr && is_float(*fallback) == is_float(of_numbers) ? *fallback
                                                                            : allowed_type(port, of_numbers);
}

}  // namespace

std::vector<DType> literal_types(const Schema* schema, const Call& call, std::span<const Datum> inputs, DType result) {
  const Ports ports = input_ports(schema, inputs.size(), call.attributes);
  std::vector<DType> dtypes(inputs.size());
  const Port* settled = nullptr;  // A variadic port is settled once, however long it is.
  DType settled_type = DType::unknown;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is<ValueId>() || inputs[i].is<None>()) continue;
    const Port* port = ports[i];
    if (port == nullptr) {
      dtypes[i] = natural_dtype(inputs[i]);
    } else if (port->type_variable.empty() || port->mixed_types) {
      // TFLite's indices are i32, and its delegates take no other.
      const bool is_index = schema->op.framework() == Framework::tflite && natural_dtype(inputs[i]) == DType::i64;
      dtypes[i] = allowed_type(*port, is_index && !port->mixed_types ? DType::i32 : natural_dtype(inputs[i]));
    } else {
      if (std::exchange(settled, port) != port) settled_type = tied_type(*schema, *port, ports, call, inputs, result);
      dtypes[i] = settled_type;
    }
  }
  return dtypes;
}

}  // namespace rewrite
