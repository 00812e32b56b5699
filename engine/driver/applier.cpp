#include "engine/driver/applier.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/commit/transaction.h"
#include "engine/driver/replacement.h"
#include "engine/driver/unknown_types.h"
#include "engine/edit/interface_rewrite.h"
#include "engine/expr/display.h"
#include "engine/graph/queries.h"
#include "engine/tensor/buffer.h"

namespace rewrite {
namespace {

void note_commit(ReaderCache& cache, const Graph& graph, const Changes& changes) {
  if (cache.readers.empty()) return;
  std::vector<Read> touches;
  for (const auto* nodes : {&changes.removed, &changes.moved, &changes.edited}) {
    for (const NodeId node : *nodes) touches.push_back({node, Read::Aspect::edges});
  }
  for (const ValueId value : changes.reused) touches.push_back({graph[value].producer, Read::Aspect::uses});
  for (const NodeId node : changes.informed) touches.push_back({node, Read::Aspect::facts});
  cache.note_commit(changes.added, changes.edited, touches);
}

/// Otherwise they only tell whether the rule fires, or give values to read.
bool acts_on_gathered_nodes(const Rule& rule, const Variant& variant, const Plan& plan) {
  const auto is_gathered = [&](const Target& target) {
    return target.replaces && std::ranges::any_of(plan.each_clauses, [&](uint32_t clause) {
             return std::ranges::count(variant.match.clauses[clause].collected, target.slot) > 0;
           });
  };
  return rule.exclusive || std::ranges::any_of(variant.replacement, [&](const Statement& statement) {
           return std::ranges::any_of(statement.targets, is_gathered);
         });
}

}  // namespace

Applier::Applier(Inference& inference, const RuleSet& rules, Observer* observer)
    : inference_(inference),
      graph_(inference.environment().graph),
      rules_(rules),
      observer_(observer),
      interpreter_(inference.environment(), Graph::kMain),
      matcher_(interpreter_),
      guard_(graph_, rules, inference.environment().limits),
      compounding_(graph_, rules),
      obstacles_(graph_),
      retyping_(inference) {
  matcher_.cache = &reader_cache_;
  report_.counts.resize(rules.rules.size());
}

void Applier::visit(NodeId node, uint32_t result) {
  spill_buffers();
  node_ = node;
  result_ = result;
  interpreter_.reset(graph_[node].scope);
}

bool Applier::attempt(uint32_t rule, const Variant& variant, const Plan& plan) {
  if (variant.action == Variant::Action::warn && warned_.contains({node_, rule})) return false;
  // The commit would refuse it too, but conditions can be costly.
  if (built_once_.contains({node_, rule})) return false;
  matcher_.lists_gathered_nodes =
      plan.each_clauses.empty() || acts_on_gathered_nodes(rules_.rules[rule], variant, plan);
  bool done = false;
  try {
    done = matcher_.search(
        plan, node_,
        [&] {
          if (variant.action == Variant::Action::replace) return replace(rule, variant);
          report_message(rule, variant);
          return true;
        },
        result_);
  } catch (const Error& error) {
    // A limit does not know who passed it.
    if (error.failure() != Failure::bad_input) throw;
    const Rule& culprit = rules_.rules[rule];
    fail("{}: rule {} at {}: {}", culprit.span.where(), quote(culprit.name.text()), describe(graph_, node_),
         error.what());
  }
  if (!done && matcher_.cause != nullptr) note_obstacle(rule, *matcher_.cause);
  return done && variant.action == Variant::Action::replace;
}

bool Applier::attempt(uint32_t rule, Native& native) {
  const auto propose = [&](Draft& draft, Rewrite& rewrite) { return commit(rule, draft, rewrite); };
  return native.attempt({inference_, graph_, interpreter_, node_, propose});
}

void Applier::report_message(uint32_t index, const Variant& variant) {
  const Rule& rule = rules_.rules[index];
  const std::string text = fmt::format(
      "{} (rule {} at {}, {})", printable(display(interpreter_.evaluate(variant.message, matcher_.frame), &graph_)),
      quote(rule.name.text()), describe(graph_, node_), rule.span.where());
  if (variant.action == Variant::Action::fail) throw Error(text, Failure::answer_is_no);
  warned_.emplace(node_, index);
  report_.warnings.push_back(text);
  ++report_.counts[index];
}

bool Applier::replace(uint32_t index, const Variant& variant) {
  const Rule& rule = rules_.rules[index];
  Draft draft(graph_);
  Rewrite& rewrite = proposal_;
  rewrite.root = node_;
  rewrite.matched = matcher_.matched;
  rewrite.replacements.clear();
  rewrite.action = ReplaceValues{rule.exclusive, rule.retypes, rule.cheaper};
  // The commit would refuse it too, but a replacement can read whole weights.
  if (rule.exclusive && !rule.edits_interface) {
    if (const ValueId shared = result_used_elsewhere(graph_, variant, matcher_.frame, rewrite)) {
      note_refusal(index, rewrite, [&] { return explain_not_exclusive(graph_, shared); });
      return false;
    }
  }
  const std::shared_ptr<UnknownCause> cause =
      build_replacement(interpreter_, variant, matcher_.frame, rewrite, rule.edits_interface);
  std::erase_if(interpreter_.reads, [&](const Read& read) { return draft.holds(read.node); });
  if (cause != nullptr) note_obstacle(index, *cause);
  if (cause != nullptr) return false;
  return rule.edits_interface ? commit_to_interface(index, draft, rewrite) : commit(index, draft, rewrite);
}

bool Applier::commit_to_interface(uint32_t index, Draft& draft, const Rewrite& rewrite) {
  const Rule& rule = rules_.rules[index];
  if (!rewrite_interface(inference_, draft, rewrite, rule.inexact || rule.retypes, changes_)) return false;
  retyping_.spread(changes_);
  note_commit(reader_cache_, graph_, changes_);
  ++report_.counts[index];
  return true;
}

bool Applier::commit(uint32_t index, Draft& draft, Rewrite& rewrite) {
  const Rule& rule = rules_.rules[index];
  if (rule.once && repeats_itself(index, rewrite)) return false;
  Transaction transaction(inference_, draft, rewrite);
  if (const Refusal refusal = transaction.prepare(); refusal != Refusal::none) {
    if (refusal == Refusal::rebuilds) compounding_.note_rebuild(index, rewrite.root);
    note_refusal(index, rewrite, [&] { return transaction.explain(refusal); });
    unwatched_ = unwatched_ || refusal == Refusal::makes_cycle || refusal == Refusal::rebuilds ||
                 refusal == Refusal::not_cheaper;
    return false;
  }
  if (const std::string objection = observer_ != nullptr ? observer_->objection(rule, rewrite) : std::string();
      !objection.empty()) {
    note_refusal(index, rewrite, [&] { return std::string(objection); });
    return false;
  }
  if (!rule.native) compounding_.record(index, draft, rewrite);
  if (observer_ != nullptr) observer_->before_commit(rule, rewrite);
  transaction.apply(changes_);
  retyping_.spread(changes_);
  note_commit(reader_cache_, graph_, changes_);
  if (rule.once || !replaced_once_.empty()) remember_once(index, rewrite);
  ++report_.counts[index];
  if (observer_ != nullptr) observer_->after_commit(rule, rewrite, changes_);
  guard_.record(index, rewrite.root, changes_);
  return true;
}

void Applier::note_obstacle(uint32_t index, const UnknownCause& cause) {
  obstacles_.add(index, node_, cause);
  const Rule& rule = rules_.rules[index];
  if (rule.inexact && observer_ != nullptr) observer_->on_obstacle(rule, node_, printable(cause.text));
}

void Applier::note_refusal(uint32_t index, const Rewrite& rewrite, FunctionRef<std::string()> reason) {
  const Rule& rule = rules_.rules[index];
  obstacles_.add(index, Obstacle::Kind::refused, node_, rule.span, reason);
  if (rule.inexact && observer_ != nullptr) observer_->on_obstacle(rule, node_, reason());
  for (const NodeId id : rewrite.matched) interpreter_.reads.push_back({id, Read::Aspect::uses});
  for (const Replacement& pair : rewrite.replacements) interpreter_.note(pair.old, Read::Aspect::facts);
}

bool Applier::repeats_itself(uint32_t rule, const Rewrite& rewrite) const {
  return built_once_.contains({rewrite.root, rule}) ||
         std::ranges::any_of(rewrite.replacements, [&](const Replacement& pair) {
           return replaced_once_.contains({pair.old, rule}) || built_once_.contains({graph_[pair.old].producer, rule});
         });
}

void Applier::remember_once(uint32_t rule, const Rewrite& rewrite) {
  const bool once = rules_.rules[rule].once;
  for (const Replacement& pair : rewrite.replacements) {
    if (once) replaced_once_.emplace(pair.old, rule);
    // A new value that stands for one that a rule has replaced is still that value to it.
    if (!std::ranges::binary_search(changes_.added, graph_[pair.fresh].producer)) continue;
    for (auto entry = replaced_once_.lower_bound({pair.old, 0});
         entry != replaced_once_.end() && entry->first == pair.old; ++entry) {
      replaced_once_.emplace(pair.fresh, entry->second);
    }
  }
  for (const NodeId id : once ? std::span(changes_.added) : std::span<NodeId>()) built_once_.emplace(id, rule);
}

Report Applier::finish() {
  retyping_.finish();
  report_.obstacles = obstacles_.remaining();
  std::ranges::move(unknown_type_warnings(inference_, rules_, obstacles_), std::back_inserter(report_.warnings));
  return std::move(report_);
}

}  // namespace rewrite
