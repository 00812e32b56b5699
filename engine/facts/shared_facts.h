// Most results are like one of their inputs, and share its fact. This remembers where that was lately so, since the
// same op on the very same facts must give the same again, and need not be inferred.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/graph/graph.h"

namespace rewrite {

class SharedFacts {
 public:
  explicit SharedFacts(Graph& graph) : graph_(graph) {}

  /// Gives the node's result its fact, if a node like it is remembered.
  bool recall(const Node& node);
  /// For a valid node, whose result's fact follows from its op and inputs alone.
  void remember(const Node& node);

 private:
  struct Key {
    Op op;
    int opset = 0;
    const Fact* first = nullptr;
    const Fact* second = nullptr;
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    std::array<std::shared_ptr<const Fact>, 2> inputs;  ///< So that no other fact gets their addresses.
    size_t shared = 0;
  };

  /// Its op is false for a node that is never remembered.
  Key key_of(const Node& node) const;
  static size_t place_of(const Key& key);

  static constexpr int kPlaceBits = 8;
  Graph& graph_;
  std::vector<Entry> entries_;  ///< Made on first need. One that hashes to a taken place takes it over.
};

}  // namespace rewrite
