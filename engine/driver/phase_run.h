// Runs the rules of one phase to their fixed point. The lowest level that has a node to look at always goes first.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/driver/analyses/analyses.h"
#include "engine/driver/applier.h"
#include "engine/driver/queue.h"
#include "engine/driver/watchers.h"
#include "engine/match/index.h"

namespace rewrite {

class PhaseRun {
 public:
  /// `levels` lists the rules of each level, in source order.
  PhaseRun(Inference& inference, const RuleSet& rules, std::span<const std::vector<uint32_t>> levels, Applier& applier);

  void run(NextStage next_stage);

 private:
  /// One row of a rule, or a native.
  struct Entry {
    uint32_t rule = 0;
    uint32_t level = 0;
    const Variant* variant = nullptr;
    std::unique_ptr<Match> specialised;
    std::unique_ptr<Plan> plan;
    std::unique_ptr<Native> native;
    std::vector<std::vector<Op>> required;
  };
  struct Level {
    Queue queue;
    Index index;  ///< Natives too, at the ops that have been seen.
    std::vector<uint32_t> natives;
    std::vector<uint32_t> natives_of_constants;

    /// A false op stands for a constant.
    bool wants(Op op) const { return op ? index.has_root(op) : !natives_of_constants.empty(); }
  };

  bool is_seen(Op op) const { return op.index() < ops_seen_.size() && ops_seen_[op.index()] != 0; }
  /// Says whether the op is new.
  bool note_op(Op op);
  /// Indexes the entries whose ops the graph now has, and says whether there were any.
  bool activate();
  void wake_all();
  void wake(NodeId id);
  void add_now(NodeId id);
  void visit(uint32_t level, NodeId node);
  void follow(const Changes& changes, NodeId root);

  Inference& inference_;
  Graph& graph_;
  Applier& applier_;
  std::vector<Entry> entries_;
  std::vector<Analysis> analyses_;
  std::vector<Level> levels_;
  /// Entries that need an op that the graph has never had. They cost nothing until it does.
  std::vector<uint32_t> dormant_;
  std::vector<uint8_t> ops_seen_;
  Watchers watchers_;
  bool changed_ = false;    ///< Since all nodes were last woken.
  bool unwatched_ = false;  ///< A change may have gone unnoticed by an attempt that it bears on.
};

}  // namespace rewrite
