#include "engine/facts/inference.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/expr/meaning.h"
#include "engine/facts/body_inference.h"
#include "engine/facts/call_size.h"
#include "engine/facts/execute.h"
#include "engine/facts/expansion.h"
#include "engine/facts/input_sizes.h"
#include "engine/facts/merge.h"
#include "engine/facts/narrowing.h"
#include "engine/facts/primitive_call.h"
#include "engine/graph/draft.h"
#include "engine/graph/queries.h"
#include "engine/primitives/infer.h"

namespace rewrite {
namespace {

bool is_small(const Type& type) {
  if (!type.shape || type.container != Container::tensor) return false;
  int64_t count = 1;
  for (const Dim size : *type.shape) {
    if (!size.is_number() || size.number() > Fact::kMostContents || (count *= size.number()) > Fact::kMostContents)
      return false;
  }
  return true;
}

/// Sizes that are computed at run time can be floats, or pass through any op, so small nodes are simply run.
void evaluate_if_small(const Invocation& invocation, InputFacts inputs, std::vector<Fact>& results) {
  const auto is_known = [](const Fact* fact) { return fact == nullptr || (fact->constant && is_small(fact->type)); };
  if (!std::ranges::all_of(inputs, is_known) || invocation.schema.stateful || !can_evaluate(invocation.schema.op))
    return;
  if (!std::ranges::all_of(results, [](const Fact& fact) { return is_small(fact.type); })) return;
  std::vector<Data> data;
  for (const Fact* fact : inputs) data.push_back({fact != nullptr ? fact->constant : Tensor()});
  // An attribute can ask for vast work on a few numbers.
  Limits limits = invocation.limits;
  limits.tensor_bytes = std::min<int64_t>(limits.tensor_bytes, 1 << 20);
  try {
    data = evaluate_primitive({invocation.schema, invocation.attributes, invocation.results, limits}, data);
  } catch (const Error&) {
    return;  // The types still hold, should the node ever run.
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (data[i].tensor) results[i] = Fact::of(data[i].tensor);
  }
}

/// Gives unknown sizes an identity, and contents that are all numbers their tensor.
void complete(Fact& fact) {
  const bool one_tensor = fact.type.container == Container::tensor;
  if (fact.type.shape && one_tensor)
    std::ranges::for_each(*fact.type.shape, [](Dim& size) { size = size.is_unknown() ? Dim::fresh() : size; });
  if (fact.constant || !fact.contents || fact.type.dtype == DType::unknown ||
      !std::ranges::all_of(*fact.contents, &Dim::is_number))
    return;
  if (std::optional<Sizes> sizes = fact.type.sizes()) {
    std::vector<int64_t> numbers;
    for (const Dim number : *fact.contents) numbers.push_back(number.number());
    fact.constant = Tensor::from_integers(fact.type.dtype, std::move(*sizes), numbers);
  }
}

/// A file's sizes for an inner value go stale when people edit its inputs; its type and rank do not.
Type without_sizes(Type declared) {
  if (declared.shape) std::ranges::fill(*declared.shape, Dim::unknown());
  return declared;
}

}  // namespace

Inference::Inference(Graph& graph, const Definitions& definitions, const Limits& limits,
                     std::vector<ParamSetting> params)
    : graph_(graph), environment_(graph, *this, definitions, limits, std::move(params)), shared_(graph) {
  for (ScopeId scope{0}; scope.index < graph.scope_capacity(); ++scope.index) {
    if (graph[scope].kind == ScopeKind::function && graph[scope].function)
      functions_[graph[scope].function.index()] = scope;
  }
  if (!functions_.empty()) check_call_sizes(*this);
}

Inference::~Inference() = default;

Inference::Nested::Nested(Inference& inference, NodeId node) : depth_(inference.nesting_) {
  const int64_t limit = inference.environment_.limits.body_depth;
  if (depth_ >= limit)
    past_limit("body_depth", limit, fmt::format("the nesting at {}", describe(inference.graph_, node)));
  ++depth_;
}

ScopeId Inference::function(Op op) const {
  if (functions_.empty()) return {};
  const auto found = functions_.find(op.index());
  return found != functions_.end() && newest_schema(op) == nullptr ? found->second : ScopeId{};
}

const Fact& Inference::of(ValueId id) {
  input_sizes();
  const Value& value = graph_[id];
  if (value.fact == nullptr) infer_upstream(value.producer);
  return *value.fact;
}

std::string Inference::fault(NodeId node) {
  input_sizes();
  try {
    if (!shared_.recall(graph_[node])) infer(node);
    return {};
  } catch (const InvalidNode& invalid) {
    return invalid.what();
  }
}

Datum Inference::fold(ValueId value) {
  std::vector<Feed> feeds;
  std::vector<ValueId> pending{value};
  std::unordered_map<uint32_t, bool> seen;
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    const Node& producer = graph_.producer(next);
    if ((graph_[next].constant && !producer.fed) || !seen.emplace(next.index, true).second) continue;
    if (const Tensor& known = of(next).constant) {
      feeds.push_back({next, {known}});
    } else if (producer.scope == graph_.scope_of(value) && producer.is_op()) {
      for (const ValueId input : dependencies(graph_, graph_[next].producer)) pending.push_back(input);
    } else {
      return missing("`fold` reads a value that is not constant");
    }
  }
  try {
    const Tensor result = execute(*this, feeds, {&value, 1})[0].tensor;
    return result ? Datum(result) : uncomputable("`fold` gives something other than a tensor");
  } catch (const InvalidNode& invalid) {
    return uncomputable(invalid.what());
  } catch (const Unsupported& unsupported) {
    return uncomputable(unsupported.what());
  }
}

