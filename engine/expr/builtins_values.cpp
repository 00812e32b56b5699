// Builtins about the values and nodes of the graph.
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/expr/builtin_families.h"
#include "engine/expr/convert.h"
#include "engine/expr/equality.h"
#include "engine/expr/interpreter.h"
#include "engine/graph/queries.h"
#include "engine/tensor/dim_expression.h"

namespace rewrite {
namespace {

Datum unknown_part(const Interpreter& in, std::string_view part, const Datum& of) {
  const std::string_view name = in.graph[*of.as<ValueId>()].name;
  return missing(fmt::format("the {} of {} is unknown", part, name.empty() ? "a new value" : quote(name)));
}

Datum element_type(Interpreter& in, Arguments args) {
  const Datum& x = args[0];
  if (const auto* value = x.as<ValueId>()) {
    const Type& type = in.fact(*value).type;
    const bool known = type.dtype != DType::unknown && type.container == Container::tensor;
    return known ? Datum(type.dtype) : unknown_part(in, "element type", x);
  }
  if (x.is<DType>()) return x;
  return is_scalar(x) || x.is<List>() || x.is<Tensor>() ? Datum(natural_dtype(in.content(x))) : not_a("a value", x);
}

Datum shape_of(Interpreter& in, Arguments args) {
  const Datum& x = args[0];
  if (const auto* value = x.as<ValueId>()) {
    const Type& type = in.fact(*value).type;
    return type.shape && type.container == Container::tensor ? from_dims(*type.shape) : unknown_part(in, "rank", x);
  }
  if (const auto* tensor = x.as<Tensor>()) return from_dims(*Type::of(*tensor).shape);
  if (is_scalar(x)) return make_list({});
  const auto* list = x.as<List>();
  if (list == nullptr) return not_a("a value", x);
  Datum row = list->items->empty() ? make_list({}) : shape_of(in, {list->items->data(), 1});
  if (!row.is<List>()) return row;
  std::vector<Datum> dims = *row.as<List>()->items;
  dims.insert(dims.begin(), int64_t{std::ssize(*list->items)});
  return make_list(std::move(dims));
}

Datum rank_of(Interpreter& in, Arguments args) {
  Datum shape = shape_of(in, args);
  return shape.is<List>() ? Datum(int64_t{std::ssize(*shape.as<List>()->items)}) : shape;
}

Datum size_of(Interpreter& in, Arguments args) {
  Datum shape = shape_of(in, args);
  if (!shape.is<List>()) return shape;
  Dim product = 1;
  for (const Datum& size : *shape.as<List>()->items) product = product * as_dim(size).value_or(Dim::unknown());
  return from_dim(product);
}

Datum given_nonzero(Interpreter& in, Arguments args) {
  const std::optional<Dim> nonzero = as_dim(in.content(args[1]));
  const std::optional<List> given = as_list(in.content(args[0]));
  if (!given || !nonzero) return not_a("a list of sizes and a size", make_list({args[0], args[1]}));
  Dims sizes;
  for (const Datum& size : *given->items) {
    sizes.push_back(dims::given_nonzero(as_dim(size).value_or(Dim::unknown()), *nonzero));
  }
  return from_dims(sizes);
}

Datum scope_inputs(Interpreter& in, Arguments /*args*/) {
  const std::vector<ValueId>& inputs = in.graph[in.site].inputs;
  return make_list({inputs.begin(), inputs.end()});
}

/// It tries a bounded number of inputs: the first ones, and then the one that `x` is computed from.
Datum input_like(Interpreter& in, Arguments args) {
  constexpr size_t kMostTried = 64;
  const auto* x = args[0].as<ValueId>();
  if (x == nullptr) return not_a("a value of the graph", args[0]);
  const std::optional<Dims> sizes = in.fact(*x).type.shape;
  const auto is_like = [&](ValueId input) {
    const Type& type = in.fact(input).type;
    return sizes && type.shape && type.container == Container::tensor &&
           std::ranges::all_of(*sizes, [&](Dim size) { return size.is_number() || type.shape->contains(size); });
  };
  const std::vector<ValueId>& inputs = in.graph[Graph::kMain].inputs;
  for (size_t i = 0; i < std::min(inputs.size(), kMostTried); ++i) {
    if (is_like(inputs[i])) return inputs[i];
  }
  ValueId source = *x;
  for (size_t step = 0; step < kMostTried && source && in.graph.scope_of(source) == Graph::kMain; ++step) {
    const Node& node = in.graph.producer(source);
    if (node.kind == NodeKind::input && is_like(source)) return source;
    source = node.inputs.empty() ? ValueId() : node.inputs[0];
  }
  return missing("no input has its sizes");
}

template <auto kAsk>
Datum about_dtype(Interpreter& in, Arguments args) {
  Datum dtype = element_type(in, args);
  return dtype.is<DType>() ? kAsk(*dtype.as<DType>()) : dtype;
}

Datum bits(DType dtype) { return int64_t{bit_width(dtype)}; }

template <double (*kBound)(DType)>
Datum bound(DType dtype) {
  if (!is_numeric(dtype)) return not_a("a numeric type", dtype);
  const double number = kBound(dtype);
  if (is_float(dtype) || number > 0x1p63) return number;
  return number == 0x1p63 ? INT64_MAX : static_cast<int64_t>(number);
}

Datum is_const(Interpreter& in, Arguments args) {
  const Datum& x = args[0];
  if (const auto* value = x.as<ValueId>()) return static_cast<bool>(in.graph[*value].constant);
  if (const auto* list = x.as<List>()) {
    return std::ranges::all_of(*list->items, [&](const Datum& item) { return is_true(is_const(in, {&item, 1})); });
  }
  return !x.is<None>() && first_cause(x).is<None>();
}

template <Datum (*kAsk)(Interpreter&, ValueId), Read::Aspect kAspect>
Datum about_value(Interpreter& in, Arguments args) {
  const auto* value = args[0].as<ValueId>();
  if (value == nullptr) return not_a("a value of the graph", args[0]);
  in.note(*value, kAspect);
  return kAsk(in, *value);
}

Datum is_input(Interpreter& in, ValueId value) { return in.graph.producer(value).kind == NodeKind::input; }
Datum is_output(Interpreter& in, ValueId value) { return in.graph[value].output_count > 0; }
Datum uses(Interpreter& in, ValueId value) { return static_cast<int64_t>(in.graph[value].use_count()); }
Datum single_use(Interpreter& in, ValueId value) { return in.graph[value].use_count() == 1; }

Datum text_or_unnamed(std::string_view name) {
  return name.empty() ? missing("a new node has no name yet") : Symbol(name);
}
Datum name(Interpreter& in, ValueId value) { return text_or_unnamed(in.graph[value].name); }
Datum node_name(Interpreter& in, ValueId value) {
  return text_or_unnamed(display_name(in.graph, in.graph[value].producer));
}

Datum op_type(Interpreter& in, ValueId value) {
  const Node& node = in.graph.producer(value);
  return node.is_op() ? Datum(Symbol(node.op.name())) : None{};
}

Datum used_outputs(Interpreter& in, ValueId value) {
  const auto used = [&](ValueId result) { return result && in.graph[result].use_count() > 0; };
  return int64_t{std::ranges::count_if(in.graph.producer(value).outputs, used)};
}

Datum result_index(Interpreter& in, ValueId value) { return int64_t{in.graph[value].index}; }

Datum first_known(Interpreter& /*in*/, Arguments args) {
  const auto found = std::ranges::find_if(args, [](const Datum& choice) { return first_cause(choice).is<None>(); });
  return found != args.end() ? *found : args.back();
}

/// The value that stands for a node: itself, or the first of all the node's results.
const ValueId* node_value(const Datum& datum) {
  const auto* list = datum.as<List>();
  return list != nullptr && !list->items->empty() ? list->items->front().as<ValueId>() : datum.as<ValueId>();
}

Datum named(Interpreter& in, Arguments args) {
  if (!args[1].is<Symbol>() || args[1].as<Symbol>()->empty()) return not_a("a name", args[1]);
  Datum subject = node_value(args[0]) != nullptr ? args[0] : in.to_value(args[0], DType::unknown);
  if (const ValueId* value = node_value(subject))
    in.marks.names.emplace_back(in.graph[*value].producer, *args[1].as<Symbol>());
  return subject;
}

Datum pinned(Interpreter& in, Arguments args) {
  const ValueId* value = node_value(args[0]);
  if (value == nullptr || in.graph.producer(*value).state != NodeState::detached) return not_a("a new node", args[0]);
  in.graph[in.graph[*value].producer].pinned = true;
  return args[0];
}

}  // namespace

std::vector<Builtin> value_builtins() {
  using enum Read::Aspect;
  constexpr Read::Aspect kUses = Read::Aspect::uses;
  return {
      define("dtype(x: value | numbers | dtype) -> dtype", element_type, "The element type of a value."),
      define("rank(x: value | numbers) -> int", rank_of, "The number of axes."),
      define("shape(x: value | numbers) -> [int]", shape_of, "The list of sizes, of which some may be symbolic."),
      define("size(x: value | numbers) -> int", size_of, "The number of elements."),
      define("given_nonzero(sizes: [int], size: int) -> [int]", given_nonzero,
             "The sizes, as they are whenever `size` is not 0."),
      define("graph_inputs() -> [value]", scope_inputs,
             "The inputs of the graph, body or function in which the match lies."),
      define("input_like(x: value) -> value", input_like, "An input of the model that has all its symbolic sizes."),
      define(
          "contents(x: value | elements) -> elements",
          [](Interpreter& in, Arguments args) { return in.content(args[0]); },
          "The elements of a value, where inference knows them; those computed from shapes may be symbolic."),
      define("is_const(x: value | numbers | none) -> bool", is_const, "Whether it is a constant."),
      define("is_float(x: value | numbers | dtype) -> bool", about_dtype<is_float>,
             "Whether a value's element type, or a type, is a float."),
      define("is_int(x: value | numbers | dtype) -> bool", about_dtype<is_integer>,
             "Whether a value's element type, or a type, is an integer."),
      define("is_signed(x: value | numbers | dtype) -> bool", about_dtype<is_signed>,
             "Whether a value's element type, or a type, can be negative."),
      define("bits(x: value | numbers | dtype) -> int", about_dtype<bits>,
             "The width of a value's element type, or of a type."),
      define("lowest(x: value | numbers | dtype) -> number", about_dtype<bound<lowest>>,
             "The lowest finite number of a value's element type, or of a type."),
      define("highest(x: value | numbers | dtype) -> number", about_dtype<bound<highest>>,
             "The highest finite number of a value's element type, or of a type."),
      define("is_input(x: value) -> bool", about_value<is_input, edges>,
             "Whether it is an input of its graph or body."),
      define("is_output(x: value) -> bool", about_value<is_output, kUses>,
             "Whether it is an output of its graph or body."),
      define("uses(x: value) -> int", about_value<rewrite::uses, kUses>,
             "How many inputs, control edges and outputs read it."),
      define("single_use(x: value) -> bool", about_value<single_use, kUses>, "Whether it has exactly one use."),
      define("name(x: value) -> string", about_value<name, edges>, "The value's name."),
      define("node_name(x: value) -> string", about_value<node_name, edges>,
             "The name of its node, or else of that node's first result."),
      define("op_type(x: value) -> op_name | none", about_value<op_type, edges>,
             "The name of its node's op; `none` for an input or a constant."),
      define("used_outputs(x: value) -> int", about_value<used_outputs, kUses>,
             "How many results of its node are used."),
      define("result_index(x: value) -> int", about_value<result_index, edges>,
             "Its position among its node's results."),
      define(
          "opset() -> int", [](Interpreter& in, Arguments) -> Datum { return int64_t{in.graph[in.site].opset}; },
          "The model's opset of ONNX's default domain; 0 in other frameworks."),
      define(
          "framework() -> framework_name",
          [](Interpreter& in, Arguments) -> Datum { return Symbol(framework_name(in.graph[in.site].framework)); },
          R"(`"onnx"`, `"tf"` or `"mx"`.)"),
      define(
          "in_body() -> bool", [](Interpreter& in, Arguments) -> Datum { return in.site != Graph::kMain; },
          "Whether the match lies in a body or a function."),
      define("known(x: any) -> bool",
             [](Interpreter& in, Arguments args) -> Datum { return first_cause(in.content(args[0])).is<None>(); },
             "Whether nothing in it is unknown or symbolic; of a value, whether its content is known.",
             {.sees_unknown = true}),
      define("provably(condition: condition) -> bool",
             [](Interpreter& in, Arguments args) -> Datum { return is_true(truth(in.content(args[0]))); },
             "True if the condition holds, and false if it does not or is unknown.", {.sees_unknown = true}),
      define("first_known(choice: T, ...) -> T", first_known, "The first argument that is known, or that can be built.",
             {.sees_unknown = true}),
      define("named(x: T, name: string) -> T | value", named, "`x`, with its node, new or old, renamed.",
             {.replacement_only = true}),
      define("pinned(x: T) -> T", pinned, "A new node that no op pattern and no native rule may match in this run.",
             {.replacement_only = true}),
  };
}

}  // namespace rewrite
