#include "engine/driver/queue.h"

#include <algorithm>

#include "engine/graph/fetching.h"
#include "engine/graph/queries.h"

namespace rewrite {

Queue::Place& Queue::place(NodeId node) {
  if (node.index >= places_.size()) [[unlikely]]
    places_.resize(graph_->node_capacity());
  return places_[node.index];
}

bool Queue::is_after(NodeId a, NodeId b) const { return comes_before(*graph_, b, a); }

inline bool Queue::is_current(NodeId node, Place expected) const {
  return places_[node.index] == expected && (*graph_)[node].state == NodeState::attached;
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

NodeId Queue::take_next() {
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
      places_[node.index] = Place::sweep;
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
  places_[cursor_.index] = Place::none;
  return cursor_;
}

}  // namespace rewrite
