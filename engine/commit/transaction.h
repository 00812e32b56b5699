// The one way in which rules change a graph. `prepare` checks a rewrite against the engine's guarantees, and changes
// nothing but its draft; `apply` then cannot fail.
#pragma once

#include <string>
#include <vector>

#include "engine/commit/rewrite.h"
#include "engine/facts/inference.h"
#include "engine/graph/draft.h"

namespace rewrite {

enum class Refusal : uint8_t {
  none,
  replaces_nothing,
  replaces_twice,
  rebuilds,
  changes_type,
  changes_quantization,
  loses_output_name,
  loses_reference,
  not_exclusive,
  repeats_state,
  erases_used_node,
  not_cheaper,
  makes_cycle,
};

class Transaction {
 public:
  Transaction(Inference& inference, Draft& draft, Rewrite& rewrite)
      : inference_(inference),
        graph_(inference.environment().graph),
        draft_(draft),
        rewrite_(rewrite),
        scope_(graph_[rewrite.root].scope) {}

  Refusal prepare();
  /// Why `prepare` refused, in the user's terms.
  std::string explain(Refusal refusal) const;

  void apply(Changes& changes);

 private:
  // transaction_checks.cpp
  Refusal check(const ReplaceValues& action);
  Refusal check(const EraseNode& action) const;
  Refusal check(const DropControls& action) const;
  Refusal settle_replacements();
  Refusal check_types();
  void collect_controls();
  Refusal add_carriers();
  bool can_take_output_name(const Replacement& replacement) const;
  bool loses_timing(const Replacement& replacement) const;
  Refusal check_output_nodes();
  bool is_rebuild() const;
  void collect_new_nodes();
  Refusal check_references();
  Refusal check_survivors(bool exclusive);
  Refusal find_place();
  bool is_replaced(ValueId value) const;

  // transaction.cpp
  void insert_nodes(Changes& changes);
  void rewire(Changes& changes);
  void inherit_facts(std::vector<NodeId>& stale, Changes& changes);

  Inference& inference_;
  Graph& graph_;
  Draft& draft_;
  Rewrite& rewrite_;
  ScopeId scope_;
  SmallVector<ValueId, 4> replaced_;  ///< Sorted.
  ValueIds controls_;
  SmallVector<NodeId, 8> new_nodes_;  ///< Those that are needed, in the order in which they were made.
  std::vector<NodeId> moved_;         ///< Old nodes that must go ahead of the new ones, in order.
  NodeId successor_;                  ///< The new nodes go before it.
  Replacement culprit_;               ///< What a refusal is about.
};

std::string explain_not_exclusive(const Graph& graph, ValueId survivor);

using PendingNodes = SmallVector<NodeId, 8>;

/// Removes those of the nodes that have no users, and then whatever only they used. Inputs stay.
void remove_unused(Graph& graph, PendingNodes nodes, Changes& changes);

}  // namespace rewrite
