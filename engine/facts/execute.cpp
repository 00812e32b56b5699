#include "engine/facts/execute.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "engine/base/name_map.h"
#include "engine/base/text.h"
#include "engine/expr/build.h"
#include "engine/facts/expansion.h"
#include "engine/facts/primitive_call.h"
#include "engine/facts/runner.h"
#include "engine/graph/draft.h"
#include "engine/graph/quantization.h"
#include "engine/graph/queries.h"
#include "engine/tensor/transform.h"

namespace rewrite {

std::vector<ValueId> data_needed(const Graph& graph, NodeId id) {
  std::vector<ValueId> values = captures(graph, id);
  for (const ValueId input : graph[id].inputs) {
    if (input) values.push_back(input);
  }
  return values;
}

std::vector<Feed> feeds_by_name(const Graph& graph, std::span<const NamedData> inputs) {
  NameMap<const Data*> by_name(inputs.size());
  for (const NamedData& input : inputs) by_name[input.name] = &input.data;
  std::vector<Feed> feeds;
  for (const ValueId input : graph[Graph::kMain].inputs) {
    if (const auto* found = by_name.find(graph[input].name)) feeds.push_back({input, **found});
  }
  return feeds;
}

size_t bytes_held(const Data& data) {
  const auto bytes_of = [](const Tensor& tensor) { return tensor.count() * element_bytes(tensor.dtype()); };
  size_t bytes = data.tensor ? bytes_of(data.tensor) : 0;
  for (size_t i = 0; data.sequence && i < data.sequence->size(); ++i) bytes += bytes_of((*data.sequence)[i]);
  return bytes;
}

void Runner::show(ValueId value, const Data& data) const {
  if (on_value && value && value.index < own_values_) on_value(value, data);
}

Data Runner::data(ValueId value) const {
  if (!value) return {};
  if (const auto found = values_.find(value.index); found != values_.end()) return found->second;
  if (!graph[value].constant) throw Unsupported(fmt::format("{} has no value", quote(graph[value].name)));
  return {graph[value].constant};
}

std::vector<NodeId> Runner::schedule(std::span<const ValueId> wanted) const {
  std::vector<NodeId> order;
  std::unordered_set<uint32_t> opened;
  std::vector<std::pair<NodeId, bool>> stack;  // With whether its inputs are scheduled.
  const auto need = [&](std::span<const ValueId> values) {
    for (auto value = values.rbegin(); value != values.rend(); ++value) {
      if (!is_ready(*value)) stack.emplace_back(graph[*value].producer, false);
    }
  };
  for (need(wanted); !stack.empty();) {
    const auto [id, expanded] = stack.back();
    stack.pop_back();
    if (expanded) {
      order.push_back(id);
    } else if (opened.insert(id.index).second) {
      stack.emplace_back(id, true);
      need(data_needed(graph, id));
    }
  }
  return order;
}

std::vector<Data> Runner::run(std::span<const Feed> feeds, std::span<const ValueId> wanted) {
  for (const Feed& feed : feeds) {
    show(feed.value, feed.data);
    values_[feed.value.index] = feed.data;
  }
  const std::vector<NodeId> order = schedule(wanted);
  std::unordered_map<uint32_t, size_t> readers;  // Of the values that this call computes.
  for (const NodeId id : order) {
    for (const ValueId input : data_needed(graph, id)) readers[input.index] += is_ready(input) ? 0 : 1;
  }
  for (const ValueId value : wanted) readers[value.index] += is_ready(value) ? 0 : 1;
  const auto release = [&](ValueId value) {
    if (size_t& left = readers[value.index]; left > 0 && --left == 0) values_.erase(value.index);
  };

  for (const NodeId id : order) {
    std::vector<Data> results = run_node(id);
    const ValueIds& outputs = graph[id].outputs;
    for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i) {
      show(outputs[i], results[i]);
      if (readers[outputs[i].index] > 0) values_[outputs[i].index] = std::move(results[i]);
    }
    for (const ValueId input : data_needed(graph, id)) release(input);
  }
  std::vector<Data> results;
  for (const ValueId value : wanted) results.push_back(data(value));
  for (const ValueId value : wanted) release(value);
  for (const Feed& feed : feeds) values_.erase(feed.value.index);
  return results;
}

std::vector<Data> Runner::run_body(ScopeId body, std::span<const Data> inputs) {
  if (inputs.size() != graph[body].inputs.size()) throw InvalidNode("its inputs do not fit its body");
  if (on_body) on_body(body, inputs);
  std::vector<Feed> feeds;
  feeds.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) feeds.push_back({graph[body].inputs[i], inputs[i]});
  return run(feeds, graph[body].outputs);
}

