// The Matcher's search for later roots and for the nodes of an `each`, among the readers of what is already matched.
#include <algorithm>

#include "engine/base/sort_unique.h"
#include "engine/expr/equality.h"
#include "engine/graph/queries.h"
#include "engine/match/matcher.h"
#include "engine/match/selections.h"

namespace rewrite {
namespace {

/// Up to this many readers, it is quickest to try them all.
constexpr size_t kFewReaders = 64;
constexpr size_t kMostGatherings = 8;

void remember(Readers::Gathering& gathering, std::span<const Read> reads) {
  for (const Read& read : reads) gathering.reads.emplace(read.node.index, read.aspect);
}

}  // namespace

void append_values(const Datum& datum, std::vector<ValueId>& values) {
  if (const auto* value = datum.as<ValueId>()) values.push_back(*value);
  if (const auto* list = datum.as<List>()) {
    for (const Datum& item : *list->items) append_values(item, values);
  }
}

bool Matcher::match_roots(size_t position, Next next) {
  if (position == plan_->match.roots.size()) return match_each(0, next);
  const uint32_t clause = plan_->match.roots[position];
  if (plan_->match.clauses[clause].at_value)
    return match_value_root(clause, [&] { return match_roots(position + 1, next); });
  const auto try_root = [&](NodeId node) {
    if (std::ranges::count(roots_, node) > 0) return false;
    roots_.push_back(node);
    const bool done = match_clause_at(clause, node, [&] { return match_roots(position + 1, next); });
    roots_.pop_back();
    return done;
  };
  const Anchors anchors = anchors_of(clause);
  Readers* readers = cached_readers(clause, anchors);
  if (readers != nullptr ? any_indexed_reader(clause, anchors, *readers, try_root)
                         : std::ranges::any_of(linked_nodes(clause, anchors), try_root))
    return true;
  return miss(plan_->match.clauses[clause].span, roots_[0],
              [] { return std::string("no other node fits this statement"); });
}

/// Nothing links it to the other roots, so it is one of the named values, the inputs or the outputs.
bool Matcher::match_value_root(uint32_t clause, Next next) {
  std::vector<ValueId> values;
  for (const Selection& selection : plan_->match.selections) {
    const auto is_it = [&](ValueId value) {
      return value.index < graph_.value_capacity() && graph_.producer(value).state == NodeState::attached &&
             is_selected_by(graph_, value, selection.name);
    };
    const auto known = std::ranges::find_if(selected_, is_it);
    const ValueId value = known != selected_.end() ? *known : selected_value(graph_, selection.name);
    if (value && known == selected_.end()) selected_.push_back(value);
    if (value && graph_.scope_of(value) == in_.site) values.push_back(value);
  }
  for (const auto* listed : {&graph_[in_.site].inputs, &graph_[in_.site].outputs})
    values.insert(values.end(), listed->begin(), listed->end());
  return std::ranges::any_of(values, [&](ValueId value) {
    return match_clause_at(clause, graph_[value].producer, next, graph_[value].index);
  });
}

bool Matcher::match_each(size_t position, Next next) {
  if (position == plan_->each_clauses.size()) return finish(next);
  // To explain a miss, the conditions keep their turn.
  const auto early = std::span(plan_->match.conditions).first(nearest == nullptr ? plan_->early_conditions : 0);
  if (position == 0 && !holds(early)) return false;
  const uint32_t clause = plan_->each_clauses[position];
  const Anchors anchors = anchors_of(clause);
  Readers* readers = cached_readers(clause, anchors);
  Readers::Gathering fresh;
  if (readers == nullptr) fresh = gather(clause, linked_nodes(clause, anchors));
  const Readers::Gathering* found = readers != nullptr ? cached_gathering(clause, anchors, *readers) : &fresh;
  if (found == nullptr) return false;

  const std::vector<Slot>& slots = plan_->match.clauses[clause].collected;
  for (size_t i = 0; i < slots.size(); ++i) {
    frame[slots[i]] = found->columns[i];
    bound_[slots[i]] = 1;
  }
  // Only a match that is accepted needs all its nodes.
  const bool done = match_each(position + 1, [&] {
    const size_t before = matched.size();
    if (readers == nullptr || lists_gathered_nodes)
      matched.insert(matched.end(), found->nodes.begin(), found->nodes.end());
    const bool accepted = next();
    matched.resize(before);
    return accepted;
  });
  for (const Slot slot : slots) {
    frame[slot] = None{};
    bound_[slot] = 0;
  }
  return done;
}

Readers::Gathering Matcher::gather(uint32_t clause, std::span<const NodeId> candidates) {
  const std::vector<Slot>& slots = plan_->match.clauses[clause].collected;
  const auto matched_before = std::ssize(matched);
  const size_t deferred_before = deferred_.size();
  std::vector<std::vector<Datum>> columns(slots.size());
  Readers::Gathering gathering;
  for (const NodeId node : candidates) {
    match_clause_at(clause, node, [&] {
      if (!deferred_hold(deferred_before)) return false;
      for (size_t i = 0; i < slots.size(); ++i) columns[i].push_back(frame[slots[i]]);
      gathering.nodes.insert(gathering.nodes.end(), matched.begin() + matched_before, matched.end());
      return true;
    });
  }
  for (std::vector<Datum>& column : columns) gathering.columns.push_back(make_list(std::move(column)));
  return gathering;
}

/// Whether the commits since it was gathered have left its nodes alone, and made no other node match.
bool Matcher::is_current(uint32_t clause, const Anchors& anchors, Readers::Gathering& gathering) {
  const auto touched = std::span(cache->touched).subspan(std::exchange(gathering.touches_seen, cache->touched.size()));
  const auto changed = std::span(cache->changed).subspan(std::exchange(gathering.changes_seen, cache->changed.size()));
  const auto was_read = [&](const Read& read) { return gathering.reads.contains({read.node.index, read.aspect}); };
  if (anchors.values.size() > 1) return changed.empty();
  if (std::ranges::any_of(touched, was_read)) return false;
  const std::vector<NodeId> newcomers = changed_readers(clause, anchors, changed);
  const size_t reads_before = in_.reads.size();
  const bool none_matches = gather(clause, newcomers).nodes.empty();
  remember(gathering, std::span(in_.reads).subspan(reads_before));
  return none_matches;
}

/// Null if the conditions cannot hold.
const Readers::Gathering* Matcher::cached_gathering(uint32_t clause, const Anchors& anchors, Readers& readers) {
  KnownSlots known = bound_;
  if (!may_hold(in_, plan_->match.conditions, frame, known)) return nullptr;
  known.assign(known.size(), 0);
  std::vector<Datum> given(anchors.values.begin(), anchors.values.end());
  for (const Slot slot : plan_->slots_used[clause]) {
    known[slot] = bound_[slot];
    if (bound_[slot] != 0) given.push_back(frame[slot]);
  }
  std::vector<Readers::Gathering>& earlier = readers.gatherings;
  const auto same = std::ranges::find_if(earlier, [&](const Readers::Gathering& other) {
    return std::ranges::equal(given, other.given, [](const Datum& a, const Datum& b) { return is_true(equals(a, b)); });
  });
  if (same != earlier.end()) {
    if (same->is_refused) return nullptr;
    if (is_current(clause, anchors, *same)) return &*same;
    earlier.erase(same);
  }

  std::vector<NodeId> candidates;
  any_indexed_reader(clause, anchors, readers, [&](NodeId node) { return candidates.push_back(node), false; });
  sort_unique(candidates, [&](NodeId a, NodeId b) { return comes_before(graph_, a, b); });
  if (earlier.size() == kMostGatherings) earlier.erase(earlier.begin());
  const size_t reads_before = in_.reads.size();
  Readers::Gathering& gathering = earlier.emplace_back(gather(clause, candidates));
  remember(gathering, std::span(in_.reads).subspan(reads_before));
  for (const NodeId node : gathering.nodes) gathering.reads.emplace(node.index, Read::Aspect::edges);
  gathering.touches_seen = cache->touched.size();
  gathering.given = std::move(given);
  gathering.changes_seen = cache->changed.size();
  Frame trial = frame;
  const std::vector<Slot>& slots = plan_->match.clauses[clause].collected;
  for (size_t i = 0; i < slots.size(); ++i) {
    trial[slots[i]] = gathering.columns[i];
    known[slots[i]] = 1;
  }
  gathering.is_refused = !may_hold(in_, plan_->match.conditions, trial, known);
  return gathering.is_refused ? nullptr : &gathering;
}

Matcher::Anchors Matcher::anchors_of(uint32_t clause) const {
  Anchors anchors;
  const Link* best = nullptr;
  for (const Link& link : plan_->links[clause]) {
    if (bound_[link.slot] == 0) continue;
    append_values(frame[link.slot], anchors.values);
    anchors.depth = std::max(anchors.depth, link.depth);
    // A constant may be matched by an equal one, so it cannot be the only way in.
    const auto* value = frame[link.slot].as<ValueId>();
    if (link.certain && value != nullptr && !graph_[*value].constant && (best == nullptr || link.depth < best->depth))
      best = &link;
  }
  if (best != nullptr) return {{*frame[best->slot].as<ValueId>()}, best->depth};
  if (anchors.values.empty()) {
    for (const Datum& datum : frame) append_values(datum, anchors.values);
    anchors.depth = 1;
  }
  sort_unique(anchors.values);
  const auto busiest = std::ranges::max_element(anchors.values, {}, [&](ValueId id) { return graph_[id].uses.size(); });
  if (busiest != anchors.values.end()) std::iter_swap(anchors.values.begin(), busiest);
  return anchors;
}

/// Null unless an earlier attempt has found that the first anchor has many.
Readers* Matcher::cached_readers(uint32_t clause, const Anchors& anchors) {
  if (cache == nullptr || cache->readers.empty() || nearest != nullptr || anchors.values.empty()) return nullptr;
  const auto found = cache->readers.find({plan_->serial, clause, in_.site.index, anchors.values[0].index, bound_});
  return found != cache->readers.end() ? &found->second : nullptr;
}

std::vector<NodeId> Matcher::linked_nodes(uint32_t clause, const Anchors& anchors) {
  std::vector<NodeId> nodes = readers_of(clause, anchors);
  if (cache != nullptr && nodes.size() > kFewReaders) {
    cache->readers.try_emplace({plan_->serial, clause, in_.site.index, anchors.values[0].index, bound_});
  }
  return nodes;
}

/// At least the nodes of the scope that the clause can match, in order.
std::vector<NodeId> Matcher::readers_of(uint32_t clause, Anchors anchors) {
  auto [values, depth] = std::move(anchors);
  std::vector<NodeId> nodes;
  // With `as`, the clause's own result may be the value that it shares.
  if (depth == 0 && !values.empty()) nodes.push_back(graph_[values[0]].producer);
  for (; depth > 0; --depth) {
    sort_unique(values);
    for (const ValueId value : std::exchange(values, {})) {
      in_.note(value, Read::Aspect::uses);
      std::vector<Use> few;
      const std::span<const Use> uses = depth == 1 ? promising_uses(value, clause, few) : std::span(graph_[value].uses);
      in_.spend(uses.size());
      for (const Use use : uses) {
        const Node& user = graph_[use.node];
        if ((user.scope != in_.site && !everywhere_) || use.slot >= user.inputs.size()) continue;
        nodes.push_back(use.node);
        if (depth > 1)
          std::ranges::copy_if(user.outputs, std::back_inserter(values),
                               [](ValueId result) { return static_cast<bool>(result); });
      }
    }
  }
  sort_unique(nodes, [&](NodeId a, NodeId b) { return comes_before(graph_, a, b); });
  return nodes;
}

/// At least those uses whose nodes the clause can match. Of very many, they are gathered in `few`.
std::span<const Use> Matcher::promising_uses(ValueId value, uint32_t clause, std::vector<Use>& few) {
  if (graph_[value].uses.size() <= kFewReaders || nearest != nullptr) return graph_[value].uses;
  const std::optional<std::vector<Op>> ops = plan_->ops_of(clause, graph_[in_.site].framework);
  if (!ops) return graph_[value].uses;
  for (const Op op : *ops) std::ranges::copy(graph_.uses_by(value, op), std::back_inserter(few));
  return few;
}

}  // namespace rewrite
