#include "engine/expr/datum.h"

namespace rewrite {
namespace {

template <typename T>
Datum from_alternative(const T& item) {
  if constexpr (std::is_same_v<T, std::monostate>) {
    return None{};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Symbol(item);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, DType> || std::is_same_v<T, Tensor>) {
    return item;
  } else if constexpr (requires { item.begin(); }) {
    std::vector<Datum> items;
    items.reserve(item.size());
    for (const auto& element : item) items.push_back(from_alternative(element));
    return make_list(std::move(items));
  } else {
    return Sealed{std::make_shared<const AttributeValue>(item)};
  }
}

/// Calls `visit` with what the datum holds, if that is one of the types that own something.
template <typename Visit>
void visit_owner(const Datum& datum, Visit visit) {
  const auto offer = [&]<typename T>(const T* item) {
    static_assert(sizeof(T) <= sizeof(Dim));
    if (item != nullptr) visit(const_cast<T&>(*item));
    return item != nullptr;
  };
  offer(datum.as<Tensor>()) || offer(datum.as<List>()) || offer(datum.as<Unknown>()) || offer(datum.as<Options>()) ||
      offer(datum.as<Sealed>());
}

}  // namespace

void Datum::copy_owner(const Datum& other) {
  visit_owner(other, [&]<typename T>(const T& item) { new (storage_) T(item); });
  kind_ = other.kind_;
}

void Datum::destroy_owner() {
  visit_owner(*this, [](auto& item) { std::destroy_at(&item); });
}

Datum make_list(std::vector<Datum> items) { return List{std::make_shared<const std::vector<Datum>>(std::move(items))}; }

Datum from_dim(Dim dim) {
  if (dim.is_number()) return dim.number();
  return dim.is_unknown() ? missing("a size is unknown") : Datum(dim);
}

Datum unknown(UnknownCause::Kind kind, std::string text) {
  return Unknown{std::make_shared<UnknownCause>(UnknownCause{kind, std::move(text), {}})};
}

Datum from_attribute(const AttributeValue& value) {
  return std::visit([](const auto& item) { return from_alternative(item); }, value);
}

}  // namespace rewrite
