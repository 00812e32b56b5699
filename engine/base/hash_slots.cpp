#include "engine/base/hash_slots.h"

#include <bit>
#include <utility>

#include "engine/base/huge_pages.h"

namespace rewrite {

HashSlots::HashSlots(size_t expected) : slots_(free_slots(std::bit_ceil(expected + expected / 2 + 8))) {}

std::vector<HashSlots::Slot> HashSlots::free_slots(size_t count) {
  std::vector<Slot> slots;
  slots.reserve(count);
  prefer_huge_pages(slots.data(), count * sizeof(Slot));
  slots.resize(count);
  return slots;
}

void HashSlots::grow() {
  for (const Slot slot : std::exchange(slots_, free_slots(2 * slots_.size()))) {
    if (!slot.is_free()) slots_[locate(slot.hash, [](uint32_t /*item*/) { return false; })] = slot;
  }
}

}  // namespace rewrite
