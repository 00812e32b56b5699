#include "dsl/types/static_type.h"

#include <algorithm>

#include "engine/base/text.h"

namespace rewrite::dsl {

using namespace sort;

namespace {

/// Deeper lists hold anything. It bounds the work on a type, however often a list is put into another.
constexpr size_t kMostListDepth = 3;
constexpr size_t kMostRowItems = 64;

size_t nesting(const StaticType& type) {
  size_t deepest = 0;
  if (type.items == nullptr) return 0;
  for (const StaticType& item : *type.items) deepest = std::max(deepest, nesting(item));
  return deepest + 1;
}

StaticType nested(Sorts leaves) {
  StaticType type{leaves | kList};
  for (size_t i = 0; i + 1 < kMostListDepth; ++i) {
    type = list_type(type);
    type.sorts |= leaves;
  }
  return type;
}

/// The sorts that can stand in for these.
Sorts stand_ins(Sorts wanted) {
  Sorts sorts = wanted & ~(kList | kStrings);
  if ((wanted & kFloat) != 0) sorts |= kInt;
  if ((sorts & kInt) != 0) sorts |= kBool;
  if ((wanted & kNumber) != 0) sorts |= kReadable;
  if ((wanted & kText) != 0) sorts |= kText;
  return sorts;
}

bool holds_elements(const StaticType& list) {
  Sorts items = list.items != nullptr ? 0 : kAny;
  for (size_t i = 0; list.items != nullptr && i < list.items->size(); ++i) items |= (*list.items)[i].sorts;
  return items == 0 || (items & (kNumber | kReadable | kList)) != 0;
}

bool equals_readable(const StaticType& readable, const StaticType& other) {
  if (!readable.may_be(kReadable | kBuilt)) return false;
  if (other.may_be(kNumber | kReadable | kBuilt)) return true;
  if (readable.may_be(kStrings) && other.may_be(kText | kList)) return true;
  return other.may_be(kList) && holds_elements(other);
}

struct Noun {
  Sorts sorts;
  std::string_view one, several;
};

// A row is used if the type has all of its sorts that no earlier row took.
constexpr auto kNouns = std::to_array<Noun>({
    {kInt | kFloat, "a number", "numbers"},
    {kBool, "a truth value", "truth values"},
    {kInt, "an integer", "integers"},
    {kFloat, "a real number", "real numbers"},
    {kString, "a string", "strings"},
    {kOpName, "an op's name", "ops' names"},
    {kFrameworkName, "a framework's name", "frameworks' names"},
    {kAttributeName, "an attribute's name", "attributes' names"},
    {kDType, "an element type", "element types"},
    {kTrait, "a trait", "traits"},
    {kValue, "a value of the graph", "values of the graph"},
    {kTensor, "a tensor", "tensors"},
    {kOptions, "a set of options", "sets of options"},
    {kBody, "a subgraph", "subgraphs"},
});

std::string nouns_for(const StaticType& type, bool several) {
  Sorts sorts = type.may_be(kInGraph) ? (type.sorts | kValue) : type.sorts;
  if (type.may_be(kInt)) sorts &= ~kBool;
  std::vector<std::string> parts;
  for (const Noun& noun : kNouns) {
    if ((sorts & noun.sorts) != noun.sorts) continue;
    parts.emplace_back(several ? noun.several : noun.one);
    sorts &= ~noun.sorts;
  }
  if (type.may_be(kList)) {
    const StaticType item = type.item();
    const bool is_plain = !several && item.sorts != 0 && item.sorts != kAny && parts.empty();
    parts.push_back(several ? "lists" : is_plain ? "a list of " + nouns_for(item, true) : "a list");
  }
  if (parts.size() < 2) return parts.empty() ? "`none`" : parts[0];
  return join(std::span(parts).first(parts.size() - 1)) + " or " + parts.back();
}

}  // namespace

const Symbol* StaticType::text() const { return origin != nullptr ? origin->value.as<Symbol>() : nullptr; }

StaticType StaticType::item() const {
  if (items == nullptr) return {.varies = varies};
  StaticType all{0};
  for (const StaticType& member : *items) all = either(all, member);
  all.varies |= varies;
  return all;
}

StaticType StaticType::element() const {
  StaticType result = may_be(kList) ? item() : StaticType{0, varies};
  if (may_be(kReadable | kBuilt)) result = either(result, {kNumber | kTensor | kList | (sorts & kStrings)});
  if (may_be(kStrings)) result.sorts |= kString;
  return result;
}

StaticType list_type(StaticType item) {
  if (nesting(item) >= kMostListDepth) return {kList};
  std::vector<StaticType> items;
  items.push_back(std::move(item));
  return {.sorts = kList, .items = std::make_shared<const std::vector<StaticType>>(std::move(items))};
}

StaticType row_type(std::vector<StaticType> items) {
  const size_t length = items.size();
  StaticType row{kList, false, true, std::make_shared<const std::vector<StaticType>>(std::move(items))};
  return length > kMostRowItems || nesting(row) > 2 ? list_type(row.item()) : row;
}

StaticType either(const StaticType& a, const StaticType& b) {
  if (a.sorts == 0 || b.sorts == 0) return a.sorts == 0 ? b : a;
  const StaticType& list = a.may_be(kList) ? a : b;
  StaticType both{a.sorts | b.sorts, a.varies || b.varies, list.is_row, list.items};
  if (a.may_be(kList) && b.may_be(kList) && a.items != b.items) {
    both.is_row = a.is_row && b.is_row && a.items->size() == b.items->size();
    if (both.is_row) {
      std::vector<StaticType> items(a.items->size());
      std::ranges::transform(*a.items, *b.items, items.begin(), either);
      both.items = std::make_shared<const std::vector<StaticType>>(std::move(items));
    } else {
      both.items = a.items != nullptr && b.items != nullptr ? list_type(either(a.item(), b.item())).items : nullptr;
    }
  }
  if (a.origin == b.origin) both.origin = a.origin;
  if (a.producer == b.producer) both.producer = a.producer;
  if (a.option == b.option) both.option = a.option;
  return both;
}

const StaticType& numbers_type() {
  static const StaticType type = nested(kNumber | kTensor);
  return type;
}

const StaticType& elements_type() {
  static const StaticType type = nested(kNumber | kTensor | kString | kStrings);
  return type;
}

StaticType option_type(const AttributeSchema& option) {
  switch (option.kind) {
    case AttributeKind::integer: return {kInt};
    case AttributeKind::real: return {kFloat};
    case AttributeKind::boolean: return {kBool};
    case AttributeKind::text: return {.sorts = kString, .option = &option};
    case AttributeKind::dtype: return {kDType};
    case AttributeKind::tensor: return {kTensor | kStrings};
    case AttributeKind::body: return {kBody};
    case AttributeKind::integers: return list_type({kInt});
    case AttributeKind::reals: return list_type({kFloat});
    case AttributeKind::texts: return list_type({kString});
    case AttributeKind::dtypes: return list_type({kDType});
    default: return {};
  }
}

bool suits(const StaticType& given, const StaticType& wanted) {
  if (given.sorts == 0 || wanted.sorts == kAny || given.may_be(stand_ins(wanted.sorts))) return true;
  if (!wanted.may_be(kList)) return false;
  if (given.may_be(kReadable) && holds_elements(wanted)) return true;
  if (!given.may_be(kList)) return false;
  if (given.items == nullptr || wanted.items == nullptr) return true;
  const StaticType item = wanted.item();
  return std::ranges::all_of(*given.items, [&](const StaticType& member) { return suits(member, item); });
}

bool may_equal(const StaticType& a, const StaticType& b) {
  if (a.sorts == 0 || b.sorts == 0 || a.may_be(kNone) + b.may_be(kNone) == 2) return true;
  // Much can be absent, and asking is harmless where it cannot.
  if (a.sorts == kNone || b.sorts == kNone) return true;
  for (const Sorts group : {kNumber, kText, kDType, kTrait, kOptions, kBody}) {
    if (a.may_be(group) && b.may_be(group)) return true;
  }
  if (equals_readable(a, b) || equals_readable(b, a)) return true;
  if (!a.may_be(kList) || !b.may_be(kList)) return false;
  if (a.items == nullptr || b.items == nullptr) return true;
  if (!a.is_row && b.is_row) return may_equal(b, a);
  const StaticType item = b.item();
  return std::ranges::all_of(*a.items, [&](const StaticType& member) { return may_equal(member, item); });
}

std::string in_words(const StaticType& type) { return nouns_for(type, false); }

}  // namespace rewrite::dsl
