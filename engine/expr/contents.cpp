// How the Interpreter goes between the values of a graph and what they hold.
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/expr/convert.h"
#include "engine/expr/equality.h"
#include "engine/expr/interpreter.h"

namespace rewrite {
namespace {

/// Nested lists of the next elements of a small tensor.
Datum nest(const Type& type, size_t axis, const Dim*& next) {
  if (axis == type.shape->size()) {
    const Dim dim = *next++;
    return type.dtype == DType::boolean && dim.is_number() ? Datum(dim.number() != 0) : from_dim(dim);
  }
  std::vector<Datum> items;
  for (int64_t i = 0; i < (*type.shape)[axis].number(); ++i) items.push_back(nest(type, axis + 1, next));
  return make_list(std::move(items));
}

bool holds_values(const Datum& datum) {
  if (const auto* list = datum.as<List>()) return std::ranges::any_of(*list->items, holds_values);
  return datum.is<ValueId>();
}

template <typename Convert>
Datum map_items(const List& list, Convert convert) {
  std::vector<Datum> items;
  items.reserve(list.items->size());
  for (const Datum& item : *list.items) items.push_back(convert(item));
  return make_list(std::move(items));
}

}  // namespace

const Fact& Interpreter::fact(ValueId value) {
  if (!graph[value].constant) note(value, Read::Aspect::facts);
  return environment.facts.of(value);
}

Datum Interpreter::content(const Datum& datum) {
  if (!holds_values(datum)) return datum;
  if (const auto* list = datum.as<List>()) return map_items(*list, [&](const Datum& item) { return content(item); });
  const ValueId value = *datum.as<ValueId>();
  if (graph[value].constant) return graph[value].constant;
  const Fact& known = fact(value);
  if (known.constant) return known.constant;
  if (known.contents && known.type.sizes() && std::ssize(*known.type.shape) <= Fact::kMostContents) {
    const Dim* next = known.contents->data();
    return nest(known.type, 0, next);
  }
  const std::string_view name = graph[value].name;
  return missing(fmt::format("the content of {} is unknown", name.empty() ? "a new value" : quote(name)));
}

Datum Interpreter::comparable(const Datum& datum, bool symbolic) {
  if (const auto* options = datum.as<Options>()) {
    auto entries = *options->entries;
    for (auto& entry : entries) entry.second = comparable(entry.second, symbolic);
    return Options{std::make_shared<const decltype(entries)>(std::move(entries))};
  }
  if (!holds_values(datum)) return datum;
  if (const auto* list = datum.as<List>())
    return map_items(*list, [&](const Datum& item) { return comparable(item, symbolic); });
  Datum found = content(datum);
  return found.is<Tensor>() || (symbolic && !found.is<Unknown>()) ? found : datum;
}

Datum Interpreter::same(const Datum& a, const Datum& b) {
  if (a.is<None>() || b.is<None>()) return equals(a, b);
  // Most nodes have no options, and `comparable` would allocate.
  if (a.is<Options>() && b.is<Options>() && a.as<Options>()->entries->empty()) return b.as<Options>()->entries->empty();
  if (a.is<ValueId>() && b.is<ValueId>()) {
    const ValueId left = *a.as<ValueId>();
    const ValueId right = *b.as<ValueId>();
    if (left == right || (!graph[left].constant && !graph[right].constant)) return left == right;
  }
  const bool by_identity = a.is<List>() && b.is<List>() && holds_values(a) && holds_values(b);
  return equals(comparable(a, !by_identity), comparable(b, !by_identity));
}

Datum Interpreter::to_value(const Datum& datum, DType dtype) {
  if (datum.is<ValueId>()) return datum;
  const Datum plain = content(datum);
  Datum tensor = to_tensor(plain, dtype != DType::unknown ? dtype : natural_dtype(plain));
  return tensor.is<Tensor>() ? Datum(graph.add_constant(target, *tensor.as<Tensor>())) : tensor;
}

}  // namespace rewrite
