// The values of a scope by name. The names stay in the graph.
#pragma once

#include <functional>
#include <string_view>

#include "engine/base/name_map.h"
#include "engine/graph/graph.h"

namespace rewrite::onnx {

class ValueIndex {
 public:
  ValueIndex(const Graph& graph, size_t expected) : graph_(graph), slots_(expected) {}

  /// False if there is none.
  ValueId find(std::string_view name) const {
    // Most nodes read the one before them, and weights are mostly read in the order in which they stand.
    if (newest_ && graph_[newest_].name == name) return newest_;
    if (const ValueId next{last_found_.index + 1}; is_in_run(next) && graph_[next].name == name)
      return last_found_ = next;
    return last_found_ = to_id(slots_.find(hash_name(name), IsNamed{graph_, name}));
  }
  /// Gives the value that has the name already, if one does.
  ValueId add(ValueId value) {
    const std::string_view name = graph_[value].name;
    const ValueId first = to_id(slots_.find_or_add(hash_name(name), value.index, IsNamed{graph_, name}));
    if (first) return first;
    if (!newest_ || value.index != newest_.index + 1) run_start_ = value;
    newest_ = value;
    return {};
  }

  /// Visits the items in order, each some time after the place of its name was asked for.
  template <typename Items, typename NameOf, typename Visit>
  void for_each_fetched(Items& items, NameOf name_of, Visit visit) const {
    constexpr size_t kAhead = 12;
    for (size_t i = 0; i < items.size(); ++i) {
      if (i + kAhead < items.size()) slots_.fetch(hash_name(std::invoke(name_of, items[i + kAhead])));
      visit(items[i]);
    }
  }

 private:
  struct IsNamed {
    const Graph& graph;
    std::string_view name;
    bool operator()(uint32_t value) const { return graph[ValueId{value}].name == name; }
  };

  bool is_in_run(ValueId value) const { return run_start_ && run_start_ <= value && value <= newest_; }
  static ValueId to_id(std::optional<uint32_t> index) { return index ? ValueId{*index} : ValueId{}; }

  const Graph& graph_;
  HashSlots slots_;
  ValueId newest_;
  ValueId run_start_;  ///< Every value from this to `newest_` is in the index.
  mutable ValueId last_found_;
};

}  // namespace rewrite::onnx
