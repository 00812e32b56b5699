#include "engine/driver/frameworks.h"

#include <algorithm>

namespace rewrite {

bool can_match(const Pattern& pattern, Framework framework) {
  const auto can = [&](const Pattern& child) { return can_match(child, framework); };
  if (pattern.kind == Pattern::Kind::alternatives) return std::ranges::any_of(pattern.children, can);
  const Op op = pattern.ops[static_cast<size_t>(framework)];
  if (pattern.kind == Pattern::Kind::op && (!op || op.framework() != framework)) return false;
  return std::ranges::all_of(pattern.children, can);
}

bool can_match(const Variant& variant, Framework framework) {
  const Match& match = variant.match;
  return std::ranges::all_of(match.roots,
                             [&](uint32_t root) { return can_match(match.clauses[root].pattern, framework); });
}

bool can_match(const Rule& rule, Framework framework) {
  return rule.native ||
         std::ranges::any_of(rule.variants, [&](const Variant& variant) { return can_match(variant, framework); });
}

}  // namespace rewrite
