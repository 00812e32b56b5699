#include "engine/expr/build.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/function_ref.h"
#include "engine/base/text.h"
#include "engine/expr/convert.h"
#include "engine/expr/literal_types.h"
#include "engine/expr/quantized_nodes.h"
#include "engine/graph/copy.h"
#include "engine/graph/draft.h"
#include "engine/graph/queries.h"
#include "engine/ops/spelling.h"

namespace rewrite {
namespace {

Op chosen_op(const Interpreter& interpreter, const Expr& call) {
  return call.ops[static_cast<size_t>(interpreter.graph[interpreter.site].framework)];
}

/// Each step gives `none`, or the cause that ends the build.
class NodeBuilder {
 public:
  /// `usual_results` is how many the node gets where nothing else tells; 0 to go by the schema.
  NodeBuilder(Interpreter& interpreter, Op op, const Schema* schema, size_t usual_results)
      : interpreter_(interpreter),
        graph_(interpreter.graph),
        op_(op),
        schema_(schema),
        newest_(schema != nullptr ? &schema->newest() : nullptr),
        usual_results_(usual_results) {}

  Datum build(const Expr& call, Frame& frame, Wanted wanted) {
    Datum cause = gather(call, frame);
    return cause.is<None>() ? finish(wanted) : cause;
  }

  /// A node like `original`, with `fresh` for the first of its inputs that is `old`.
  Datum copy(const Node& original, ValueId old, const Datum& fresh) {
    const Schema* written = interpreter_.environment.schema(original);
    std::optional<Call> call = written != nullptr ? to_newest(*written, original) : Call{{}, original.attributes};
    if (!call || has_bodies(original)) return unbuildable(fmt::format("this {} cannot be copied", op_.short_name()));
    if (written == nullptr) {
      for (const ValueId input : original.inputs) call->inputs.push_back({input});
    }
    for (const Argument& input : call->inputs) {
      const bool is_replaced = input.value && input.value == old;
      if (is_replaced) old = {};
      inputs_.push_back(is_replaced    ? fresh
                        : input.value  ? Datum(input.value)
                        : input.tensor ? Datum(input.tensor)
                                       : None{});
    }
    call_.attributes = std::move(call->attributes);
    std::erase_if(call_.attributes,
                  [&](const Attribute& attribute) { return is_implicit(written, op_, attribute.name); });
    return finish({});
  }

 private:
  Datum finish(Wanted wanted) {
    Datum cause = make_arguments(wanted.dtype);
    if (cause.is<None>()) cause = count_results(wanted.results);
    if (cause.is<None>()) cause = respell();
    return cause.is<None>() ? make_node(wanted.results != Wanted::kFirst) : cause;
  }

  Datum gather(const Expr& call, Frame& frame) {
    const auto named = std::ranges::find_if(call.operands, [](const Expr& operand) {
      return !operand.keyword.empty() || operand.kind == Expr::Kind::spread;
    });
    if (Datum failure = interpreter_.evaluate_items({call.operands.begin(), named}, frame, inputs_);
        !failure.is<None>())
      return failure;
    for (const Expr& operand : std::span(named, call.operands.end())) {
      const bool spread = operand.kind == Expr::Kind::spread;
      const Datum value = interpreter_.evaluate(spread ? operand.operands[0] : operand, frame);
      if (Datum failure = spread ? set_all(value) : set(operand.keyword, value); !failure.is<None>()) return failure;
    }
    return None{};
  }

  Datum set_all(const Datum& options) {
    if (options.is<None>()) return None{};
    if (!options.is<Options>()) return not_a("options after `**`", options);
    for (const auto& [name, value] : *options.as<Options>()->entries) {
      if (Datum failure = set(name, value); !failure.is<None>()) return failure;
    }
    return None{};
  }

