#include "engine/match/plan.h"

#include <algorithm>
#include <atomic>

namespace rewrite {
namespace {

using Kind = Pattern::Kind;

class LinkFinder {
 public:
  explicit LinkFinder(const Plan& plan) : plan_(plan) {}

  void walk(const Pattern& pattern, uint32_t depth, bool certain) {
    if (pattern.kind == Kind::variable) return reach(pattern.slot, depth, certain);
    if (pattern.kind == Kind::computed) return walk(pattern.children[0], depth, certain);
    const bool is_node = pattern.kind == Kind::op || pattern.kind == Kind::any_op;
    for (const Pattern& child : pattern.children)
      walk(child, depth + (is_node ? 1 : 0), certain && pattern.kind != Kind::alternatives);
  }

  std::vector<Link> links;

 private:
  void reach(Slot slot, uint32_t depth, bool certain) {
    auto link = std::ranges::find(links, slot, &Link::slot);
    if (link == links.end()) {
      links.push_back({slot, depth, certain});
    } else if ((depth > link->depth && depth <= kDeepest) || (certain && !link->certain)) {
      *link = {slot, std::max(depth, link->depth), certain || link->certain};
    } else {
      return;
    }
    for (const uint32_t clause : plan_.triggers[slot]) walk(plan_.match.clauses[clause].pattern, depth, certain);
  }

  /// Ends the walk should statements name each other in a circle.
  static constexpr uint32_t kDeepest = 256;
  const Plan& plan_;
};

/// The op patterns of which one must match the value that a pattern does.
class Tops {
 public:
  Tops(const Plan& plan, Framework framework) : plan_(plan), framework_(static_cast<size_t>(framework)) {}

  /// False if something that is no op's result can match too.
  bool collect(const Pattern& pattern, std::vector<const Pattern*>& tops, int hops = 0) const {
    switch (pattern.kind) {
      case Kind::op:
      case Kind::any_op: tops.push_back(&pattern); return true;
      case Kind::constrained:
      case Kind::computed:
      case Kind::expansion: return collect(pattern.children[0], tops, hops);
      case Kind::alternatives:
        return std::ranges::all_of(pattern.children, [&](const Pattern& child) { return collect(child, tops, hops); });
      case Kind::variable: {
        const auto& clauses = plan_.triggers[pattern.slot];
        return !clauses.empty() && hops < kMostHops && collect(plan_.match.clauses[clauses[0]].pattern, tops, hops + 1);
      }
      default: return false;
    }
  }

  /// None if any op, or no op, will do.
  std::optional<std::vector<Op>> ops(const Pattern& pattern) const {
    std::vector<const Pattern*> tops;
    if (!collect(pattern, tops)) return std::nullopt;
    std::vector<Op> ops;
    for (const Pattern* top : tops) {
      if (top->kind == Kind::any_op && top->among == nullptr) return std::nullopt;
      add_ops(*top, ops);
    }
    return ops;
  }

  /// Those that a pattern of one op, or of a set of them, can have in the framework.
  void add_ops(const Pattern& top, std::vector<Op>& ops) const {
    const auto add = [&](Op op) {
      if (op && std::ranges::find(ops, op) == ops.end()) ops.push_back(op);
    };
    if (top.among == nullptr) return add(top.ops[framework_]);
    for (const Op op : *top.among) {
      if (static_cast<size_t>(op.framework()) == framework_) add(op);
    }
  }

 private:
  static constexpr int kMostHops = 8;
  const Plan& plan_;
  size_t framework_;
};

/// The sets of ops of which a graph must have one each, for a pattern to match.
class Requirements {
 public:
  Requirements(const Plan& plan, Framework framework)
      : plan_(plan), tops_(plan, framework), by_clause_(plan.match.clauses.size()) {}

  std::vector<std::vector<Op>> of_roots() {
    SetIds all;
    for (const uint32_t root : plan_.match.roots) add_clause(root, all);
    std::vector<std::vector<Op>> sets;
    sets.reserve(all.size());
    for (const uint32_t set : all) sets.push_back(std::move(sets_[set]));
    return sets;
  }

 private:
  using SetIds = SmallVector<uint32_t, 8>;  ///< Positions in `sets_`, each once.

  void add(const Pattern& pattern, SetIds& needed) {
    if (pattern.kind == Kind::op || pattern.kind == Kind::any_op || pattern.kind == Kind::alternatives) {
      if (std::optional<std::vector<Op>> ops = tops_.ops(pattern)) add_once(id_of(std::move(*ops)), needed);
    }
    if (pattern.kind == Kind::variable) {
      for (const uint32_t clause : plan_.triggers[pattern.slot]) add_clause(clause, needed);
    } else if (pattern.kind == Kind::alternatives) {
      add_common(pattern.children, needed);
    } else if (pattern.kind != Kind::run) {
      for (const Pattern& child : pattern.children) add(child, needed);
    }
  }

  /// What every one of the alternatives needs, as all the lengths of a repetition need what it leads to.
  void add_common(std::span<const Pattern> alternatives, SetIds& needed) {
    SetIds common;
    add(alternatives[0], common);
    for (size_t i = 1; i < alternatives.size() && !common.empty(); ++i) {
      SetIds own;
      add(alternatives[i], own);
      const auto is_spared = [&](uint32_t set) { return !own.contains(set); };
      common.resize(std::remove_if(common.begin(), common.end(), is_spared) - common.begin());
    }
    for (const uint32_t set : common) add_once(set, needed);
  }

