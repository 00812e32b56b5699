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
  struct NameRequest {
    std::string_view base;  ///< The name of the replaced node that a new one leads to.
    std::string_view node;
    size_t first_result = 0;  ///< In `requested_results_`.
  };
  struct OldNames {
    std::string_view node, value;
    bool was_output = false;
  };

  NameRequest& request(NodeId node) { return requests_[node.index - draft_.first_node().index]; }
  void spread_bases();
  void inherit(const Replacement& pair, const OldNames& old_names, Changes& changes);
  void step_aside(const Replacement& pair, const OldNames& old_names, Changes& changes);
  void name_new_node(NodeId node);
  void separate_body_names(std::span<const NodeId> added);
  void apply_mark(NodeId node, std::string_view name);
  std::string_view free_node_name(std::string_view name);

  Graph& graph_;
  const Draft& draft_;
  const Rewrite& rewrite_;
  std::span<const NodeId> new_nodes_;
  bool values_follow_nodes_;
  bool is_needed_;
  SmallVector<NameRequest, 2> requests_;
  SmallVector<std::string_view, 2> requested_results_;
  SmallVector<OldNames, 1> old_names_;
  SmallVector<NodeId, 4> names_handed_on_;  ///< Old nodes whose names have been handed on.
};

}  // namespace rewrite
