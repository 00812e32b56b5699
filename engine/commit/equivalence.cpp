#include "engine/commit/equivalence.h"

#include <algorithm>
#include <bit>

#include "engine/graph/quantization.h"
#include "engine/ops/spelling.h"

namespace rewrite {
namespace {

bool same_bits(const AttributeValue& a, const AttributeValue& b) {
  const auto* left = std::get_if<double>(&a);
  const auto* right = std::get_if<double>(&b);
  return left != nullptr && right != nullptr ? std::bit_cast<uint64_t>(*left) == std::bit_cast<uint64_t>(*right)
                                             : a == b;
}

/// Whether `b` has each attribute of `a`, if only by default.
bool covers(const Schema* schema, const Node& a, const Node& b) {
  return std::ranges::all_of(a.attributes, [&](const Attribute& attribute) {
    if (a.op.conventions().has_private_attributes && attribute.name.text().starts_with('_')) return true;
    const AttributeSchema* known = schema != nullptr ? schema->attribute(attribute.name.text()) : nullptr;
    const AttributeValue* other = find_attribute(b.attributes, attribute.name);
    if (other != nullptr && same_bits(attribute.value, *other)) return true;
    if (known == nullptr) return false;
    const std::optional<AttributeValue> mine = coerce(attribute.value, known->kind);
    const std::optional<AttributeValue> theirs = other != nullptr ? coerce(*other, known->kind) : known->fallback;
    return mine && theirs && same_bits(*mine, *theirs);
  });
}

}  // namespace

bool same_operation(const Environment& environment, const Node& a, const Node& b) {
  if (!a.is_op() || !b.is_op() || a.op != b.op || a.outputs.size() != b.outputs.size()) return false;
  const Schema* schema = environment.schema(a);
  return covers(schema, a, b) && covers(schema, b, a);
}

bool rebuilds(const Environment& environment, const Draft& draft, ValueId fresh, ValueId old) {
  if (!fresh || !old || fresh == old) return fresh == old;
  const Value& built = environment.graph[fresh];
  const Value& there = environment.graph[old];
  if (built.constant && there.constant)
    return built.constant.identical(there.constant) && same_quantization(environment.graph, fresh, old);
  const Node& a = environment.graph[built.producer];
  const Node& b = environment.graph[there.producer];
  if (!draft.holds(fresh) || built.index != there.index || !same_operation(environment, a, b)) return false;
  const auto input = [](const Node& node, size_t i) { return i < node.inputs.size() ? node.inputs[i] : ValueId{}; };
  for (size_t i = 0; i < std::max(a.inputs.size(), b.inputs.size()); ++i) {
    if (!rebuilds(environment, draft, input(a, i), input(b, i))) return false;
  }
  return true;
}

}  // namespace rewrite