  Datum set(Symbol name, const Datum& value) {
    if (value.is<None>()) return None{};
    const int position = newest_ != nullptr ? newest_->input_position(name.text()) : -1;
    if (position >= std::ssize(inputs_)) inputs_.resize(position + 1);
    if (position >= 0 ? !inputs_[position].is<None>() : find_attribute(call_.attributes, name) != nullptr) {
      return unbuildable(fmt::format("{} is given {} twice", op_.short_name(), quote(name.text())));
    }
    if (position >= 0) {
      inputs_[position] = value;
      return None{};
    }
    const Datum plain = interpreter_.content(value);
    std::optional<AttributeValue> attribute = to_attribute(plain);
    if (!attribute) return not_a(fmt::format("a value for the option {}", quote(name.text())), plain);
    if (auto* body = std::get_if<ScopeId>(&*attribute); body != nullptr && graph_[*body].owner) {
      *body = copy_body(graph_, *body, interpreter_.target);
    }
    // With no schema to say otherwise, a constant that stands for a number or a list is one.
    const AttributeSchema* expected = newest_ != nullptr ? newest_->attribute(name.text()) : nullptr;
    const bool untyped = expected == nullptr || expected->kind == AttributeKind::any;
    if (untyped && value.is<ValueId>() && plain.is<Tensor>() && plain.as<Tensor>()->rank() <= 1) {
      const std::optional<List> list = as_list(plain);
      if (auto simple = to_attribute(list ? Datum(*list) : unwrapped(plain))) attribute = std::move(simple);
    }
    call_.attributes.push_back({name, std::move(*attribute)});
    return None{};
  }

  Datum make_arguments(DType result_dtype) {
    while (!inputs_.empty() && inputs_.back().is<None>()) inputs_.pop_back();
    call_.inputs.resize(inputs_.size());
    bool has_literals = false;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (const auto* value = inputs_[i].as<ValueId>()) {
        call_.inputs[i] = {*value, {}, &interpreter_.fact(*value)};
      } else if (!inputs_[i].is<None>()) {
        inputs_[i] = interpreter_.content(inputs_[i]);
        if (Datum failure = first_cause(inputs_[i]); !failure.is<None>()) return failure;
        has_literals = true;
      }
    }
    return has_literals ? make_literals(result_dtype) : None{};
  }

  Datum make_literals(DType result_dtype) {
    // An older version may tie more types together, as Pow's does, but only the newest has every input.
    const bool same_inputs = schema_ != nullptr && schema_->inputs.size() == newest_->inputs.size();
    const std::vector<DType> dtypes = literal_types(same_inputs ? schema_ : newest_, call_, inputs_, result_dtype);
    literal_facts_.reserve(inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].is<ValueId>() || inputs_[i].is<None>()) continue;
      if (dtypes[i] == DType::unknown) {
        return missing(fmt::format("the element type that {} needs of a constant is unknown", op_.short_name()));
      }
      Datum tensor = to_tensor(inputs_[i], dtypes[i]);
      if (!tensor.is<Tensor>()) return tensor;
      call_.inputs[i] = {{}, *tensor.as<Tensor>(), &literal_facts_.emplace_back(Fact::of(*tensor.as<Tensor>()))};
    }
    return None{};
  }

  Datum count_results(size_t wanted) {
    std::optional<size_t> fixed;
    if (newest_ != nullptr) fixed = fixed_result_count(*newest_, call_);
    if (wanted != Wanted::kFirst && wanted != Wanted::kAll) {
      call_.results = wanted;
      const size_t actual = fixed ? *fixed : wanted;
      if (actual == wanted) return None{};
      return unbuildable(fmt::format("this {} has {}, not {}", op_.short_name(), counted(actual, "result"), wanted));
    }
    if (!fixed && usual_results_ > 0) fixed = usual_results_;
    const auto count = [&](Arity arity) -> size_t {
      return newest_ != nullptr ? std::ranges::count(newest_->outputs, arity, &Port::arity) : 0;
    };
    if (wanted == Wanted::kAll && !fixed && count(Arity::variadic) > 0) {
      return missing(fmt::format("the options of {} do not say how many results it has", op_.short_name()));
    }
    const size_t listed = count(Arity::single) + (wanted == Wanted::kAll ? count(Arity::optional) : 0);
    call_.results = std::max<size_t>(fixed.value_or(listed), 1);
    interpreter_.spend(call_.results);
    return None{};
  }

  Datum respell() {
    if (schema_ == nullptr) {
      // What is built must read back as a file would give it.
      for (Attribute& attribute : call_.attributes) {
        if (auto* real = std::get_if<double>(&attribute.value)) *real = round_to(DType::f32, *real);
      }
      return None{};
    }
    std::string reason = from_newest(*schema_, graph_[interpreter_.target].opset, call_);
    return reason.empty() ? None{} : unbuildable(std::move(reason));
  }

  Datum make_node(bool all_results) {
    Draft draft(graph_);
    ValueIds inputs;
    for (const Argument& argument : call_.inputs) {
      inputs.push_back(argument.value || !argument.tensor ? argument.value
                                                          : graph_.add_constant(interpreter_.target, argument.tensor));
    }
    const NodeId id = graph_.add_node(interpreter_.target, NodeKind::op, op_);
    Node& node = graph_[id];
    node.inputs = std::move(inputs);
    node.attributes = std::move(call_.attributes);
    for (size_t i = 0; i < call_.results; ++i) graph_.add_result(id);
    std::string fault = interpreter_.environment.facts.fault(id);
    if (fault.empty() && schema_ != nullptr && op_.conventions().has_quantized_values)
      fault = settle_quantization(interpreter_, id, *schema_);
    if (!fault.empty()) return unbuildable(fmt::format("the new {} would be invalid: {}", op_.short_name(), fault));
    draft.keep();
    return all_results ? make_list({node.outputs.begin(), node.outputs.end()}) : Datum(node.outputs[0]);
  }

  Interpreter& interpreter_;
  Graph& graph_;
  Op op_;
  const Schema* schema_;
  const Schema* newest_;
  size_t usual_results_;
  std::vector<Datum> inputs_;
  std::vector<Fact> literal_facts_;
  Call call_;
};

