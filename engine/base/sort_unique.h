// A vector as a sorted set.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace rewrite {

/// Sorts the items and drops repeats. `before` must order any two that differ.
template <typename T, typename Before = std::less<>>
void sort_unique(std::vector<T>& items, Before before = {}) {
  if (!std::is_sorted(items.begin(), items.end(), before)) std::sort(items.begin(), items.end(), before);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace rewrite