void Runner::count_steps(NodeId loop, int64_t steps) {
  if (steps > limits.loop_steps - steps_) past_limit("loop_steps", limits.loop_steps, describe(graph, loop));
  steps_ += steps;
}

std::vector<Data> Runner::run_node(NodeId id) {
  const Node& node = graph[id];
  if (!node.is_op()) throw Unsupported(fmt::format("{} is not fed", describe(graph, id)));
  try {
    if (!can_execute(inference, id))
      throw Unsupported(fmt::format("the evaluator has no meaning for {}", printable(node.op.qualified_name())));
    const Schema* schema = find_schema(node.op, graph[node.scope].opset);
    if (schema != nullptr && can_evaluate(node.op)) return run_primitive(node, *schema);
    std::vector<Data> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(data(input));
    const Inference::Nested nested(inference, id);
    return is_expandable(inference, node.op) ? run_expansion(id, inputs) : run_control_flow(*this, id, inputs);
  } catch (const Unsupported& error) {
    throw Unsupported(fmt::format("{}: {}", describe(graph, id), error.what()));
  } catch (const InvalidNode& error) {
    throw InvalidNode(fmt::format("{}: {}", describe(graph, id), error.what()));
  }
}

std::vector<Data> Runner::run_primitive(const Node& node, const Schema& schema) {
  const PrimitiveCall call(schema, node);
  if (!call.is_known()) throw Unsupported("an attribute of it is not known");
  std::vector<Data> inputs;
  inputs.reserve(call.input_count());
  for (size_t i = 0; i < call.input_count(); ++i)
    inputs.push_back(call.literal(i) != nullptr ? Data{*call.literal(i)} : data(call.value(i)));
  return evaluate_primitive(call.invocation(limits), inputs);
}

std::vector<ValueId> Runner::expand_on(NodeId id, std::span<const Data> inputs) {
  // A meaning may look at its inputs' shapes and contents, which are all known by now.
  ValueIds arguments = graph[id].inputs;
  const ScopeId scratch = add_scratch_scope(graph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].tensor) continue;
    arguments[i] = graph.add_constant(scratch, inputs[i].tensor);
    copy_quantization(graph, graph[id].inputs[i], arguments[i]);
  }
  Expansion expansion = expand(inference, id, arguments);
  if (!expansion.failure.empty()) throw Unsupported(expansion.failure);
  for (size_t i = 0; i < expansion.results.size(); ++i) {
    const ValueId result = graph[id].outputs[i];
    const bool read = result && graph[result].use_count() > 0;
    if (!expansion.results[i] && read) throw Unsupported(fmt::format("its meaning leaves out result {}", i));
  }
  return std::move(expansion.results);
}

std::vector<Data> Runner::run_expansion(NodeId id, std::span<const Data> inputs) {
  const Draft draft(graph);
  const std::vector<ValueId> results = expand_on(id, inputs);
  const auto is_half = [](const Data& data) {
    return data.tensor && (data.tensor.dtype() == DType::f16 || data.tensor.dtype() == DType::bf16);
  };
  // A standard op rounds once, as a kernel does. The specification of Attention gives each of its steps a type.
  const Op op = graph[id].op;
  const bool rounds_once =
      op.framework() == Framework::onnx && newest_schema(op) != nullptr && op.name() != "Attention";
  if (!rounds_once || std::ranges::none_of(inputs, is_half)) return run({}, results);

  std::vector<Data> wide(inputs.begin(), inputs.end());
  for (Data& input : wide) {
    if (is_half(input)) input.tensor = cast(input.tensor, DType::f32);
  }
  std::vector<Data> outputs = run({}, expand_on(id, wide));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].tensor) outputs[i].tensor = cast(outputs[i].tensor, inference.of(results[i]).type.dtype);
  }
  return outputs;
}

std::vector<Data> execute(Inference& inference, std::span<const Feed> feeds, std::span<const ValueId> wanted) {
  return Runner(inference).run(feeds, wanted);
}

bool can_execute(Inference& inference, NodeId id) {
  const Graph& graph = inference.environment().graph;
  const Node& node = graph[id];
  const bool shipped = find_schema(node.op, graph[node.scope].opset) != nullptr;
  return (shipped && (can_evaluate(node.op) || has_bodies(node))) || is_expandable(inference, node.op);
}

}  // namespace rewrite
