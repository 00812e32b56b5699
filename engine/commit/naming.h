// Names the nodes and values of a rewrite, as the rule language lays down.
#pragma once

#include <span>

#include "engine/commit/rewrite.h"
#include "engine/graph/draft.h"

namespace rewrite {

class Naming {
 public:
  /// Before the rewrite is applied: notes the old names, and those that copied nodes would like to keep.
  Naming(Graph& graph, const Draft& draft, const Rewrite& rewrite, std::span<const NodeId> new_nodes);

  /// After it, when the nodes that died have given up their names.
  void give_names(Changes& changes);

 private:
  struct Wish {
    std::string_view base;  ///< The name of the replaced node that a new one leads to.
    std::string_view node;
    size_t first_result = 0;  ///< In `wished_results_`.
  };
  struct Legacy {
    std::string_view node, value;
    bool was_output = false;
  };

  Wish& wish(NodeId node) { return wishes_[node.index - draft_.first_node().index]; }
  void spread_bases();
  void inherit(const Replacement& pair, const Legacy& legacy, Changes& changes);
  void step_aside(const Replacement& pair, const Legacy& legacy, Changes& changes);
  void name_new_node(NodeId node);
  void separate_body_names(std::span<const NodeId> added);
  void apply_mark(NodeId node, std::string_view name);
  std::string_view free_node_name(std::string_view name);

  Graph& graph_;
  const Draft& draft_;
  const Rewrite& rewrite_;
  std::span<const NodeId> new_nodes_;
  bool values_follow_nodes_;
  SmallVector<Wish, 2> wishes_;
  SmallVector<std::string_view, 2> wished_results_;
  SmallVector<Legacy, 1> legacies_;
  SmallVector<NodeId, 4> bequeathed_;  ///< Old nodes whose names have been handed on.
};

}  // namespace rewrite
