#include "engine/verify/samples.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/facts/runner.h"
#include "engine/graph/queries.h"
#include "engine/verify/model_inputs.h"

namespace rewrite {
namespace {

bool calls(const Node& node, Op function) {
  if (!node.is_op()) return false;
  return node.op == function || (function.conventions().names_functions_in_attributes &&
                                 std::ranges::any_of(node.attributes, [&](const Attribute& attribute) {
                                   const auto* name = std::get_if<std::string>(&attribute.value);
                                   return name != nullptr && *name == function.name();
                                 }));
}

}  // namespace

ScopeId enclosing_function(const Graph& graph, ScopeId scope) {
  while (scope && graph[scope].kind == ScopeKind::body) scope = graph[scope].parent;
  return scope && graph[scope].kind == ScopeKind::function ? scope : ScopeId{};
}

Samples::Samples(Inference& inference, std::span<const NamedData> inputs)
    : inference_(inference), graph_(inference.environment().graph), inputs_(inputs), store_(graph_) {
  reset();
}

bool Samples::reset() {
  store_.clear();
  calls_.clear();
  entered_ = {Graph::kMain.index};
  for (Feed& feed : feeds_by_name(graph_, inputs_)) give(feed.value, std::move(feed.data));
  return std::exchange(has_stand_ins_, false);
}

std::vector<Sample> Samples::of(std::span<const ValueId> values) {
  const std::vector<NodeId> order = schedule(values);
  for (const ValueId value : values) store_.hold(value);
  for (const NodeId id : order) {
    for (const ValueId input : data_needed(graph_, id)) store_.hold(input);
  }
  for (const NodeId id : order) {
    run(id);
    for (const ValueId input : data_needed(graph_, id)) store_.release(input);
  }
  std::vector<Sample> samples;
  samples.reserve(values.size());
  for (const ValueId value : values) {
    const Sample* sample = store_.find(value);
    samples.push_back(sample != nullptr && !graph_[value].constant ? *sample : Sample{{graph_[value].constant}});
    store_.release(value);
  }
  return samples;
}

const RunFailure* Samples::failure_of(NodeId node) const {
  for (const ValueId result : graph_[node].outputs) {
    const Sample* sample = store_.find(result);
    if (sample != nullptr && sample->failure != nullptr && sample->failure->node == node) return sample->failure.get();
  }
  return nullptr;
}

std::vector<NodeId> Samples::schedule(std::span<const ValueId> values) {
  std::vector<NodeId> order;
  std::unordered_set<uint32_t> opened;
  std::vector<std::pair<NodeId, bool>> stack;  // With whether its inputs are scheduled.
  const auto need = [&](std::span<const ValueId> needed) {
    for (auto value = needed.rbegin(); value != needed.rend(); ++value) {
      if (!has(*value)) stack.emplace_back(graph_[*value].producer, false);
    }
  };
  for (need(values); !stack.empty();) {
    const auto [id, expanded] = stack.back();
    stack.pop_back();
    if (expanded) {
      order.push_back(id);
    } else if (opened.insert(id.index).second) {
      stack.emplace_back(id, true);
      if (graph_[id].is_op() && can_execute(inference_, id)) need(data_needed(graph_, id));
    }
  }
  return order;
}

std::vector<Feed> Samples::feeds_of(NodeId node, std::shared_ptr<const RunFailure>& inherited) {
  std::vector<Feed> feeds;
  for (const ValueId input : data_needed(graph_, node)) {
    if (graph_[input].constant) continue;
    const Sample* found = store_.find(input);
    if (found == nullptr) throw Unsupported(fmt::format("{} is part of a cycle", describe(graph_, node)));
    const Sample& sample = *found;
    if (sample.failure != nullptr && !sample.data.present()) throw Unsupported(sample.failure->reason);
    if (inherited == nullptr) inherited = sample.failure;
    feeds.push_back({input, sample.data});
  }
  return feeds;
}

void Samples::run(NodeId id) {
  const Node& node = graph_[id];
  if (!node.is_op()) {
    enter(node.scope);
    if (!has(node.outputs[0])) give_up({id, fmt::format("no data reaches {}", describe(graph_, id))});
    return;
  }
  if (!can_execute(inference_, id)) {
    return give_up({id, fmt::format("the evaluator has no meaning for {}", printable(node.op.qualified_name()))});
  }
  ValueIds results;
  for (const ValueId result : node.outputs) {
    if (result) results.push_back(result);
  }
  if (inference_.function(node.op) || has_bodies(node)) calls_.push_back(id);
  std::shared_ptr<const RunFailure> inherited;
  try {
    std::vector<Data> data = execute(inference_, feeds_of(id, inherited), results);
    for (size_t i = 0; i < results.size(); ++i) store_.cache(results[i], {std::move(data[i]), inherited});
  } catch (const InvalidNode& error) {
    // A stand-in may be what does not fit. A new node reads the same as the old ones did, and has no such excuse.
    const bool excused = inherited != nullptr && node.state == NodeState::attached;
    give_up({id, excused ? inherited->reason : error.what(), !excused});
  } catch (const Error& error) {
    give_up({id, error.what()});
  }
}

void Samples::give_up(RunFailure failure) {
  const auto shared = std::make_shared<const RunFailure>(std::move(failure));
  has_stand_ins_ = true;
  for (const ValueId result : graph_[shared->node].outputs) {
    if (result) store_.keep(result, {stand_in(inference_, result, inputs_), shared});
  }
}

void Samples::enter(ScopeId id) {
  if (!entered_.insert(id.index).second) return;
  const Scope& scope = graph_[id];
  const std::vector<Data> arguments = scope.kind == ScopeKind::function ? call_arguments(id) : body_arguments(id);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Data& data = arguments[i];
    const bool fits =
        data.tensor ? !provably_differ(inference_.of(scope.inputs[i]).type, Type::of(data.tensor)) : data.present();
    if (fits) give(scope.inputs[i], data);
  }
}

