#include "engine/ops/ports.h"

#include <algorithm>

#include "engine/ops/calls.h"
#include "engine/ops/history.h"

namespace rewrite {
namespace {

bool is_variadic(const Port& port) { return port.arity == Arity::variadic; }

/// The type that an ONNX or MXNet attribute gives the first result, if the op has such an attribute and it is set.
std::optional<DType> requested_dtype(const Schema& schema, const Attributes& attributes) {
  // In other MXNet ops `dtype` is only a hint, or is that of another result.
  if (schema.op.framework() == Framework::mx && !schema.inputs.empty() && !is_among(schema, "Cast argsort one_hot")) {
    return std::nullopt;
  }
  for (const AttributeSchema& attribute : schema.attributes) {
    const std::string_view name = attribute.name.text();
    if (attribute.kind == AttributeKind::dtype && (name == "to" || name == "dtype" || name.starts_with("output_"))) {
      const std::optional<DType> type = option<DType>(schema, attributes, name, AttributeKind::dtype);
      return type != DType::unknown ? type : std::nullopt;
    }
    if (attribute.kind == AttributeKind::tensor && name == "value") {
      if (const auto* tensor = std::get_if<Tensor>(find_attribute(attributes, name))) return tensor->dtype();
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> port_length(const Schema& schema, const Port& port, const Attributes& attributes) {
  if (!is_variadic(port)) return 1;
  const std::string_view name = port.length_attribute.text();
  if (name.empty()) return std::nullopt;
  if (port.mixed_types) {
    // Read in place: this is asked for each of a node's results.
    if (const auto* types = std::get_if<std::vector<DType>>(find_attribute(attributes, name))) return types->size();
    const auto types = option<std::vector<DType>>(schema, attributes, name, AttributeKind::dtypes);
    return types ? std::optional(types->size()) : std::nullopt;
  }
  const auto length = option<int64_t>(schema, attributes, name, AttributeKind::integer);
  return length && *length >= 0 && *length <= INT32_MAX ? std::optional<size_t>(*length) : std::nullopt;
}

Ports input_ports(const Schema* schema, size_t count, const Attributes& attributes) {
  if (schema != nullptr) return input_ports(*schema, count, attributes);
  Ports none;
  none.resize(count);
  return none;
}

Ports input_ports(const Schema& schema, size_t count, const Attributes& attributes) {
  const auto variadics = static_cast<size_t>(std::count_if(schema.inputs.begin(), schema.inputs.end(), is_variadic));
  Ports ports;
  if (variadics == 0) {
    for (size_t i = 0; i < count; ++i) ports.push_back(i < schema.inputs.size() ? &schema.inputs[i] : nullptr);
    return ports;
  }
  const auto stated_length = [&](const Port& port) {
    return is_variadic(port) && variadics == 1 ? std::nullopt : port_length(schema, port, attributes);
  };
  // The ports whose lengths nothing states share what the others leave.
  size_t left = count;
  size_t open = 0;
  for (const Port& port : schema.inputs) {
    const std::optional<size_t> length = stated_length(port);
    left -= std::min(left, length.value_or(0));
    open += length ? 0 : 1;
  }
  const size_t share = left / std::max<size_t>(open, 1);
  for (const Port& port : schema.inputs) {
    const size_t end = std::min(count, ports.size() + stated_length(port).value_or(share));
    while (ports.size() < end) ports.push_back(&port);
  }
  ports.resize(count);
  return ports;
}

std::pair<const Port*, size_t> result_port(const Schema& schema, const Attributes& attributes, size_t result) {
  for (const Port& port : schema.outputs) {
    const std::optional<size_t> length = port_length(schema, port, attributes);
    if (!length) return {&port == &schema.outputs.back() ? &port : nullptr, result};
    if (result < *length) return {&port, result};
    result -= *length;
  }
  return {nullptr, 0};
}

std::optional<size_t> fixed_result_count(const Schema& newest, const Call& call) {
  if (newest.op.is(Framework::onnx, "Split")) {
    const std::optional<Dims> sizes = input_shape(call, 1);
    if (sizes && sizes->size() == 1 && (*sizes)[0].is_number()) return (*sizes)[0].number();
    const std::optional<int64_t> count = integer_option(newest, call, "num_outputs");
    return count && *count > 0 && *count <= INT32_MAX ? std::optional<size_t>(*count) : std::nullopt;
  }
  size_t count = 0;
  for (const Port& port : newest.outputs) {
    const std::optional<size_t> length = port_length(newest, port, call.attributes);
    // IdentityN and While give as many as they take, whatever an attribute that is yet to be derived says.
    if (is_variadic(port) && newest.inputs.size() == 1 && !port.length_attribute.empty() &&
        newest.inputs[0].length_attribute == port.length_attribute) {
      count += call.inputs.size();
    } else if (length && port.arity != Arity::optional) {
      count += *length;
    } else {
      return std::nullopt;
    }
  }
  return count > 0 ? std::optional(count) : std::nullopt;
}

DType result_dtype(const Schema& schema, const Attributes& attributes, size_t result) {
  const auto [port, member] = result_port(schema, attributes, result);
  if (port == nullptr) return DType::unknown;
  if (!schema.op.conventions().has_type_attributes) {
    if (const std::optional<DType> type = result == 0 ? requested_dtype(schema, attributes) : std::nullopt)
      return *type;
  } else if (port->mixed_types) {
    const AttributeValue* listed = find_attribute(attributes, port->length_attribute);
    if (listed == nullptr) listed = default_of(schema, port->length_attribute.text());
    const auto* types = std::get_if<std::vector<DType>>(listed);
    return types != nullptr && member < types->size() ? (*types)[member] : DType::unknown;
  } else if (!port->type_variable.empty()) {
    return option<DType>(schema, attributes, port->type_variable.text(), AttributeKind::dtype).value_or(DType::unknown);
  }
  return port->types.only();
}

}  // namespace rewrite
