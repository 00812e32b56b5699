// The values of a scope by name. A lookup in a large graph is a cache miss, so this keeps 8 bytes for each value,
// leaves the names in the graph, and can fetch a name's place ahead of time.
#pragma once

#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/huge_pages.h"
#include "engine/base/name_map.h"
#include "engine/graph/graph.h"

namespace rewrite::onnx {

class ValueIndex {
 public:
  ValueIndex(const Graph& graph, size_t expected)
      : graph_(graph), slots_(empty_slots(std::bit_ceil(expected + expected / 2 + 8))) {}

  /// False if there is none.
  ValueId find(std::string_view name) const {
    // Most nodes read the one before them.
    return newest_ && graph_[newest_].name == name ? newest_ : slots_[locate(name, hash_name(name))].value;
  }
  /// Gives the value that has the name already, if one does.
  ValueId add(ValueId value) {
    if (4 * ++size_ > 3 * slots_.size()) {
      for (const Slot slot : std::exchange(slots_, empty_slots(2 * slots_.size()))) {
        if (slot.value) slots_[locate(graph_[slot.value].name, slot.hash)] = slot;
      }
    }
    const uint32_t code = hash_name(graph_[value].name);
    Slot& slot = slots_[locate(graph_[value].name, code)];
    if (slot.value) return slot.value;
    slot = {code, newest_ = value};
    return {};
  }
  void prefetch(std::string_view name) const { __builtin_prefetch(&slots_[hash_name(name) & (slots_.size() - 1)]); }

 private:
  struct Slot {
    uint32_t hash = 0;
    ValueId value;
  };

  static std::vector<Slot> empty_slots(size_t count) {
    std::vector<Slot> slots;
    slots.reserve(count);
    prefer_huge_pages(slots.data(), count * sizeof(Slot));
    slots.resize(count);
    return slots;
  }
  size_t locate(std::string_view name, uint32_t code) const {
    const size_t mask = slots_.size() - 1;
    size_t at = code & mask;
    while (slots_[at].value && (slots_[at].hash != code || graph_[slots_[at].value].name != name)) at = (at + 1) & mask;
    return at;
  }

  const Graph& graph_;
  std::vector<Slot> slots_;
  size_t size_ = 0;
  ValueId newest_;
};

}  // namespace rewrite::onnx
