// From a call in the newest spelling to a valid node.
#include "engine/ops/spelling.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/ops/calls.h"
#include "engine/ops/history.h"
#include "engine/ops/ports.h"
#include "engine/ops/rows.h"
#include "engine/tensor/transform.h"

namespace rewrite {
namespace {

/// The kind that a declared op's default suggests for an option.
AttributeKind kind_of_attribute(const AttributeValue& value) {
  if (std::holds_alternative<int64_t>(value)) return AttributeKind::integer;
  if (std::holds_alternative<double>(value)) return AttributeKind::real;
  if (std::holds_alternative<bool>(value)) return AttributeKind::boolean;
  if (std::holds_alternative<std::vector<int64_t>>(value)) return AttributeKind::integers;
  if (std::holds_alternative<std::vector<double>>(value)) return AttributeKind::reals;
  return AttributeKind::any;
}

/// The value as the framework's files can hold it.
std::optional<AttributeValue> for_writer(Framework framework, AttributeValue value) {
  if (conventions_of(framework).real_attribute_type == DType::f64) return value;
  if (auto* real = std::get_if<double>(&value)) *real = static_cast<float>(*real);
  if (auto* reals = std::get_if<std::vector<double>>(&value)) {
    for (double& real : *reals) real = static_cast<float>(real);
  }
  if (conventions_of(framework).has_typed_attributes) return value;
  if (std::holds_alternative<bool>(value) || std::holds_alternative<DType>(value))
    return coerce(value, AttributeKind::integer);
  if (const auto* types = std::get_if<std::vector<DType>>(&value)) {
    std::vector<int64_t> numbers;
    for (const DType type : *types) numbers.push_back(static_cast<int64_t>(type));
    return numbers;
  }
  return value;
}

/// The steps of `from_newest`. Each returns whether to go on, and otherwise leaves the reason.
class Speller {
 public:
  Speller(const Schema& schema, int opset, Call& call) : schema_(schema), opset_(opset), call_(call) {}

  std::string run() {
    std::erase_if(call_.attributes, [](const Attribute& attribute) {
      // The shapes that TensorFlow noted for one node are not those of another.
      return std::holds_alternative<std::monostate>(attribute.value) || attribute.name == "_output_shapes";
    });
    if (shape_options() && count_results() && respell() && place_inputs() && bind_types() && convert_attributes()) {
      check_results();
    }
    return std::move(refusal_);
  }

 private:
  struct Binding {
    Symbol variable;
    DType type;
  };

  template <typename... Args>
  bool refuse(fmt::format_string<Args...> format, Args&&... args) {
    refusal_ = fmt::format(format, std::forward<Args>(args)...);
    return false;
  }

  std::string op() const { return schema_.op.short_name(); }
  Framework framework() const { return schema_.op.framework(); }
  bool is_onnx(std::string_view name) const { return schema_.op.is(Framework::onnx, name); }

  bool lacks(std::string_view what) {
    if (schema_.since == 0) return refuse("there is no {} {}", op(), what);
    return refuse("opset {} has no {} {}", opset_, op(), what);
  }

  /// Gives each option that is an input the rank and type that its op asks for, as an attribute would have had.
  bool shape_options() {
    const std::vector<Port>& ports = schema_.newest().inputs;
    for (size_t i = 0; schema_.since != 0 && i < ports.size(); ++i) {
      if (!ports[i].is_option || !has_input(call_, i)) continue;
      const std::string_view name = ports[i].name.text();
      const bool is_number = is_among(schema_, "Clip DFT Dropout") || name == "constant_value";
      const std::optional<Dims> shape = input_shape(call_, i);
      const std::optional<Sizes> sizes = Type{.shape = shape}.sizes();
      const bool is_lone = sizes && std::all_of(sizes->begin(), sizes->end(), [](int64_t size) { return size == 1; });
      if (is_number && sizes && !is_lone) return refuse("the `{}` of {} must be one number", name, op());
      if (!is_number && shape && shape->size() > 1 && !is_lone)
        return refuse("the `{}` of {} must be a list", name, op());
      const Tensor given = constant_input(call_, i);
      if (!given) continue;
      Tensor tensor = given.reshaped(is_number ? Sizes{} : Sizes{given.count()});
      // A float that was an attribute has no type of its own.
      const DType data = has_input(call_, 0) ? dtype_of(call_.inputs[0]) : DType::unknown;
      if (!call_.inputs[i].value && ports[i].type_variable == ports[0].type_variable && tensor.dtype() == DType::f32 &&
          is_float(data)) {
        tensor = cast(tensor, data);
      } else if (tensor.dtype() == DType::i32 && ports[i].types == DTypeSet{DType::i64}) {
        tensor = cast(tensor, DType::i64);
      }
      if (tensor.dtype() != given.dtype() || tensor.rank() != given.rank()) call_.inputs[i] = {.tensor = tensor};
    }
    return true;
  }

