// The nodes that one level of rules has yet to look at, in sweeps of graph order.
// An old node that is woken behind the cursor waits for the next sweep, so that a run of changes costs one more look.
#pragma once

#include <vector>

#include "engine/graph/graph.h"

namespace rewrite {

class Queue {
 public:
  explicit Queue(const Graph& graph) : graph_(&graph) {}

  /// A node that is queued already keeps its turn.
  void wake(NodeId node);
  /// For a node that is new, has moved or has just been rewritten: it takes its turn in this sweep.
  void add_now(NodeId node);
  bool holds(NodeId node) const { return node.index < places_.size() && places_[node.index] != Place::none; }

  /// An attached node; false if there is none left.
  NodeId take() { return cursor_ || !later_.empty() ? take_next() : NodeId{}; }

 private:
  enum class Place : uint8_t { none, sweep, heap, later };

  NodeId take_next();
  Place& place(NodeId node);
  bool is_current(NodeId node, Place expected) const;
  bool is_after(NodeId a, NodeId b) const;

  const Graph* graph_;
  std::vector<Place> places_;  ///< By node. An entry of a list that disagrees with it is stale.
  std::vector<NodeId> sweep_;  ///< Sorted when the sweep began.
  size_t next_ = 0;
  std::vector<NodeId> heap_;  ///< Those that have joined the sweep since.
  std::vector<NodeId> later_;
  NodeId cursor_;  ///< False between sweeps.
};

}  // namespace rewrite
