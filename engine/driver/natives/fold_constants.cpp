// Replaces a node by constants: by running it if all that it reads is constant, or by what inference knows of it.
#include <algorithm>

#include "engine/driver/natives/natives.h"
#include "engine/facts/effects.h"
#include "engine/facts/runner.h"
#include "engine/graph/queries.h"
#include "engine/tensor/transform.h"

namespace rewrite {
namespace {

/// In reals, since the sizes that a ConstantOfShape asks for may overflow.
double stored_bytes(const Type& type) {
  double bytes = (type.dtype == DType::string ? 64 : bit_width(type.dtype)) / 8.0;
  for (const int64_t size : type.sizes().value_or(Sizes{0})) bytes *= static_cast<double>(size);
  return bytes;
}

/// The most that the node's results may take: what its own constants free, and the allowance.
double budget(const NativeSite& site, std::span<const ValueId> inputs) {
  auto bytes = static_cast<double>(site.inference.environment().limits.fold_growth);
  for (const ValueId input : inputs) {
    const Value& value = site.graph[input];
    const bool freed =
        value.output_count == 0 && std::ranges::all_of(value.uses, [&](Use use) { return use.node == site.node; });
    if (freed && value.constant)
      bytes += stored_bytes(Type::of(value.constant)) / static_cast<double>(value.uses.size());
  }
  return bytes;
}

/// Folding is optional, so it gives up much sooner than a run would: on a long loop, and on work out of all proportion
/// to the node's data, such as a vast window over a few numbers.
Limits folding_limits(const NativeSite& site, std::span<const ValueId> inputs, double result_bytes) {
  constexpr int64_t kShareOfLoopSteps = 100;
  constexpr double kWorkPerByte = 1024;
  double bytes = std::max(result_bytes, 1024.0);
  for (const ValueId input : inputs) {
    if (const Tensor& constant = site.graph[input].constant) bytes += stored_bytes(Type::of(constant));
  }
  Limits limits = site.inference.environment().limits;
  limits.loop_steps /= kShareOfLoopSteps;
  bytes *= kWorkPerByte;
  if (bytes < static_cast<double>(limits.tensor_bytes)) limits.tensor_bytes = static_cast<int64_t>(bytes);
  return limits;
}

std::vector<Tensor> run_node(const NativeSite& site, std::span<const ValueId> results) {
  const auto inputs = dependencies(site.graph, site.node);
  const Node& node = site.graph[site.node];
  const auto is_ready = [&](ValueId input) {
    return site.graph[input].constant || (node.controls.contains(input) && !node.inputs.contains(input));
  };
  if (!std::ranges::all_of(inputs, is_ready) || !can_execute(site.inference, site.node)) return {};

  const double most = budget(site, inputs);
  double expected = 0;
  for (const ValueId result : results) expected += stored_bytes(site.reader.fact(result).type);
  std::vector<Tensor> tensors;
  double bytes = expected;
  if (expected <= most && effects_of(site.inference, site.node) == Effects::pure) {
    try {
      Runner runner(site.inference);
      runner.limits = folding_limits(site, inputs, most);
      for (const Data& data : runner.run({}, results)) tensors.push_back(data.tensor);
    } catch (const Error&) {
      return {};  // What cannot be computed here is left for the runtime.
    }
    if (!std::ranges::all_of(tensors, [](const Tensor& tensor) { return static_cast<bool>(tensor); })) return {};
    bytes = 0;
    for (const Tensor& tensor : tensors) bytes += stored_bytes(Type::of(tensor));
  }
  if (bytes <= most) return tensors;
  for (const ValueId input : inputs) site.reader.note(input, Read::Aspect::uses);
  return {};
}

/// A known float that is still no constant was left unfolded on purpose, and so must be what is computed from it.
bool reads_kept_weight(const NativeSite& site) {
  return std::ranges::any_of(site.graph[site.node].inputs, [&](ValueId input) {
    if (!input || site.graph[input].constant || site.graph.producer(input).pinned) return false;
    const Tensor& known = site.reader.fact(input).constant;
    return known && is_float(known.dtype());
  });
}

/// The usual case, told quickly: the node cannot run, and its one result is not known.
bool waits_for_data(const NativeSite& site) {
  const Node& node = site.graph[site.node];
  if (node.outputs.size() != 1 || !node.outputs[0] || has_bodies(node)) return false;
  const auto is_data = [&](ValueId input) { return input && !site.graph[input].constant; };
  return std::ranges::any_of(node.inputs, is_data) && !site.reader.fact(node.outputs[0]).constant;
}

class FoldConstants final : public Native {
  bool wants(Op op) const override {
    // Folding these would turn quantised weights back into floats.
    if (op.name() == "DequantizeLinear" || op.name() == "DEQUANTIZE") return false;
    const std::string_view name = op.framework() == Framework::tf ? op.name() : "";
    return name != "Dequantize" && !(keeps_fake_quant_ && name.starts_with("FakeQuantWithMinMax"));
  }

  /// Conversion turns fake quantisation into the real thing.
  void expect_conversion() override { keeps_fake_quant_ = true; }

  bool attempt(const NativeSite& site) override {
    if (waits_for_data(site)) return false;
    const bool used = is_used(site.graph, site.node);
    ValueIds results;
    for (const ValueId result : site.graph[site.node].outputs) {
      if (result && (!used || site.graph[result].use_count() > 0)) results.push_back(result);
    }
    if (results.size() > 1) site.reader.note(results[0], Read::Aspect::uses);
    for (const ValueId captured : captures(site.graph, site.node)) site.reader.note(captured, Read::Aspect::uses);

    std::vector<Tensor> tensors;
    for (const ValueId result : results) {
      if (const Tensor& known = site.reader.fact(result).constant) tensors.push_back(known);
    }
    const auto is_small = [](const Tensor& tensor) { return tensor.count() <= Fact::kMostContents; };
    const bool inferred = tensors.size() == results.size() && std::ranges::all_of(tensors, is_small);
    if (!inferred || effects_of(site.inference, site.node) != Effects::pure) tensors = run_node(site, results);
    if (tensors.empty() || (is_float(tensors[0].dtype()) && reads_kept_weight(site))) return false;

    Draft draft(site.graph);
    Rewrite rewrite{site.node, {site.node}};
    for (size_t i = 0; i < results.size(); ++i) {
      rewrite.replacements.push_back({results[i], site.graph.add_constant(site.graph[site.node].scope, tensors[i])});
    }
    return site.propose(draft, rewrite);
  }

  bool keeps_fake_quant_ = false;
};

}  // namespace

std::unique_ptr<Native> make_fold_constants() { return std::make_unique<FoldConstants>(); }

}  // namespace rewrite