  bool count_results() {
    // A declaration does not say how many results its op has.
    if (schema_.since == 0 && newest_schema(schema_.op) != &schema_) return true;
    const std::vector<Port>& ports = schema_.outputs;
    const bool is_variadic = std::ranges::any_of(ports, [](const Port& port) { return port.arity == Arity::variadic; });
    const std::optional<size_t> fixed = is_variadic ? fixed_result_count(schema_.newest(), call_) : std::nullopt;
    const size_t most = std::max<size_t>(ports.size(), 1);
    if (fixed ? call_.results > 1 && call_.results != *fixed : !is_variadic && call_.results > most) {
      return lacks(fmt::format("that gives {} here", counted(call_.results, "result")));
    }
    const auto singles = std::ranges::count_if(ports, [](const Port& port) { return port.arity == Arity::single; });
    call_.results = std::max(call_.results, fixed.value_or(singles));
    if (is_onnx("BatchNormalization") && integer_option(schema_, call_, "training_mode") == 1) call_.results = 3;
    if (!is_onnx("Split")) return true;
    const bool has_count = find_attribute(call_.attributes, std::string_view("num_outputs")) != nullptr;
    if (has_count && has_input(call_, 1)) return refuse("Split takes `split` or `num_outputs`, not both");
    if (has_count && !fixed) return refuse("the `num_outputs` of Split must be a known, positive number");
    if (!has_input(call_, 1) && schema_.attribute("num_outputs") != nullptr) {
      set_attribute(call_, Symbol("num_outputs"), static_cast<int64_t>(call_.results));
    }
    return true;
  }

  bool respell() {
    if (schema_.newer == nullptr) return true;
    if (!means_newest(schema_, call_)) return refuse("in opset {} this {} may compute something else", opset_, op());
    refusal_ = unmet_restriction(schema_, opset_, call_);
    if (refusal_.empty()) refusal_ = to_older(schema_, opset_, call_);
    return refusal_.empty();
  }

  bool place_inputs() {
    while (!call_.inputs.empty() && !call_.inputs.back().present()) call_.inputs.pop_back();
    // Optional inputs ahead of a variadic one always hold their places.
    if (conventions_of(framework()).omitted_inputs_keep_position && !schema_.inputs.empty() &&
        schema_.inputs.back().arity == Arity::variadic) {
      call_.inputs.resize(std::max(call_.inputs.size(), schema_.inputs.size() - 1));
    }
    ports_ = input_ports(schema_, call_.inputs.size(), call_.attributes);
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (ports_[i] == nullptr) return lacks(fmt::format("with {}", counted(ports_.size(), "input")));
      if (!call_.inputs[i].present() && ports_[i]->arity != Arity::optional) return lacks_input(*ports_[i]);
    }
    for (const Port& port : schema_.inputs) {
      const auto count = static_cast<size_t>(std::count(ports_.begin(), ports_.end(), &port));
      if (port.arity == Arity::single && count == 0) return lacks_input(port);
      if (count < port.least_members)
        return lacks(fmt::format("with fewer than {} `{}`", port.least_members, port.name.text()));
      if (port.length_attribute.empty() || port.mixed_types) continue;
      set_attribute(call_, port.length_attribute, static_cast<int64_t>(count));
    }
    if (const AttributeSchema* flag = framework() == Framework::mx ? schema_.attribute("no_bias") : nullptr) {
      set_attribute(call_, flag->name, !has_input(call_, schema_.input_position("bias")));
    }
    return true;
  }

  bool lacks_input(const Port& port) { return lacks(fmt::format("without `{}`", port.name.text())); }

  DType bound_type(Symbol variable) const {
    const Binding* binding = std::ranges::find(bound_, variable, &Binding::variable);
    return binding != bound_.end() ? binding->type : DType::unknown;
  }