std::vector<Data> Samples::body_arguments(ScopeId body) {
  const NodeId owner = graph_[body].owner;
  if (!owner) return {};
  of(data_needed(graph_, owner));
  std::vector<Data> last;
  Runner runner(inference_);
  runner.on_body = [&](ScopeId entered, std::span<const Data> arguments) {
    if (entered == body) last.assign(arguments.begin(), arguments.end());
  };
  try {
    std::shared_ptr<const RunFailure> inherited;
    runner.run(feeds_of(owner, inherited), graph_[owner].outputs);
  } catch (const Error&) {
    return last;  // The body got that far, which serves as well.
  }
  return last;
}

/// TensorFlow's If and Case have an input of their own ahead of those that they pass on.
std::vector<Data> Samples::call_arguments(ScopeId function) {
  const size_t count = graph_[function].inputs.size();
  for (const NodeId id : ops_in_order(graph_)) {
    const Node& node = graph_[id];
    if (!calls(node, graph_[function].function) || node.inputs.size() < count) continue;
    std::vector<Data> arguments;
    arguments.reserve(count);
    for (const ValueId input : std::span(node.inputs).last(count)) arguments.push_back(input ? of(input).data : Data{});
    return arguments;
  }
  return {};
}

void Samples::replace(std::span<const Replacement> replacements) {
  const auto known = [&](ValueId value) { return has(value) ? of(value).data.tensor : Tensor(); };
  std::vector<NodeId> stale;
  for (const auto& [old, fresh] : replacements) {
    // One call or iteration does not speak for the others.
    const ScopeId scope = graph_.scope_of(old);
    if (graph_[scope].owner) stale.push_back(graph_[scope].owner);
    if (enclosing_function(graph_, scope)) std::ranges::copy(std::exchange(calls_, {}), std::back_inserter(stale));
    if (known(old) && known(fresh) && known(old).identical(known(fresh))) continue;
    for (const Use use : graph_[old].uses) stale.push_back(use.node);
  }
  forget_from(std::move(stale));
}

void Samples::forget_from(std::vector<NodeId> nodes) {
  while (!nodes.empty()) {
    const Node& node = graph_[nodes.back()];
    nodes.pop_back();
    if (const NodeId owner = graph_[node.scope].owner) nodes.push_back(owner);
    for (const ValueId result : node.outputs) {
      if (!store_.erase(result)) continue;
      for (const Use use : graph_[result].uses) nodes.push_back(use.node);
    }
  }
}

void Samples::drop(NodeId node) {
  for (const ValueId result : graph_[node].outputs) store_.erase(result);
  if (graph_[node].state == NodeState::detached) std::erase(calls_, node);
}

}  // namespace rewrite