/// Runs `build` on a builder of the op, if the target's opset has it.
Datum with_builder(Interpreter& interpreter, Op op, size_t usual_results, FunctionRef<Datum(NodeBuilder&)> build) {
  const int opset = interpreter.graph[interpreter.target].opset;
  const Schema* schema = interpreter.environment.schema(op, opset);
  if (schema == nullptr && newest_schema(op) != nullptr) {
    return unbuildable(fmt::format("opset {} has no {}", opset, op.short_name()));
  }
  NodeBuilder builder(interpreter, op, schema, usual_results);
  return build(builder);
}

}  // namespace

bool builds_here(const Interpreter& interpreter, const Expr& call) {
  const Op op = chosen_op(interpreter, call);
  const Scope& target = interpreter.graph[interpreter.target];
  return op && (target.kind == ScopeKind::scratch || op.framework() == target.framework);
}

Datum build_node(Interpreter& interpreter, const Expr& call, Frame& frame, Wanted wanted) {
  const Scope& target = interpreter.graph[interpreter.target];
  const Op op = chosen_op(interpreter, call);
  if (!builds_here(interpreter, call)) {
    const std::string_view written = call.span.text().substr(0, call.span.text().find('('));
    return unbuildable(
        fmt::format("{} has no op {}", framework_name(target.framework), op ? op.qualified_name() : written));
  }
  return with_builder(interpreter, op, 0, [&](NodeBuilder& builder) { return builder.build(call, frame, wanted); });
}

Datum rebuild_node(Interpreter& interpreter, const Expr& call, Frame& frame, Wanted wanted) {
  const Datum matched = frame[call.slot];
  if (const auto* result = matched.as<ValueId>()) {
    const Node& node = interpreter.graph.producer(*result);
    return with_builder(interpreter, node.op, node.outputs.size(),
                        [&](NodeBuilder& builder) { return builder.build(call, frame, wanted); });
  }
  const auto* path = matched.as<List>();
  if (path == nullptr || call.operands.size() != 1 || !std::ranges::all_of(*path->items, &Datum::is<ValueId>))
    return uncomputable("the pattern has not bound this to one op");
  Datum value = interpreter.evaluate(call.operands[0], frame);
  for (size_t i = 1; i < path->items->size() && !value.is<Unknown>(); ++i) {
    const Node& step = interpreter.graph.producer(*(*path->items)[i].as<ValueId>());
    const ValueId old = *(*path->items)[i - 1].as<ValueId>();
    value = with_builder(interpreter, step.op, step.outputs.size(),
                         [&](NodeBuilder& builder) { return builder.copy(step, old, value); });
  }
  return value;
}

bool is_implicit(const Schema* schema, Op op, Symbol name) {
  if (!op.conventions().has_private_attributes) return false;
  const AttributeSchema* known = schema != nullptr ? schema->newest().attribute(name.text()) : nullptr;
  return known != nullptr ? known->derived : name.text().starts_with('_');
}

ScopeId add_scratch_scope(Graph& graph) {
  const ScopeId scope = graph.add_scope(ScopeKind::scratch);
  graph[scope].framework = Framework::onnx;
  graph[scope].opset = newest_opset();
  return scope;
}

}  // namespace rewrite
