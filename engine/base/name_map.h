// A hash table from names to small values: a model can have millions of names. Entries lie in the order in which they
// were added, which is mostly that in which they are needed again.
// It keeps views, so the names must outlive it. Entries are never removed.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/hash_slots.h"

namespace rewrite {

uint32_t hash_name(std::string_view name);

template <typename T>
class NameMap {
 public:
  explicit NameMap(size_t expected = 0) : slots_(expected) { entries_.reserve(expected); }

  /// Null if absent. An insertion invalidates the pointer.
  T* find(std::string_view name) {
    const std::optional<uint32_t> found = slots_.find(hash_name(name), is_named(name));
    return found ? &entries_[*found].value : nullptr;
  }
  const T* find(std::string_view name) const { return const_cast<NameMap*>(this)->find(name); }

  /// The name's value, and whether this call added it.
  std::pair<T*, bool> try_emplace(std::string_view name, T value = {}) {
    const std::optional<uint32_t> found =
        slots_.find_or_add(hash_name(name), static_cast<uint32_t>(size()), is_named(name));
    if (found) return {&entries_[*found].value, false};
    entries_.push_back({name, std::move(value)});
    return {&entries_.back().value, true};
  }
  T& operator[](std::string_view name) { return *try_emplace(name).first; }
  size_t size() const { return entries_.size(); }
  /// For a name that will be needed soon.
  void fetch(std::string_view name) const { slots_.fetch(hash_name(name)); }

 private:
  struct Entry {
    std::string_view name;
    T value;
  };

  auto is_named(std::string_view name) const {
    return [this, name](uint32_t entry) { return entries_[entry].name == name; };
  }

  HashSlots slots_;
  std::vector<Entry> entries_;
};

}  // namespace rewrite
