// The search's one source of randomness. A seed gives the same choices on every run and every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "engine/base/split_mix.h"

namespace rewrite::search {

class Chance {
 public:
  explicit Chance(uint64_t seed) : state_(seed) {}

  /// From 0 up to 1.
  double uniform() { return next_uniform(state_); }
  /// Both ends included; `least` if `most` is less.
  int64_t between(int64_t least, int64_t most) {
    return most <= least ? least
                         : least + static_cast<int64_t>(next_bits(state_) % static_cast<uint64_t>(most - least + 1));
  }
  size_t below(size_t count) { return count == 0 ? 0 : next_bits(state_) % count; }
  bool percent(size_t share) { return below(100) < share; }

  template <typename T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  /// The items must not be empty.
  template <typename T>
  const T& one_of(const std::vector<T>& items) {
    return items[below(items.size())];
  }
  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t state_;
};

}  // namespace rewrite::search
