// Runs the ONNX ops that have bodies.
#include <fmt/core.h>

#include <algorithm>

#include "engine/expr/arithmetic.h"
#include "engine/facts/runner.h"
#include "engine/facts/scan_layout.h"
#include "engine/graph/queries.h"
#include "engine/tensor/transform.h"

namespace rewrite {
namespace {

int64_t single_integer(const Data& data, std::string_view what) {
  const Tensor& tensor = data.tensor;
  if (!tensor || tensor.count() != 1 || is_float(tensor.dtype()) || !is_numeric(tensor.dtype())) {
    throw InvalidNode(fmt::format("its {} is not one element", what));
  }
  return tensor.integer(0);
}

const Tensor& tensor_of(const Data& data) {
  if (!data.tensor) throw InvalidNode("a value that it scans or gathers is not a tensor");
  return data.tensor;
}

/// One value of each iteration, joined along a new axis.
class Gathered {
 public:
  void add(const Data& data, const Limits& limits) {
    const Tensor& row = tensor_of(data);
    if (!rows_.empty() && Type::of(row) != Type::of(rows_[0])) throw InvalidNode("a scan output changes its shape");
    check_tensor_size(row.dtype(), {row.count(), std::ssize(rows_) + 1}, limits);
    rows_.push_back(row);
  }

  /// With no iteration, only inference can tell the type of `output`.
  template <typename AxisFor>
  Data join(Inference& inference, ValueId output, AxisFor axis_for_rank, bool reversed) {
    const Type type = rows_.empty() ? inference.of(output).type : Type::of(rows_[0]);
    std::optional<Sizes> sizes = type.sizes();
    if (!sizes || type.dtype == DType::unknown) throw Unsupported("a scan output of no iterations has no known shape");
    const size_t axis = axis_for_rank(sizes->size() + 1);
    sizes->insert(sizes->begin() + static_cast<std::ptrdiff_t>(axis), rows_.empty() ? 0 : 1);
    if (rows_.empty()) return {Tensor::allocate(type.dtype, *sizes)};
    for (Tensor& row : rows_) row = row.reshaped(*sizes);
    if (reversed) std::ranges::reverse(rows_);
    return {concatenate(rows_, axis)};
  }

