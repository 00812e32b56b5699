#include "engine/driver/queue.h"

#include <algorithm>

#include "engine/base/prefetch.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

/// A large graph does not fit in the cache, and a sweep skips too many nodes for the processor to foresee the next.
void fetch_ahead(const Graph& graph, std::span<const NodeId> nodes, size_t position) {
  constexpr size_t kAhead = 12;
  if (position + kAhead >= nodes.size()) return;
  const Node& far = graph[nodes[position + kAhead]];
  prefetch(&far);
  prefetch(&far.outputs);
}

/// A visit looks at what the node reads, and at where that comes from. Each step needs the one before to have arrived.
void fetch_inputs_ahead(const Graph& graph, std::span<const NodeId> nodes, size_t position) {
  constexpr size_t kValuesAhead = 6;
  constexpr size_t kProducersAhead = 2;
  constexpr size_t kMostInputs = 2;
  if (position + kValuesAhead >= nodes.size()) return;
  for (size_t i = 0; i < kMostInputs; ++i) {
    if (const ValueIds& far = graph[nodes[position + kValuesAhead]].inputs; i < far.size() && far[i]) {
      prefetch(&graph[far[i]].producer);
      prefetch(&graph[far[i]].fact);
    }
    if (const ValueIds& near = graph[nodes[position + kProducersAhead]].inputs; i < near.size() && near[i])
      prefetch(&graph.producer(near[i]));
  }
}

}  // namespace

Queue::Place& Queue::place(NodeId node) {
  if (node.index >= places_.size()) places_.resize(graph_->node_capacity());
  return places_[node.index];
}

bool Queue::is_after(NodeId a, NodeId b) const { return comes_before(*graph_, b, a); }

bool Queue::is_current(NodeId node, Place expected) {
  return place(node) == expected && (*graph_)[node].state == NodeState::attached;
}

void Queue::wake(NodeId node) {
  if (holds(node)) return;
  if (cursor_ && is_after(node, cursor_)) return add_now(node);
  place(node) = Place::later;
  later_.push_back(node);
}

void Queue::add_now(NodeId node) {
  if (!cursor_) return wake(node);
  place(node) = Place::heap;
  heap_.push_back(node);
  std::ranges::push_heap(heap_, [&](NodeId a, NodeId b) { return is_after(a, b); });
}

NodeId Queue::take() {
  const auto after = [&](NodeId a, NodeId b) { return is_after(a, b); };
  const auto pop_heap = [&] {
    std::ranges::pop_heap(heap_, after);
    const NodeId top = heap_.back();
    heap_.pop_back();
    return top;
  };
  while (next_ < sweep_.size() && !is_current(sweep_[next_], Place::sweep)) fetch_ahead(*graph_, sweep_, next_++);
  while (!heap_.empty() && !is_current(heap_.front(), Place::heap)) pop_heap();
  if (next_ == sweep_.size() && heap_.empty()) {
    cursor_ = {};
    if (later_.empty()) return {};
    sweep_.clear();
    next_ = 0;
    bool sorted = true;
    for (size_t i = 0; i < later_.size(); ++i) {
      fetch_ahead(*graph_, later_, i);
      const NodeId node = later_[i];
      if (!is_current(node, Place::later)) continue;
      place(node) = Place::sweep;
      sorted = sorted && (sweep_.empty() || is_after(node, sweep_.back()));
      sweep_.push_back(node);
    }
    later_.clear();
    if (!sorted) std::ranges::sort(sweep_, [&](NodeId a, NodeId b) { return is_after(b, a); });
    if (sweep_.empty()) return {};
  }
  const bool from_heap = !heap_.empty() && (next_ == sweep_.size() || is_after(sweep_[next_], heap_.front()));
  if (!from_heap) {
    fetch_ahead(*graph_, sweep_, next_);
    fetch_inputs_ahead(*graph_, sweep_, next_);
  }
  cursor_ = from_heap ? pop_heap() : sweep_[next_++];
  place(cursor_) = Place::none;
  return cursor_;
}

}  // namespace rewrite