  void add_clause(uint32_t clause, SetIds& needed) {
    if (!by_clause_[clause]) {
      by_clause_[clause].emplace();  // For a statement that leads back to itself.
      SetIds own;
      add(plan_.match.clauses[clause].pattern, own);
      by_clause_[clause] = std::move(own);
    }
    for (const uint32_t set : *by_clause_[clause]) add_once(set, needed);
  }

  static void add_once(uint32_t set, SetIds& needed) {
    if (!needed.contains(set)) needed.push_back(set);
  }

  uint32_t id_of(std::vector<Op> ops) {
    const auto id = static_cast<uint32_t>(std::ranges::find(sets_, ops) - sets_.begin());
    if (id == sets_.size()) sets_.push_back(std::move(ops));
    return id;
  }

  const Plan& plan_;
  Tops tops_;
  std::vector<std::vector<Op>> sets_;
  std::vector<std::optional<SetIds>> by_clause_;
};

bool reads_any(const Expr& expr, std::span<const Slot> slots) {
  const bool has_slot = expr.kind == Expr::Kind::variable || expr.kind == Expr::Kind::rebuild;
  if (has_slot && std::ranges::count(slots, expr.slot) > 0) return true;
  return std::ranges::any_of(expr.operands, [&](const Expr& operand) { return reads_any(operand, slots); });
}

class SlotFinder {
 public:
  explicit SlotFinder(const Plan& plan) : plan_(plan) {}

  void walk(const Pattern& pattern) {
    if (pattern.kind == Kind::variable || pattern.binds_op) reach(pattern.slot);
    for (const Pattern& child : pattern.children) walk(child);
    for (const Expr& expr : pattern.exprs) walk(expr);
    for (const Statement& condition : pattern.conditions) walk(condition.value);
  }

  std::vector<Slot> slots;

 private:
  void walk(const Expr& expr) {
    if (expr.kind == Expr::Kind::variable || expr.kind == Expr::Kind::rebuild) reach(expr.slot);
    for (const Expr& operand : expr.operands) walk(operand);
  }

  void reach(Slot slot) {
    if (std::ranges::count(slots, slot) > 0) return;
    slots.push_back(slot);
    for (const uint32_t clause : plan_.triggers[slot]) walk(plan_.match.clauses[clause].pattern);
  }

  const Plan& plan_;
};

uint64_t next_plan_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

size_t count_early_conditions(const Match& match, std::span<const uint32_t> each_clauses) {
  const auto must_wait = [&](const Statement& condition) {
    const auto gathers_for_it = [&](uint32_t clause) {
      return reads_any(condition.value, match.clauses[clause].collected);
    };
    return !condition.targets.empty() || std::ranges::any_of(each_clauses, gathers_for_it);
  };
  return each_clauses.empty() ? 0 : std::ranges::find_if(match.conditions, must_wait) - match.conditions.begin();
}

}  // namespace

Plan::Plan(const Match& match)
    : match(match), triggers(match.slots.size()), links(match.clauses.size()), serial(next_plan_serial()) {
  for (uint32_t i = 0; i < match.clauses.size(); ++i) {
    const Clause& clause = match.clauses[i];
    if (clause.each) {
      each_clauses.push_back(i);
      continue;
    }
    for (const Pattern& result : clause.results) {
      const Pattern& name = result.kind == Kind::run ? result.children[0] : result;
      if (name.kind == Kind::variable) triggers[name.slot].push_back(i);
    }
  }
  const auto find_links = [&](uint32_t clause) {
    LinkFinder finder(*this);
    finder.walk(match.clauses[clause].pattern, 0, true);
    links[clause] = std::move(finder.links);
  };
  for (size_t i = 1; i < match.roots.size(); ++i) find_links(match.roots[i]);
  std::ranges::for_each(each_clauses, find_links);
  for (const uint32_t clause : each_clauses) {
    SlotFinder finder(*this);
    finder.walk(match.clauses[clause].pattern);
    slots_used.resize(clause + 1);
    slots_used[clause] = std::move(finder.slots);
  }
  early_conditions = count_early_conditions(match, each_clauses);
}

std::vector<Entrance> Plan::entrances(Framework framework) const {
  const Tops tops(*this, framework);
  std::vector<const Pattern*> roots;
  if (!tops.collect(match.clauses[match.roots[0]].pattern, roots)) return {{}};
  std::vector<Entrance> entrances;
  for (const Pattern* root : roots) {
    std::vector<Op> producers;
    for (const Pattern& input : root->children) {
      if (producers.empty()) producers = tops.ops(input).value_or(std::vector<Op>());
    }
    const std::vector<Op> ops = tops.ops(*root).value_or(std::vector<Op>(1));
    // Listing every pair of two traits' ops would cost more than it saves.
    constexpr size_t kMostPairs = 512;
    if (ops.size() * producers.size() > kMostPairs) producers.clear();
    for (const Op op : ops) entrances.push_back({op, producers});
  }
  return entrances;
}

std::optional<std::vector<Op>> Plan::ops_of(uint32_t clause, Framework framework) const {
  return Tops(*this, framework).ops(match.clauses[clause].pattern);
}

std::vector<std::vector<Op>> Plan::required_ops(Framework framework) const {
  return Requirements(*this, framework).of_roots();
}

}  // namespace rewrite
