// The slots of a hash table whose items are numbered and kept elsewhere. A lookup in a large table is a cache miss, so
// each slot takes only 8 bytes, and can be fetched ahead of time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/base/prefetch.h"

namespace rewrite {

class HashSlots {
 public:
  explicit HashSlots(size_t expected);

  /// The item of that hash for which `is_it` holds.
  template <typename IsIt>
  std::optional<uint32_t> find(uint32_t hash, IsIt is_it) const {
    const Slot slot = slots_[locate(hash, is_it)];
    return slot.is_free() ? std::nullopt : std::optional(slot.item());
  }
  /// As `find`, but if there is no such item, `item` is added.
  template <typename IsIt>
  std::optional<uint32_t> find_or_add(uint32_t hash, uint32_t item, IsIt is_it) {
    Slot& slot = slots_[locate(hash, is_it)];
    if (!slot.is_free()) return slot.item();
    slot = {hash, item + 1};
    if (4 * ++size_ > 3 * slots_.size()) grow();
    return std::nullopt;
  }
  void fetch(uint32_t hash) const { prefetch(&slots_[hash & (slots_.size() - 1)]); }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t item_plus_one = 0;

    bool is_free() const { return item_plus_one == 0; }
    uint32_t item() const { return item_plus_one - 1; }
  };

  template <typename IsIt>
  size_t locate(uint32_t hash, IsIt is_it) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (!slots_[at].is_free() && (slots_[at].hash != hash || !is_it(slots_[at].item()))) at = (at + 1) & mask;
    return at;
  }
  static std::vector<Slot> free_slots(size_t count);
  void grow();

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace rewrite
