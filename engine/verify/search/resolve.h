// What one place of a pattern asks for, once names are followed to their statements and alternatives are chosen.
#pragma once

#include <vector>

#include "engine/match/plan.h"
#include "engine/verify/search/chance.h"

namespace rewrite::search {

struct Demand {
  /// Of kind `none`, `equal`, `near`, `list`, `op` or `any_op`; null if anything will do.
  const Pattern* core = nullptr;
  const Clause* unpacked = nullptr;  ///< In place of `core`: the statement of which it is one of several results.
  std::vector<Slot> slots;           ///< All the names that it goes by.
  bool constant = false;
  DTypeSet types = DTypeSet::all();
  const Pattern* shape = nullptr;

  bool is(Pattern::Kind kind) const { return core != nullptr && core->kind == kind; }
  bool is_node() const { return unpacked != nullptr || is(Pattern::Kind::op) || is(Pattern::Kind::any_op); }
};

/// Chooses only among the alternatives that the framework can have.
Demand resolve(const Plan& plan, const Pattern& pattern, Framework framework, Chance& chance);

DTypeSet common_types(DTypeSet a, DTypeSet b);

}  // namespace rewrite::search