bool Inference::learn(ValueId value, const Type& type, bool preferred) {
  const Fact& known = of(value);
  if (known.type == type || graph_[value].constant) return false;
  Fact fact = known;
  fact.type = preferred ? merged(type, known.type) : merged(known.type, type);
  if (fact.type == known.type) return false;
  graph_[value].fact = std::make_shared<const Fact>(std::move(fact));
  return true;
}

void Inference::refresh(std::vector<NodeId> nodes, std::vector<NodeId>& changed) {
  const auto later = [&](NodeId a, NodeId b) { return comes_before(graph_, b, a); };
  const auto is_idle = [&](NodeId id) { return graph_[id].state != NodeState::attached || !is_inferred(id); };
  const auto add = [&](NodeId id) {
    if (is_idle(id)) return;
    nodes.push_back(id);
    std::ranges::push_heap(nodes, later);
  };
  std::erase_if(nodes, is_idle);
  std::ranges::make_heap(nodes, later);
  for (NodeId last; !nodes.empty();) {
    std::ranges::pop_heap(nodes, later);
    const NodeId id = nodes.back();
    nodes.pop_back();
    if (std::exchange(last, id) == id || !reads_inputs(id) || !store(id, derive_or_unknown(id))) continue;
    changed.push_back(id);
    for (const ValueId result : graph_[id].outputs) {
      if (!result) continue;
      for (const Use use : graph_[result].uses) add(use.node);
      if (const NodeId owner = graph_[graph_[id].scope].owner; owner && graph_[result].output_count > 0) add(owner);
    }
  }
}

bool Inference::is_inferred(NodeId node) const {
  return std::ranges::all_of(graph_[node].outputs,
                             [&](ValueId result) { return !result || graph_[result].fact != nullptr; });
}

bool Inference::reads_inputs(NodeId id) const {
  const Node& node = graph_[id];
  if (!node.is_op() || node.fed) return false;
  if (!node.op.conventions().has_back_edges) return true;
  // A loop of TensorFlow's version 1 is a cycle, which is cut at its back edge.
  const auto is_back_edge = [&](ValueId input) {
    if (!input || node.state != NodeState::attached) return false;
    return graph_.producer(input).scope == node.scope && graph_.producer(input).label >= node.label;
  };
  return is_expandable(*this, node.op) && std::ranges::none_of(node.inputs, is_back_edge);
}

void Inference::infer_upstream(NodeId start) {
  SmallVector<NodeId, 16> stack{start};
  while (!stack.empty()) {
    const NodeId id = stack.back();
    const size_t size = stack.size();
    if (!is_inferred(id) && !shared_.recall(graph_[id])) {
      if (reads_inputs(id)) {
        for_each_dependency(graph_, id, [&](ValueId input) {
          if (graph_[input].fact == nullptr) stack.push_back(graph_[input].producer);
        });
      }
      if (stack.size() > size) continue;
      try {
        infer(id);
      } catch (const InvalidNode&) {
        store(id, {});
      }
    }
    stack.pop_back();
  }
}

void Inference::infer(NodeId id) {
  std::vector<Fact> facts = derive(id);
  const Node& node = graph_[id];
  // A declaration, or what was known before, would add to a result.
  const bool stands_alone = facts.size() == 1 && facts[0].type.dtype != DType::unknown && facts[0].type.shape &&
                            can_infer(node.op) && !is_inferred(id);
  store(id, std::move(facts));
  if (stands_alone) shared_.remember(node);
}

