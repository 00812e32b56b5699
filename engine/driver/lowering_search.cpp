#include "engine/driver/lowering_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/base/sort_unique.h"
#include "engine/base/text.h"
#include "engine/commit/cost.h"
#include "engine/commit/equivalence.h"
#include "engine/driver/replacement.h"
#include "engine/facts/effects.h"
#include "engine/facts/runner.h"
#include "engine/graph/draft.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

constexpr size_t kLongestChain = 40;
constexpr size_t kMostSearchSteps = 200'000;
/// Every step costs something, so that no two rules can pass a node back and forth.
constexpr double kStepCost = 1;
/// A bridge may never cancel, so a chain with fewer wins.
constexpr double kBridgeCost = 1e12;
/// An exact chain wins, however long.
constexpr double kInexactCost = 1e15;

}  // namespace

std::vector<NodeId> detached_nodes_needed(const Graph& graph, const Rewrite& rewrite, NodeId first) {
  std::set<NodeId> needed;
  std::vector<ValueId> pending(rewrite.replacements.size());
  std::ranges::transform(rewrite.replacements, pending.begin(), &Replacement::fresh);
  while (!pending.empty()) {
    const NodeId id = graph[pending.back()].producer;
    pending.pop_back();
    if (id < first || graph[id].state != NodeState::detached || !needed.insert(id).second) continue;
    for_each_dependency(graph, id, [&](ValueId input) { pending.push_back(input); });
  }
  return {needed.begin(), needed.end()};
}

bool is_foldable(Inference& inference, NodeId node) {
  constexpr size_t kMostFoldedNodes = 256;
  const Graph& graph = inference.environment().graph;
  std::set<NodeId> seen{node};
  for (std::vector<NodeId> pending{node}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (graph[id].kind == NodeKind::constant) continue;
    // Folding would turn quantised weights back into floats.
    if (!graph[id].is_op() || graph[id].op.name() == "DequantizeLinear" || seen.size() > kMostFoldedNodes) return false;
    if (effects_of(inference, id) != Effects::pure) return false;
    const auto is_known_size = [&](ValueId result) {
      return !result || (inference.of(result).constant && inference.of(result).contents);
    };
    if (std::ranges::all_of(graph[id].outputs, is_known_size)) continue;
    if (!can_execute(inference, id)) return false;
    for (const ValueId input : dependencies(graph, id)) {
      if (seen.insert(graph[input].producer).second) pending.push_back(graph[input].producer);
    }
  }
  return true;
}

LoweringSearch::LoweringSearch(Inference& inference, const RuleSet& rules, std::span<const uint32_t> lowerings,
                               Legality& legality)
    : inference_(inference), graph_(inference.environment().graph), rules_(rules), legality_(legality) {
  for (const uint32_t rule : lowerings) {
    for (const Variant& variant : rules.rules[rule].variants) {
      if (variant.action != Variant::Action::replace) continue;
      const Plan& plan = plans_.emplace_back(variant.match);
      index_.add(static_cast<uint32_t>(entries_.size()), plan.entrances(graph_.framework()));
      entries_.push_back({rule, &variant, &plan});
    }
  }
}

std::vector<LoweringSearch::Option> LoweringSearch::options_at(NodeId node) {
  steps_left_ = kMostSearchSteps;
  ancestors_.clear();
  // To lower a bridge to more of them would never end.
  return search(node, legality_.is_bridge(node) ? 2 * kBridgeCost : kImpossible);
}

/// An option that would cost `bound` or more is given up, as if it were impossible.
std::vector<LoweringSearch::Option> LoweringSearch::search(NodeId node, double bound) {
  // A copy, since trying an option searches again.
  const SmallVector<uint32_t, 12> candidates = index_.candidates(graph_, graph_[node]);
  std::vector<Option> options;
  ancestors_.push_back(node);
  for (const uint32_t entry : candidates) {
    if (steps_left_ == 0) break;
    --steps_left_;
    Option option = entries_[entry];
    try_option(node, bound, option);
    // The caller may need the second best, since a transaction can still refuse the first.
    if (ancestors_.size() > 1) bound = std::min(bound, option.cost);
    if (option.cost < kImpossible || !option.failure.empty()) options.push_back(std::move(option));
  }
  ancestors_.pop_back();
  std::ranges::stable_sort(options, {}, &Option::cost);
  return options;
}

void LoweringSearch::try_option(NodeId node, double bound, Option& option) {
  Interpreter interpreter(inference_.environment(), graph_[node].scope);
  Matcher matcher(interpreter);
  // As when the rule is applied, the first match that can be built is the one.
  const bool built = matcher.search(*option.plan, node, [&] {
    const Draft draft(graph_);
    Rewrite rewrite{.root = node};
    if (const auto cause = build_replacement(interpreter, *option.variant, matcher.frame, rewrite)) {
      option.failure = printable(cause->text);
      return false;
    }
    const std::vector<NodeId> added = detached_nodes_needed(graph_, rewrite, draft.first_node());
    option.failure.clear();
    follow(added, bound, option);
    return true;
  });
  if (!built && option.failure.empty() && matcher.cause != nullptr) option.failure = printable(matcher.cause->text);
}

void LoweringSearch::follow(std::span<const NodeId> added, double bound, Option& option) {
  double cost = kStepCost + (rules_.rules[option.rule].inexact ? kInexactCost : 0);
  option.chain = {option.rule};
  for (const NodeId id : added) {
    if (cost >= bound) return;
    if (!graph_[id].is_op() || is_foldable(inference_, id)) continue;
    const std::string objection = legality_.objection(id);
    if (objection.empty()) {
      cost += cost_of(inference_, graph_[id]).total();
      continue;
    }
    if (legality_.is_bridge(id)) {
      cost += kBridgeCost;
      continue;
    }
    const bool may_go_on = ancestors_.size() < kLongestChain && !repeats_ancestor(id);
    const std::vector<Option> next = may_go_on ? search(id, bound - cost) : std::vector<Option>();
    if (next.empty() || next[0].cost == kImpossible) {
      option.failure = fmt::format("it builds {}, but {}", printable(graph_[id].op.short_name()), objection);
      return;
    }
    cost += next[0].cost;
    option.chain.insert(option.chain.end(), next[0].chain.begin(), next[0].chain.end());
    sort_unique(option.chain);
  }
  if (cost < bound) option.cost = cost;
}

/// Whether a chain has come back to a node like one that it started from.
bool LoweringSearch::repeats_ancestor(NodeId node) {
  const auto alike = [&](ValueId a, ValueId b) {
    if (!a || !b) return !a && !b;
    if (graph_[a].constant && graph_[b].constant) return a == b || graph_[a].constant == graph_[b].constant;
    // Sizes that nothing is known of are new symbols each time, and print alike.
    return !graph_[a].constant == !graph_[b].constant &&
           to_string(inference_.of(a).type) == to_string(inference_.of(b).type);
  };
  return std::ranges::any_of(ancestors_, [&](NodeId earlier) {
    return same_operation(inference_.environment(), graph_[node], graph_[earlier]) &&
           std::ranges::equal(graph_[node].inputs, graph_[earlier].inputs, alike);
  });
}

}  // namespace rewrite