  bool bind_types() {
    for (size_t i = 0; i < ports_.size(); ++i) {
      const Argument& argument = call_.inputs[i];
      const Port& port = *ports_[i];
      const DType type = dtype_of(argument);
      const bool is_other = argument.fact != nullptr && argument.fact->type.container != Container::tensor;
      if (is_other && !port.takes_others && schema_.since != 0) return lacks("for a sequence or an optional");
      if (!argument.present() || type == DType::unknown) continue;
      if (!is_other && !port.takes_tensors) return lacks(fmt::format("whose `{}` is a tensor", port.name.text()));
      if (!port.types.contains(type)) {
        return lacks(i == 0 ? fmt::format("for {}", dtype_name(type))
                            : fmt::format("whose `{}` is {}", port.name.text(), dtype_name(type)));
      }
      if (port.type_variable.empty()) continue;
      const DType bound = bound_type(port.type_variable);
      if (bound == DType::unknown) {
        bound_.push_back({port.type_variable, type});
      } else if (bound != type) {
        return refuse("{} cannot mix {} and {}", op(), dtype_name(bound), dtype_name(type));
      }
    }
    return !conventions_of(framework()).has_type_attributes ||
           std::ranges::all_of(schema_.inputs, [&](const Port& port) { return derive_type(port); });
  }

  /// Fills in the TensorFlow attribute that gives a port's types. Where they are unknown, the call must state it.
  bool derive_type(const Port& port) {
    const Symbol name = port.mixed_types ? port.length_attribute : port.type_variable;
    if (name.empty()) return true;
    std::vector<DType> types;
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (ports_[i] == &port) types.push_back(port.mixed_types ? dtype_of(call_.inputs[i]) : bound_type(name));
    }
    if (std::find(types.begin(), types.end(), DType::unknown) != types.end() || (types.empty() && !port.mixed_types)) {
      return find_attribute(call_.attributes, name) != nullptr || bound_type(name) != DType::unknown ||
             refuse("the `{}` of {} is unknown, as is the type of its `{}`", name.text(), op(), port.name.text());
    }
    set_attribute(call_, name, port.mixed_types ? AttributeValue(types) : AttributeValue(types[0]));
    return true;
  }

  bool convert_attribute(Attribute& attribute) {
    const std::string_view name = attribute.name.text();
    const AttributeSchema* declared = schema_.attribute(name);
    if (declared == nullptr) {
      return (conventions_of(framework()).has_private_attributes && name.starts_with('_')) ||
             lacks(fmt::format("with {}", quote(name)));
    }
    if (std::holds_alternative<CallerAttribute>(attribute.value) ||
        std::holds_alternative<OpaqueAttribute>(attribute.value)) {
      return true;
    }
    const bool is_free = declared->kind == AttributeKind::any;
    std::optional<AttributeValue> value =
        coerce(attribute.value, is_free ? kind_of_attribute(declared->fallback) : declared->kind);
    if (!value && is_free) value = attribute.value;
    // Only ONNX names types by these numbers.
    const bool is_foreign = declared->kind == AttributeKind::dtype &&
                            conventions_of(framework()).has_typed_attributes &&
                            !std::holds_alternative<DType>(attribute.value);
    if (value) value = for_writer(framework(), std::move(*value));
    if (!value || is_foreign) return refuse("the `{}` of {} must be of kind {}", name, op(), kind_name(declared->kind));
    const auto* text = std::get_if<std::string>(&*value);
    if (text != nullptr && !declared->choices.empty() && std::ranges::count(declared->choices, *text) == 0) {
      return lacks(fmt::format("whose `{}` is {}", name, quote(*text)));
    }
    if (auto* fill = std::get_if<Tensor>(&*value); fill != nullptr && is_onnx("ConstantOfShape")) {
      if (fill->count() != 1) return refuse("the `value` of ConstantOfShape must be one number");
      *fill = fill->reshaped({1});
    }
    if (*value != attribute.value) attribute = {attribute.name, std::move(*value)};
    return true;
  }

  bool convert_attributes() {
    for (Attribute& attribute : call_.attributes) {
      if (!convert_attribute(attribute)) return false;
    }
    for (const AttributeSchema& declared : schema_.attributes) {
      if (declared.required && find_attribute(call_.attributes, declared.name) == nullptr) {
        return lacks(fmt::format("without `{}`", declared.name.text()));
      }
    }
    return true;
  }

  bool check_results() {
    for (size_t i = 0; i < call_.results; ++i) {
      const DType type = result_dtype(schema_, call_.attributes, i);
      if (type == DType::unknown) continue;
      const Port& port = *result_port(schema_, call_.attributes, i).first;
      const DType bound = bound_type(port.type_variable);
      if (!port.types.contains(type) || (bound != DType::unknown && bound != type)) {
        return lacks(fmt::format("that gives {} here", dtype_name(type)));
      }
    }
    return true;
  }

  const Schema& schema_;
  int opset_;
  Call& call_;
  Ports ports_;                    ///< Of each input.
  SmallVector<Binding, 4> bound_;  ///< The type of each type variable that an input settles.
  std::string refusal_;
};

}  // namespace

std::string from_newest(const Schema& schema, int opset, Call& call) { return Speller(schema, opset, call).run(); }

}  // namespace rewrite
