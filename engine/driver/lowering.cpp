#include "engine/driver/lowering.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/driver/native_names.h"
#include "engine/driver/replacement.h"
#include "engine/graph/queries.h"

namespace rewrite {

Lowering::Lowering(Inference& inference, const RuleSet& rules, std::span<const uint32_t> running, Legality& legality,
                   Applier& applier)
    : inference_(inference),
      graph_(inference.environment().graph),
      rules_(rules),
      running_(running.begin(), running.end()),
      legality_(legality),
      applier_(applier),
      search_(inference, rules, running, legality) {
  for (const uint32_t rule : running) {
    if (!rules.rules[rule].native) continue;
    if (auto native = make_native(native_of(rules.rules[rule].name.text())))
      natives_.emplace_back(rule, std::move(native));
  }
}

bool Lowering::run() {
  bool changed = false;
  // A rule of several nodes may free one that had no lowering of its own.
  for (bool progress = true; std::exchange(progress, false);) {
    pending_ = ops_in_order(graph_);
    // Functions first, so that a call is inlined only if its function cannot be lowered where it stands.
    std::stable_partition(pending_.begin(), pending_.end(),
                          [&](NodeId id) { return !ancestor_in(graph_, id, Graph::kMain); });
    std::ranges::reverse(pending_);
    while (!pending_.empty()) {
      const NodeId node = pending_.back();
      pending_.pop_back();
      if (graph_[node].state == NodeState::attached && graph_[node].is_op() && lower(node)) progress = changed = true;
    }
  }
  for (const auto& [rule, native] : natives_) {
    if (changed) native->finish(inference_);
  }
  return changed;
}

bool Lowering::lower(NodeId node) {
  if (legality_.objection(node).empty()) {
    const auto is_constant = [&](ValueId input) { return !input || graph_[input].constant; };
    return touched_.erase(node) > 0 && std::ranges::all_of(graph_[node].inputs, is_constant) &&
           !inference_.function(graph_[node].op) && !has_bodies(graph_[node]) && try_natives(node);
  }
  if (try_natives(node)) return true;
  // A lowering may need an operand as a constant, and so may the target.
  fold_inputs(node);
  if (graph_[node].state != NodeState::attached || legality_.objection(node).empty() || try_natives(node)) return true;
  for (const LoweringSearch::Option& option : search_.options_at(node)) {
    if (option.cost == LoweringSearch::kImpossible) break;
    applier_.visit(node);
    if (!applier_.attempt(option.rule, *option.variant, *option.plan)) continue;
    note_changes();
    return true;
  }
  return false;
}

bool Lowering::try_natives(NodeId node) {
  applier_.visit(node);
  const bool fired = !graph_[node].pinned && std::ranges::any_of(natives_, [&](const auto& entry) {
    return entry.second->wants(graph_[node].op) && applier_.attempt(entry.first, *entry.second);
  });
  if (fired) note_changes();
  return fired;
}

void Lowering::fold_inputs(NodeId node) {
  for (size_t slot = 0; slot < graph_[node].inputs.size(); ++slot) {
    const ValueId input = graph_[node].inputs[slot];
    if (!input || !graph_.producer(input).is_op()) continue;
    const NodeId producer = graph_[input].producer;
    if (!is_foldable(inference_, producer) || try_natives(producer)) continue;
    fold_inputs(producer);
    try_natives(producer);
  }
}

void Lowering::note_changes() {
  const Changes& changes = applier_.changes();
  const auto is_new_constant = [&](ValueId input) {
    return input && graph_[input].constant && std::ranges::binary_search(changes.added, graph_[input].producer);
  };
  for (const NodeId id : changes.edited) {
    if (std::ranges::any_of(graph_[id].inputs, is_new_constant)) touched_.insert(id);
  }
  touched_.insert(changes.added.begin(), changes.added.end());
  pending_.insert(pending_.end(), changes.added.rbegin(), changes.added.rend());
}

std::vector<IllegalNodes> Lowering::remaining() {
  std::vector<IllegalNodes> groups;
  std::map<std::string, size_t> positions;
  for (const NodeId id : ops_in_order(graph_)) {
    const std::string cause = legality_.objection(id);
    if (cause.empty()) continue;
    const auto [position, is_new] = positions.try_emplace(cause, groups.size());
    if (is_new) explain(id, groups.emplace_back(IllegalNodes{cause}));
    groups[position->second].nodes.push_back(describe(graph_, id));
  }
  return groups;
}

void Lowering::explain(NodeId node, IllegalNodes& group) {
  for (const LoweringSearch::Option& option : search_.options_at(node)) {
    // A rule that leads back to the same objection was not meant for it.
    if (option.failure.ends_with(group.cause)) continue;
    const std::string_view reason =
        option.failure.empty() ? "its rewrite is refused" : std::string_view(option.failure);
    group.tried.push_back(fmt::format("{}: {}", quote(rules_.rules[option.rule].name.text()), reason));
  }
  const auto is_dynamic = [&](ValueId value) { return value && !inference_.of(value).type.sizes(); };
  group.has_dynamic_shape =
      std::ranges::any_of(graph_[node].inputs, is_dynamic) || std::ranges::any_of(graph_[node].outputs, is_dynamic);

  std::vector<uint32_t> all;
  for (uint32_t rule = 0; rule < rules_.rules.size(); ++rule) {
    if (rules_.rules[rule].phase == Phase::lower) all.push_back(rule);
  }
  LoweringSearch with_all(inference_, rules_, all, legality_);
  const std::vector<LoweringSearch::Option> options = with_all.options_at(node);
  if (options.empty() || options[0].cost == LoweringSearch::kImpossible) return;
  for (const uint32_t rule : options[0].chain) {
    if (std::ranges::count(running_, rule) == 0) group.disabled_rules.emplace_back(rules_.rules[rule].name.text());
  }
}

std::string LegalityGuard::objection(const Rule& rule, const Rewrite& rewrite) {
  if (rule.native || rule.phase == Phase::lower) return {};
  const Graph& graph = inference_.environment().graph;
  std::vector<NodeId> removed = rewrite.matched;
  for (const NodeId id : detached_nodes_needed(graph, rewrite, NodeId{0})) {
    if (!graph[id].is_op()) continue;
    std::string reason = legality_.objection(id);
    if (reason.empty() || is_foldable(inference_, id)) continue;
    const auto alike = std::ranges::find_if(removed, [&](NodeId old) { return legality_.objection(old) == reason; });
    if (alike == removed.end()) return reason;
    removed.erase(alike);
  }
  return {};
}

}  // namespace rewrite
