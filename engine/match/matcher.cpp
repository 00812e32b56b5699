#include "engine/match/matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/expr/display.h"
#include "engine/expr/equality.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

Datum or_none(ValueId value) { return value ? Datum(value) : None{}; }

}  // namespace

void Matcher::start(const Plan& plan) {
  plan_ = &plan;
  frame.clear();
  frame.resize(plan.match.slots.size());
  bound_.assign(frame.size(), 0);
  entered_.assign(plan.match.clauses.size(), 0);
  cause = nullptr;
}

bool Matcher::search(const Plan& plan, NodeId root, Next accept, uint32_t result) {
  start(plan);
  everywhere_ = false;
  roots_.assign(1, root);
  const bool is_one_tree = plan.match.roots.size() == 1 && plan.each_clauses.empty();
  return match_clause_at(
      plan.match.roots[0], root, [&] { return is_one_tree ? finish(accept) : match_roots(1, accept); }, result);
}

bool Matcher::search_everywhere(const Plan& plan, std::span<const std::pair<Slot, Datum>> given, Next accept) {
  start(plan);
  everywhere_ = true;
  for (const auto& [slot, datum] : given) {
    frame[slot] = datum;
    bound_[slot] = 1;
  }
  // Each given name leads to its statement. What is then left is found by trying every node.
  const auto follow = [&](const auto& self, size_t position) -> bool {
    if (position == given.size()) return match_anywhere(0, accept);
    return match_triggered(given[position].first, 0, {given[position].second},
                           [&] { return self(self, position + 1); });
  };
  return follow(follow, 0);
}

bool Matcher::match_anywhere(size_t position, Next next) {
  const std::vector<uint32_t>& roots = plan_->match.roots;
  while (position < roots.size() && entered_[roots[position]] != 0) ++position;
  if (position == roots.size()) return match_each(0, next);
  for (const ScopeId scope : graph_.scopes()) {
    for (const NodeId node : graph_.nodes(scope)) {
      if (match_clause_at(roots[position], node, [&] { return match_anywhere(position + 1, next); })) return true;
    }
  }
  return false;
}

bool Matcher::match_clause_at(uint32_t index, NodeId id, Next next, uint32_t result) {
  const Clause& clause = plan_->match.clauses[index];
  const Node& node = graph_[id];
  const Subject subject{.datum = or_none(result < node.outputs.size() ? node.outputs[result] : ValueId{}),
                        .whole = clause.unpacks() ? id : NodeId{}};
  const uint8_t entered = std::exchange(entered_[index], 1);
  const bool done = match(clause.pattern, subject, [&] {
    return clause.unpacks() ? match_results(clause, id, next) : match(clause.results[0], subject, next);
  });
  entered_[index] = entered;
  return done;
}

bool Matcher::match_results(const Clause& clause, NodeId id, Next next) {
  const Node& node = graph_[id];
  std::vector<Datum> results;
  for (const ValueId value : node.outputs) results.push_back(or_none(value));
  // `_` also stands for an optional result that the node does not list.
  const Schema* schema = node.is_op() ? in_.environment.schema(node) : nullptr;
  const bool has_run = std::ranges::count(clause.results, Pattern::Kind::run, &Pattern::kind) > 0;
  if (!has_run && schema != nullptr && results.size() < clause.results.size()) {
    results.resize(std::max(results.size(), std::min(clause.results.size(), schema->outputs.size())));
  }
  if (!has_run && results.size() != clause.results.size()) {
    return miss(clause.span, id,
                [&] { return fmt::format("{} has {}", describe(graph_, id), counted(node.outputs.size(), "result")); });
  }
  return match_items(clause.results, results, {.whole = id}, next);
}

