// A hash table from names to small values, in one allocation: a model can have millions of names.
// It keeps views, so the names must outlive it. Entries are never removed.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace rewrite {

uint32_t hash_name(std::string_view name);

template <typename T>
class NameMap {
 public:
  explicit NameMap(size_t expected = 0) : entries_(std::bit_ceil(expected + expected / 2 + 8)) {}

  /// Null if absent. An insertion invalidates the pointer.
  T* find(std::string_view name) {
    Entry& entry = entries_[locate(name, hash(name))];
    return entry.hash != 0 ? &entry.value : nullptr;
  }
  const T* find(std::string_view name) const { return const_cast<NameMap*>(this)->find(name); }

  /// The name's value, and whether this call added it.
  std::pair<T*, bool> try_emplace(std::string_view name, T value = {}) {
    if (4 * (size_ + 1) > 3 * entries_.size()) grow();
    const uint32_t code = hash(name);
    Entry& entry = entries_[locate(name, code)];
    if (entry.hash != 0) return {&entry.value, false};
    entry = {name.data(), static_cast<uint32_t>(name.size()), code, std::move(value)};
    ++size_;
    return {&entry.value, true};
  }
  T& operator[](std::string_view name) { return *try_emplace(name).first; }
  size_t size() const { return size_; }

 private:
  struct Entry {
    const char* text = nullptr;
    uint32_t length = 0;
    uint32_t hash = 0;  ///< 0 marks a free entry.
    T value{};
  };

  static uint32_t hash(std::string_view name) { return hash_name(name) | 0x80000000U; }
  size_t locate(std::string_view name, uint32_t code) const {
    const size_t mask = entries_.size() - 1;
    for (size_t at = code & mask;; at = (at + 1) & mask) {
      const Entry& entry = entries_[at];
      if (entry.hash == 0 || (entry.hash == code && std::string_view(entry.text, entry.length) == name)) return at;
    }
  }
  void grow() {
    for (Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.hash != 0) entries_[locate({entry.text, entry.length}, entry.hash)] = std::move(entry);
    }
  }

  std::vector<Entry> entries_;
  size_t size_ = 0;
};

}  // namespace rewrite
