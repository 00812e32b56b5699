#include "engine/driver/phase_run.h"

#include <algorithm>
#include <array>

#include "engine/driver/native_names.h"
#include "engine/graph/queries.h"
#include "engine/match/specialise.h"

namespace rewrite {
namespace {

/// Past this many uses, one more or less rarely matters, and waking all who counted them would be quadratic.
constexpr size_t kMostWatchedUses = 64;

bool is_offered(const Node& node) {
  return node.state == NodeState::attached && !node.pinned && node.kind != NodeKind::input;
}

/// False for a constant, however its file spells it.
Op op_of(const Node& node) { return node.is_op() ? node.op : Op(); }

}  // namespace

PhaseRun::PhaseRun(Inference& inference, const RuleSet& rules, std::span<const std::vector<uint32_t>> levels,
                   Applier& applier)
    : inference_(inference), graph_(inference.environment().graph), applier_(applier) {
  for (const std::vector<uint32_t>& members : levels) {
    const auto level = static_cast<uint32_t>(levels_.size());
    levels_.push_back({Queue(graph_)});
    for (const uint32_t index : members) {
      const Rule& rule = rules.rules[index];
      if (const Analysis analysis = rule.native ? analysis_named(native_of(rule.name.text())) : nullptr) {
        analyses_.push_back(analysis);
      } else if (rule.native) {
        levels_.back().natives.push_back(static_cast<uint32_t>(entries_.size()));
        entries_.push_back({.rule = index, .level = level, .native = make_native(native_of(rule.name.text()))});
        if (entries_.back().native->wants_constants())
          levels_.back().natives_of_constants.push_back(levels_.back().natives.back());
      }
      for (const Variant& variant : rule.variants) {
        dormant_.push_back(static_cast<uint32_t>(entries_.size()));
        Entry& entry = entries_.emplace_back(Entry{index, level, &variant});
        entry.plan = std::make_unique<Plan>(variant.match);
        entry.required = entry.plan->required_ops(graph_.framework());
      }
    }
  }
}

void PhaseRun::run(NextStage next_stage) {
  for (const Entry& entry : entries_) {
    if (entry.native != nullptr && next_stage == NextStage::conversion) entry.native->expect_conversion();
  }
  wake_all();
  for (uint32_t level = 0; level < levels_.size();) {
    if (const NodeId node = levels_[level].queue.take()) {
      visit(level, node);
      level = 0;
    } else if (++level == levels_.size() && changed_ && (applier_.take_unwatched() || unwatched_)) {
      changed_ = unwatched_ = false;
      wake_all();
      level = 0;
    }
  }
  for (const Entry& entry : entries_) {
    if (entry.native != nullptr) entry.native->finish(inference_);
  }
  for (const Analysis analysis : analyses_) analysis(inference_);
}

bool PhaseRun::note_op(Op op) {
  if (is_seen(op)) return false;
  if (op.index() >= ops_seen_.size()) ops_seen_.resize(op.index() + 1);
  ops_seen_[op.index()] = 1;
  for (Level& level : levels_) {
    for (const uint32_t entry : level.natives) {
      if (entries_[entry].native->wants(op)) level.index.add(entry, std::array{Entrance{op}});
    }
  }
  return true;
}

bool PhaseRun::activate() {
  const auto has_seen = [&](Op op) { return is_seen(op); };
  return std::erase_if(dormant_, [&](uint32_t index) {
           Entry& entry = entries_[index];
           const bool possible =
               std::ranges::all_of(entry.required, [&](const auto& ops) { return std::ranges::any_of(ops, has_seen); });
           if (!possible) return false;
           entry.specialised = specialise(entry.variant->match, graph_.framework());
           if (entry.specialised != nullptr) entry.plan = std::make_unique<Plan>(*entry.specialised);
           levels_[entry.level].index.add(index, entry.plan->entrances(graph_.framework()));
           return true;
         }) > 0;
}

void PhaseRun::wake(NodeId id) {
  if (!is_offered(graph_[id])) return;
  const Op op = op_of(graph_[id]);
  for (Level& level : levels_) {
    if (level.wants(op) && !level.queue.holds(id)) level.queue.wake(id);
  }
}

void PhaseRun::add_now(NodeId id) {
  if (!is_offered(graph_[id])) return;
  for (Level& level : levels_) {
    if (level.wants(op_of(graph_[id]))) level.queue.add_now(id);
  }
}

void PhaseRun::wake_all() {
  // Which nodes are wanted is known only once all ops are. A large graph is still read just once.
  std::vector<std::pair<NodeId, Op>> offered;
  offered.reserve(graph_.node_capacity());
  for_each_in_order(graph_, [&](NodeId id) {
    const Node& node = graph_[id];
    if (node.is_op() && !is_seen(node.op)) note_op(node.op);
    if (is_offered(node)) offered.emplace_back(id, op_of(node));
  });
  activate();
  for (Level& level : levels_) {
    for (const auto& [id, op] : offered) {
      if (level.wants(op)) level.queue.wake(id);
    }
  }
}

void PhaseRun::visit(uint32_t level, NodeId id) {
  const Node& node = graph_[id];
  const std::span<const uint32_t> candidates =
      node.is_op() ? levels_[level].index.candidates(graph_, node) : levels_[level].natives_of_constants;
  if (candidates.empty()) return;
  applier_.visit(id);
  for (const uint32_t index : candidates) {
    const Entry& entry = entries_[index];
    const bool fired = entry.native != nullptr ? applier_.attempt(entry.rule, *entry.native)
                                               : applier_.attempt(entry.rule, *entry.variant, *entry.plan);
    if (fired) return follow(applier_.changes(), id);
  }
  for (const Read& read : applier_.reads()) watchers_.watch(read, id, level);
}

void PhaseRun::follow(const Changes& changes, NodeId root) {
  changed_ = true;
  bool new_op = false;
  for (const NodeId id : changes.added) new_op = (graph_[id].is_op() && note_op(graph_[id].op)) || new_op;
  if (new_op && activate()) wake_all();
  for (const NodeId id : changes.added) add_now(id);
  for (const NodeId id : changes.moved) {
    for (Level& level : levels_) {
      if (level.queue.holds(id)) level.queue.add_now(id);
    }
  }
  add_now(root);

  const auto release = [&](NodeId id, Read::Aspect aspect) {
    watchers_.release({id, aspect}, [&](NodeId watcher, uint32_t level) {
      if (graph_[watcher].state == NodeState::attached) levels_[level].queue.wake(watcher);
    });
  };
  for (const NodeId id : changes.edited) {
    wake(id);
    release(id, Read::Aspect::edges);
  }
  for (const NodeId id : changes.informed) release(id, Read::Aspect::facts);
  for (const ValueId id : changes.reused) {
    const Value& value = graph_[id];
    if (value.use_count() <= kMostWatchedUses) {
      release(value.producer, Read::Aspect::uses);
    } else if (watchers_.is_watched({value.producer, Read::Aspect::uses})) {
      unwatched_ = true;
    }
  }
}

}  // namespace rewrite