bool Matcher::match_triggered(Slot slot, size_t position, const Subject& subject, Next next) {
  const auto& clauses = plan_->triggers[slot];
  position = next_trigger(slot, position);
  if (position == clauses.size()) return next();
  const uint32_t index = clauses[position];
  const Clause& clause = plan_->match.clauses[index];
  const auto later_clauses = [&] { return match_triggered(slot, position + 1, subject, next); };
  const Next rest = position + 1 == clauses.size() ? next : Next(later_clauses);
  if (clause.unpacks()) {
    std::vector<ValueId> values;
    append_values(subject.datum, values);
    // An empty run tells nothing of the node; another of the statement's names may.
    if (values.empty()) return subject.datum.is<List>() && rest();
    return match_clause_at(index, graph_[values[0]].producer, rest);
  }
  entered_[index] = 1;
  Subject one_value = subject;
  one_value.whole = {};
  const bool done = match(clause.pattern, one_value, rest);
  entered_[index] = 0;
  return done;
}

bool Matcher::finish(Next accept) {
  // A statement that only empty runs led to was never held against a node.
  for (size_t i = 0; i < entered_.size(); ++i) {
    const Clause& clause = plan_->match.clauses[i];
    if (entered_[i] != 0 || clause.each || !clause.unpacks()) continue;
    for (const Pattern& result : clause.results) {
      const Pattern& name = result.kind == Pattern::Kind::run ? result.children[0] : result;
      if (name.kind == Pattern::Kind::variable && bound_[name.slot] != 0) return false;
    }
  }
  const int progress = progress_;
  const bool done = deferred_hold(0) && holds(plan_->match.conditions) && accept();
  progress_ = progress;
  return done;
}

bool Matcher::deferred_hold(size_t from) {
  for (size_t i = from; i < deferred_.size(); ++i) {
    const Pattern& pattern = *deferred_[i].pattern;
    const bool held = pattern.kind == Pattern::Kind::expansion ? holds(pattern.conditions)
                                                               : equals_literal(pattern, deferred_[i].subject);
    if (!held) return false;
  }
  return true;
}

bool Matcher::holds(std::span<const Statement> conditions) {
  for (const Statement& statement : conditions) {
    // Of `a and b`, a message points at the part that failed.
    const bool splits = statement.targets.empty() && statement.value.kind == Expr::Kind::logical_and;
    for (const Expr& part : splits ? std::span(statement.value.operands) : std::span(&statement.value, 1)) {
      const Datum answer = splits ? in_.test(part, frame) : in_.run(statement, frame);
      if (is_true(answer)) {
        progress_ += nearest != nullptr ? 1 : 0;
        continue;
      }
      const NodeId root = matched.empty() ? NodeId{} : matched[0];
      if (const auto* doubted = answer.as<Unknown>()) {
        cause = doubted->cause;
        if (cause->span.file == nullptr) cause->span = part.span;
        return miss(cause->span, root, [&] { return cause->text; });
      }
      return miss(part.span, root, [&] {
        if (part.kind != Expr::Kind::binary || part.operands[0].kind == Expr::Kind::literal)
          return std::string("this does not hold");
        return fmt::format("this does not hold: {} is {}", quote(part.operands[0].span.text()),
                           show(in_.evaluate(part.operands[0], frame)));
      });
    }
  }
  return true;
}

bool Matcher::are_bound(std::span<const Slot> slots) const {
  return std::ranges::all_of(slots, [&](Slot slot) { return is_final(slot); });
}

bool Matcher::miss(Span span, NodeId node, FunctionRef<std::string()> reason) {
  if (nearest != nullptr && progress_ > nearest->progress) *nearest = {progress_, span, node, reason()};
  return false;
}

bool Matcher::miss(const Pattern& pattern, const Subject& subject, std::string_view why) {
  return miss(pattern.span, subject.user, [&] { return fmt::format(fmt::runtime(why), show(subject.datum)); });
}

bool Matcher::miss(const Pattern& pattern, NodeId node, std::string_view why) {
  return miss(pattern.span, node,
              [&] { return fmt::format(fmt::runtime(why), describe(graph_, node), graph_[graph_[node].scope].opset); });
}

std::string Matcher::show(const Datum& datum) const {
  const auto* value = datum.as<ValueId>();
  const bool by_name = datum.is<Symbol>() || (value != nullptr && !graph_[*value].constant);
  const std::string text = display(datum, &graph_);
  return datum.is<None>() ? "absent" : by_name ? quote(text) : printable(text);
}

}  // namespace rewrite
