#include "engine/match/specialise.h"

#include <algorithm>
#include <span>
#include <utility>

#include "engine/match/plan.h"

namespace rewrite {
namespace {

using Kind = Pattern::Kind;

bool has_expansion(const Pattern& pattern) {
  return pattern.kind == Kind::expansion || std::ranges::any_of(pattern.children, has_expansion);
}

/// A parameter refuses an absent input before its argument sees it, so only an argument that would too can replace it.
bool treats_absence_as_a_name_does(const Pattern& pattern) {
  if (pattern.kind == Kind::equal || pattern.kind == Kind::near)
    return pattern.exprs[0].kind == Expr::Kind::literal && !pattern.exprs[0].value.is<None>();
  return pattern.kind == Kind::any || pattern.kind == Kind::variable || pattern.kind == Kind::constrained ||
         pattern.kind == Kind::op;
}

class Specialiser {
 public:
  Specialiser(Match& match, Framework framework) : match_(match), plan_(match), framework_(framework) {}

  void walk(Pattern& pattern) {
    Pattern* op =
        pattern.kind == Kind::expansion && pattern.conditions.empty() ? only_op(pattern.children[0]) : nullptr;
    if (op == nullptr || !passes_each_once(*op, pattern.arguments)) {
      for (Pattern& child : pattern.children) walk(child);
      return;
    }
    for (const Slot slot : pattern.arguments) walk(argument(slot));
    const auto can_stand_in = [&](Slot slot) { return treats_absence_as_a_name_does(argument(slot)); };
    if (!std::ranges::all_of(pattern.arguments, can_stand_in)) return;
    for (Pattern& parameter : op->children) put(std::exchange(argument(parameter.slot), {}), parameter);
    put(std::move(*op), pattern);
  }

 private:
  static void put(Pattern pattern, Pattern& place) {
    pattern.keyword = place.keyword;
    place = std::move(pattern);
  }

  Pattern& argument(Slot slot) { return match_.clauses[plan_.triggers[slot][0]].pattern; }

  /// The one alternative that can match in the framework, if it is an op.
  Pattern* only_op(Pattern& body) const {
    Pattern* only = nullptr;
    for (Pattern& side : body.kind == Kind::alternatives ? std::span(body.children) : std::span(&body, 1)) {
      if (side.kind != Kind::op) return nullptr;
      const Op op = side.ops[static_cast<size_t>(framework_)];
      if (op && op.framework() == framework_ && std::exchange(only, &side) != nullptr) return nullptr;
    }
    return only;
  }

  bool passes_each_once(const Pattern& op, std::span<const Slot> arguments) const {
    const auto is_passed = [&](Slot slot) {
      const auto is_it = [&](const Pattern& child) { return child.kind == Kind::variable && child.slot == slot; };
      return plan_.triggers[slot].size() == 1 && std::ranges::any_of(op.children, is_it);
    };
    return op.children.size() == arguments.size() && std::ranges::all_of(arguments, is_passed);
  }

  Match& match_;
  const Plan plan_;
  Framework framework_;
};

}  // namespace

std::unique_ptr<Match> specialise(const Match& match, Framework framework) {
  if (!std::ranges::any_of(match.clauses, has_expansion, &Clause::pattern)) return nullptr;
  auto copy = std::make_unique<Match>(match);
  Specialiser specialiser(*copy, framework);
  for (Clause& clause : copy->clauses) specialiser.walk(clause.pattern);
  return copy;
}

}  // namespace rewrite
