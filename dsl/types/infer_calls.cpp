// The types of calls: of builtins, of defs, and of ops that a replacement builds.
#include <algorithm>
#include <cctype>

#include "dsl/types/type_checker.h"
#include "engine/expr/convert.h"
#include "engine/ops/spelling.h"

namespace rewrite::dsl {

using namespace sort;

namespace {

constexpr size_t kMostInferredCalls = 4;

/// What can be given for such an option. It is converted, so this is more than a pattern reads.
StaticType accepted_for(const AttributeSchema& option) {
  StaticType type = option_type(option);
  switch (option.kind) {
    case AttributeKind::integer: type = {kNumber | kDType}; break;
    case AttributeKind::real:
    case AttributeKind::boolean: type = {kNumber}; break;
    case AttributeKind::dtype: type = {kDType | kInt}; break;
    case AttributeKind::tensor: type = elements_type(); break;
    case AttributeKind::integers:
    case AttributeKind::reals: type = either({kNumber}, list_type({kNumber})); break;
    default: break;
  }
  type.sorts |= kNone;
  return type;
}

/// `Sqrt` for `sqrt`; false if there is no such op.
Op op_like(const Builtin& builtin) {
  std::string name(builtin.name);
  name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
  const Op op(Framework::onnx, name);
  return newest_schema(op) != nullptr ? op : Op();
}

/// As the file has it, and not as a pattern reads it. For these kinds the two agree.
StaticType attribute_type(const StaticType& value, const StaticType& name) {
  if (value.producer == nullptr || value.varies || name.text() == nullptr) return {};
  const AttributeSchema* attribute = value.producer->attribute(name.text()->text());
  const StaticType type = attribute != nullptr ? option_type(*attribute) : StaticType();
  const bool is_plain = value.producer->op.conventions().has_opsets && type.is_only(kInt | kFloat | kString | kList);
  return is_plain ? StaticType{type.sorts | kNone, false, false, type.items} : StaticType();
}

bool may_give_floats(const Schema& schema) {
  return schema.outputs.empty() || schema.outputs[0].types.contains(DType::f32);
}

}  // namespace

const Schema* sole_schema(const OpChoice& ops) {
  Op sole;
  for (const Op op : ops) {
    if (op && sole && op != sole) return nullptr;
    if (op) sole = op;
  }
  return sole ? newest_schema(sole) : nullptr;
}

StaticType TypeChecker::call_builtin(const Expr& call) {
  const Builtin& builtin = *call.builtin;
  const Signature& signature = signatures_.try_emplace(&builtin, builtin).first->second;
  std::vector<StaticType> arguments;
  arguments.reserve(call.operands.size());
  bool is_sound = true;
  bool has_splat = false;
  const bool was_tentative = std::exchange(here_.tentative, here_.tentative || builtin.sees_unknown);
  const bool was_guarded = std::exchange(here_.guarded, here_.guarded || builtin.sees_unknown);
  for (const Expr& argument : call.operands) {
    has_splat |= argument.kind == Expr::Kind::splat;
    if (has_splat) {
      argument.kind == Expr::Kind::splat ? elements_of(operand(argument.operands[0]), "`*`") : infer(argument);
      continue;
    }
    const size_t position = arguments.size();
    const StaticType& wanted = signature.parameter(position);
    const Operand given = operand(argument);
    const auto user = [&] {
      if (builtin.parameters.size() == 1 || position >= builtin.parameters.size()) return quote(builtin.name);
      return fmt::format("the {} of {}", quote(builtin.parameters[position]), quote(builtin.name));
    };
    const std::string_view needed = !wanted.may_be(kTensor) || !wanted.may_be(kList) ? ""
                                    : wanted.may_be(kInGraph) ? "a value of the graph, or numbers"
                                                              : "numbers";
    if (const Op op = given.type.sorts == kBuilt && !suits(given.type, wanted) ? op_like(builtin) : Op()) {
      complain(call.span, given.type.varies,
               fmt::format("{} builds no node: it runs when the rule is applied, and {} has no content then",
                           quote(builtin.name), quote(argument.span.text())))
          .help(fmt::format("write the op, `{}(...)`", op.name()));
      is_sound = false;
    } else if (!require(given, wanted, user, wanted.sorts == kAny ? "" : needed)) {
      is_sound = false;
    } else if (wanted.may_be(kOpName) && !wanted.may_be(kString)) {
      check_op_names(given.type);
    } else if (wanted.sorts == kAttributeName && position > 0) {
      check_attribute_name(given.type, arguments[0]);
    }
    arguments.push_back(given.type);
  }
  here_.guarded = was_guarded;
  here_.tentative = was_tentative;

  const bool asks_for_content = builtin.name == "is_const" || builtin.name == "known" || builtin.name == "contents";
  if (asks_for_content && !arguments.empty() && call.operands[0].kind == Expr::Kind::variable &&
      arguments[0].may_be(kValue) && call.operands[0].slot < here_.slots.size()) {
    StaticType& held = here_.slots[call.operands[0].slot];
    if (held.sorts != 0) held.sorts |= kConstant;
  }
  if (builtin.name == "attribute" && is_sound && arguments.size() == 2 && !has_rows_)
    return attribute_type(arguments[0], arguments[1]);
  return is_sound && !has_splat ? signature.result(arguments) : StaticType();
}

StaticType TypeChecker::call_function(const Expr& call) {
  Activation inside{{}, here_.depth > 0 ? here_.call : call.span, here_.depth + 1, here_.folded, here_.guarded};
  inside.tentative = here_.tentative;
  for (const Expr& argument : call.operands) {
    inside.slots.push_back(infer(argument));
    inside.slots.back().varies = true;
  }
  if (call.function == nullptr || inside.depth > kMostInferredCalls || steps_ > kMostSteps) return {};
  inside.slots.resize(std::max<size_t>(inside.slots.size(), call.function->frame_size), {0});
  const size_t reads = varying_reads_;
  Activation outer = std::exchange(here_, std::move(inside));
  run(call.function->body);
  StaticType result = infer(call.function->result);
  here_ = std::move(outer);
  varying_reads_ = reads;
  // Code that calls a def should not depend on which of its branches this call happens to take.
  result.varies = false;
  result.origin = call.operands.empty() ? result.origin : nullptr;
  return result;
}

void TypeChecker::check_input(const Operand& given, const Schema& schema, const Port& port, bool is_alone) {
  static const StaticType numeric = either({kInGraph | kNone}, numbers_type());
  static const StaticType textual = either({kInGraph | kNone}, elements_type());
  const auto op = [&] { return quote(schema.op.short_name()); };
  const bool is_first = &port == schema.inputs.data() && port.types.contains(DType::f32);
  if ((port.arity == Arity::variadic ? is_alone : is_first && !given.type.is_row) && given.type.sorts == kList &&
      given.type.item().is_only(kValue | kBuilt | kStrings | kNone)) {
    complain(given.expr.span, given.type.varies,
             fmt::format("{} takes its inputs one by one, but {} is a list", op(), quote(given.expr.span.text())))
        .help(fmt::format("write `*{}`", given.expr.span.text()));
    return;
  }
  const auto user = [&] { return fmt::format("the input {} of {}", quote(port.name.text()), op()); };
  require(given, port.types.contains(DType::string) ? textual : numeric, user, "a value of the graph, or numbers");
}

void TypeChecker::check_option(const Operand& given, const Schema& schema, const AttributeSchema& option) {
  const auto user = [&] {
    return fmt::format("the option {} of {}", quote(option.name.text()), quote(schema.op.short_name()));
  };
  StaticType accepted = accepted_for(option);
  const StaticType& type = given.type;
  if (type.origin != nullptr && type.is_only(kNumber)) {
    const std::optional<AttributeValue> number = to_attribute(type.origin->value);
    if (number && !coerce(*number, option.kind)) accepted.sorts &= ~(kNumber | kList);
  }
  if (suits(type, accepted)) {
    // The compiler has checked one that is written in the call.
    if (type.origin != &given.expr || given.expr.substituted) check_name(type, accepted);
    return;
  }
  const StaticType wanted = option_type(option);
  if (type.is_only(kNumber)) {
    complain(given.expr.span, type.varies,
             fmt::format("{} needs {}, which {} is not", user(), in_words(wanted), quote(given.expr.span.text())));
  } else {
    require(given, wanted, user);
  }
}

StaticType TypeChecker::build(const Expr& call) {
  const Schema* schema = call.kind == Expr::Kind::build ? sole_schema(call.ops) : nullptr;
  const auto is_positional = [](const Expr& part) { return part.keyword.empty() && part.kind != Expr::Kind::spread; };
  const bool is_alone = std::ranges::count_if(call.operands, is_positional) == 1;
  const bool is_variadic = schema != nullptr && std::ranges::count(schema->inputs, Arity::variadic, &Port::arity) > 0;
  // A name that several frameworks have means much the same in each.
  const auto* some_op = std::ranges::find_if(call.ops, [](Op op) { return op && newest_schema(op) != nullptr; });
  const Schema* some_schema = some_op != call.ops.end() ? newest_schema(*some_op) : nullptr;
  bool runs_in_model = false;
  bool reads_built = false;
  bool varies = false;
  bool is_placed = schema != nullptr && (!is_variadic || schema->inputs.size() == 1);
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Expr& argument = call.operands[i];
    if (argument.kind == Expr::Kind::spread) {
      require(operand(argument.operands[0]), {kOptions | kNone}, [] { return std::string("`**`"); });
      continue;
    }
    const bool is_splat = argument.kind == Expr::Kind::splat;
    is_placed &= !is_splat;
    const Operand given{argument, is_splat ? elements_of(operand(argument.operands[0]), "`*`") : infer(argument)};
    if (!argument.keyword.empty()) {
      const int position = schema != nullptr ? schema->input_position(argument.keyword.text()) : -1;
      const AttributeSchema* option = schema != nullptr ? schema->attribute(argument.keyword.text()) : nullptr;
      if (position >= 0) check_input(given, *schema, schema->inputs[position], false);
      if (position < 0 && option != nullptr) check_option(given, *schema, *option);
      continue;
    }
    if (is_placed && (is_variadic || i < schema->inputs.size())) {
      check_input(given, *schema, schema->inputs[is_variadic ? 0 : i], is_alone);
    } else {
      static const StaticType input = either({kInGraph | kNone}, elements_type());
      require(
          given, input, [] { return std::string("an op's input"); }, "a value of the graph, or numbers");
    }
    const bool is_data = i == 0 || (some_schema != nullptr && some_schema->broadcasts);
    if (is_data && given.type.is_only(kValue | kBuilt | kStrings)) {
      runs_in_model = true;
      reads_built |= !given.type.may_be(kValue);
      varies |= given.type.varies;
    }
  }
  // Inference knows the contents of sizes, and of what is computed from small constants.
  runs_in_model &= !here_.folded && some_schema != nullptr && may_give_floats(*some_schema);
  // Defs and meanings rearrange and add up sizes that they are given, and only their callers know what those are.
  if (runs_in_model && !here_.in_rule && !reads_built)
    runs_in_model = !some_schema->outputs.empty() && !some_schema->outputs[0].types.contains(DType::i64);
  return {runs_in_model ? kBuilt : kConstant | kBuilt | kStrings, varies};
}

}  // namespace rewrite::dsl