 private:
  std::vector<Tensor> rows_;
};

std::vector<Data> run_loop(Runner& runner, NodeId id, std::span<const Data> inputs) {
  const ScopeId body = body_named(runner.graph[id], "body");
  const Scope& scope = runner.graph[body];
  const Limits& limits = runner.limits;
  std::vector<Data> state(inputs.begin(), inputs.end());
  state.resize(std::max<size_t>(state.size(), 2));
  const size_t carried = state.size() - 2;
  if (scope.inputs.size() != state.size() || scope.outputs.size() < carried + 1)
    throw InvalidNode("its inputs do not fit its body");
  const auto single = [&](size_t input, DType dtype, int64_t number) {
    const bool vector = is_declared_vector(runner.graph[scope.inputs[input]]);
    return Data{Tensor::from_integers(dtype, vector ? Sizes{1} : Sizes{}, {&number, 1})};
  };

  const int64_t trips = state[0].present() ? single_integer(state[0], "trip count") : INT64_MAX;
  const bool conditional = state[1].present();
  bool going = !conditional || single_integer(state[1], "condition") != 0;
  std::vector<Gathered> gathered(scope.outputs.size() - carried - 1);
  for (int64_t trip = 0; trip < trips && going; ++trip) {
    runner.count_steps(id, 1);
    state[0] = single(0, DType::i64, trip);
    state[1] = single(1, DType::boolean, 1);
    std::vector<Data> outputs = runner.run_body(body, state);
    going = single_integer(outputs[0], "condition") != 0;
    // The specification goes on here, and ONNX Runtime stops.
    if (!going && !conditional && trip + 1 < trips) throw Unsupported("it has no condition, yet its body asks to stop");
    for (size_t i = 0; i < carried; ++i) state[i + 2] = std::move(outputs[i + 1]);
    for (size_t i = 0; i < gathered.size(); ++i) gathered[i].add(outputs[carried + 1 + i], limits);
  }
  state.erase(state.begin(), state.begin() + 2);
  for (size_t i = 0; i < gathered.size(); ++i) {
    state.push_back(gathered[i].join(
        runner.inference, scope.outputs[carried + 1 + i], [](size_t) { return size_t{0}; }, false));
  }
  return state;
}

std::vector<Data> run_scan(Runner& runner, NodeId id, std::span<const Data> inputs) {
  const Node& node = runner.graph[id];
  const Schema& schema = *find_schema(node.op, runner.graph[node.scope].opset);
  if (schema.since < 9) throw Unsupported("the evaluator lacks the Scan of opset 8");
  const ScopeId body = body_named(node, "body");
  const Scope& scope = runner.graph[body];
  const Invocation call{schema, node.attributes, node.outputs.size(), runner.limits};
  const ScanLayout layout(call, node, scope);
  const auto axis_of = [&](size_t i) { return layout.input_axis(i, tensor_of(inputs[i]).rank()); };
  const size_t first_axis = axis_of(layout.states);
  const int64_t length = inputs[layout.states].tensor.sizes()[first_axis];
  runner.count_steps(id, length);

  std::vector<Data> state(inputs.begin(), inputs.end());
  std::vector<Gathered> gathered(scope.outputs.size());
  for (int64_t step = 0; step < length; ++step) {
    for (size_t i = layout.states; i < inputs.size(); ++i) {
      const size_t axis = axis_of(i);
      Sizes sizes = inputs[i].tensor.sizes();
      if (sizes[axis] != length) throw InvalidNode("its scan inputs differ in length");
      sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(axis));
      const int64_t at = layout.input_reversed(i) ? length - 1 - step : step;
      state[i] = {slice_axis(inputs[i].tensor, axis, at, at + 1).reshaped(std::move(sizes))};
    }
    const std::vector<Data> outputs = runner.run_body(body, state);
    std::copy_n(outputs.begin(), layout.states, state.begin());
    for (size_t i = layout.states; i < outputs.size(); ++i) gathered[i].add(outputs[i], call.limits);
  }
  state.resize(layout.states);
  for (size_t i = layout.states; i < gathered.size(); ++i) {
    const auto axis_for_rank = [&](size_t rank) { return layout.output_axis(i, rank); };
    state.push_back(gathered[i].join(runner.inference, scope.outputs[i], axis_for_rank, layout.output_reversed(i)));
  }
  return state;
}

std::vector<Data> run_sequence_map(Runner& runner, NodeId id, std::span<const Data> inputs) {
  const ScopeId body = body_named(runner.graph[id], "body");
  if (inputs.empty() || inputs[0].sequence == nullptr) throw InvalidNode("its first input is not a sequence");
  const size_t length = inputs[0].sequence->size();
  runner.count_steps(id, static_cast<int64_t>(length));
  std::vector<std::vector<Tensor>> sequences(runner.graph[body].outputs.size());
  for (size_t step = 0; step < length; ++step) {
    std::vector<Data> arguments;
    for (const Data& input : inputs) {
      if (input.sequence != nullptr && input.sequence->size() != length)
        throw InvalidNode("its sequences differ in length");
      arguments.push_back(input.sequence != nullptr ? Data{(*input.sequence)[step]} : input);
    }
    const std::vector<Data> outputs = runner.run_body(body, arguments);
    for (size_t i = 0; i < outputs.size(); ++i) sequences[i].push_back(tensor_of(outputs[i]));
  }
  std::vector<Data> results;
  results.reserve(sequences.size());
  for (auto& sequence : sequences)
    results.push_back({{}, std::make_shared<const std::vector<Tensor>>(std::move(sequence))});
  return results;
}

}  // namespace

std::vector<Data> run_control_flow(Runner& runner, NodeId id, std::span<const Data> inputs) {
  const Node& node = runner.graph[id];
  const std::string_view op = node.op.name();
  if (op == "If") {
    const bool taken = single_integer(inputs.empty() ? Data{} : inputs[0], "condition") != 0;
    return runner.run_body(body_named(node, taken ? "then_branch" : "else_branch"), {});
  }
  if (op == "Loop") return run_loop(runner, id, inputs);
  if (op == "Scan") return run_scan(runner, id, inputs);
  if (op == "SequenceMap") return run_sequence_map(runner, id, inputs);
  throw Unsupported("the evaluator cannot run its bodies");
}

}  // namespace rewrite