std::vector<Fact> Inference::derive_or_unknown(NodeId node) {
  try {
    return derive(node);
  } catch (const InvalidNode&) {
    return {};  // A model may hold an invalid node in a branch that never runs.
  }
}

std::vector<Fact> Inference::derive(NodeId id) {
  const Node& node = graph_[id];
  if (node.kind == NodeKind::constant) {
    const Tensor& constant = graph_[node.outputs[0]].constant;
    return {node.fed ? Fact{Type::of(constant)} : Fact::of(constant)};
  }
  if (node.kind == NodeKind::input) {
    const Value& input = graph_[node.outputs[0]];
    const Scope& scope = graph_[node.scope];
    if (scope.kind != ScopeKind::body) return {Fact{input_sizes().type_of(node.outputs[0])}};
    if (scope.owner) infer_upstream(scope.owner);
    return {input.fact != nullptr ? *input.fact : Fact{}};
  }
  if (!reads_inputs(id)) return {};
  if (has_bodies(node)) return BodyInference(*this, id).derive();
  const Schema* schema = find_schema(node.op, graph_[node.scope].opset);
  return schema != nullptr && can_infer(node.op) ? derive_primitive(node, *schema) : derive_expansion(id);
}

std::vector<Fact> Inference::derive_primitive(const Node& node, const Schema& schema) {
  const PrimitiveCall call(schema, node);
  if (!call.is_known()) return {};
  std::vector<Fact> literals;
  SmallVector<const Fact*, 8> inputs;
  for (size_t i = 0; i < call.input_count(); ++i) {
    if (const Tensor* literal = call.literal(i)) {
      literals.reserve(call.input_count());
      inputs.push_back(&literals.emplace_back(Fact::of(*literal)));
    } else {
      inputs.push_back(call.value(i) ? &of(call.value(i)) : nullptr);
    }
  }
  const Invocation invocation = call.invocation(environment_.limits);
  std::vector<Fact> results = infer_primitive(invocation, inputs);
  if (!results.empty() && (node.op.is(Framework::onnx, "Cast") || node.op.is(Framework::onnx, "CastLike")))
    forget_what_may_wrap(graph_, node, *inputs[0], results[0]);
  evaluate_if_small(invocation, inputs, results);
  return results;
}

std::vector<Fact> Inference::derive_expansion(NodeId id) {
  if (!is_expandable(*this, graph_[id].op)) return {};
  const Nested nested(*this, id);
  const Draft draft(graph_);
  std::vector<Fact> facts;
  for (const ValueId result : expand(*this, id, graph_[id].inputs).results)
    facts.push_back(result ? of(result) : Fact{});
  return facts;
}

bool Inference::store(NodeId id, std::vector<Fact> facts) {
  const Node& node = graph_[id];
  facts.resize(node.outputs.size());
  bool changed = false;
  for (size_t i = 0; i < facts.size(); ++i) {
    if (!node.outputs[i]) continue;
    Type& type = facts[i].type;
    if (const Schema* schema = type.dtype == DType::unknown && node.is_op() ? environment_.schema(node) : nullptr) {
      type.dtype = result_dtype(*schema, node.attributes, i);
    }
    const Value& value = graph_[node.outputs[i]];
    if (value.declared != nullptr && (type.dtype == DType::unknown || !type.shape)) {
      // What a body says of its inputs and outputs need not hold in every iteration.
      Type declared = without_sizes(*value.declared);
      if (node.fed || graph_[node.scope].kind == ScopeKind::body) declared.shape.reset();
      type = merged(std::move(type), declared);
    }
    changed = store(node.outputs[i], std::move(facts[i])) || changed;
  }
  return changed;
}

bool Inference::store(ValueId id, Fact fact) {
  Value& value = graph_[id];
  input_sizes().simplify(fact.type);
  if (value.fact != nullptr) fact = merged(std::move(fact), *value.fact);
  complete(fact);
  if (value.fact != nullptr && fact == *value.fact) return false;
  // Most results are like one of their inputs, and share its fact.
  const ValueIds& inputs = graph_.producer(id).inputs;
  for (size_t i = 0; i < std::min<size_t>(inputs.size(), 2) && !fact.constant; ++i) {
    if (inputs[i] && graph_[inputs[i]].fact != nullptr && *graph_[inputs[i]].fact == fact) {
      value.fact = graph_[inputs[i]].fact;
      return true;
    }
  }
  value.fact = std::make_shared<const Fact>(std::move(fact));
  return true;
}

}  // namespace rewrite
