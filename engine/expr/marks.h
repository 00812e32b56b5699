// What a replacement says about nodes, besides their edges.
#pragma once

#include <vector>

#include "engine/expr/datum.h"
#include "engine/graph/graph.h"

namespace rewrite {

struct Marks {
  /// The local variables that new nodes were assigned to, in order.
  std::vector<std::pair<NodeId, Symbol>> locals;
  /// The names that `named` gave, to new nodes and old ones.
  std::vector<std::pair<NodeId, Symbol>> names;

  bool allows_interface = false;  ///< The rule says `interface`. Only then are there any of the following.
  std::vector<std::pair<ValueId, Symbol>> new_inputs;  ///< Detached, and of the kind `input`.
  std::vector<std::pair<ValueId, Symbol>> new_outputs;
  std::vector<ValueId> dropped_outputs;  ///< And inputs.

  bool empty() const { return locals.empty() && names.empty() && !allows_interface; }
  /// Quicker than assigning `{}`, which every rewrite would pay for. The binding makes a forgotten member an error.
  void clear() {
    auto& [own_locals, own_names, is_allowed, inputs, outputs, dropped] = *this;
    own_locals.clear();
    own_names.clear();
    is_allowed = false;
    inputs.clear();
    outputs.clear();
    dropped.clear();
  }
};

/// Records the variable's name for the new nodes that `datum` holds.
inline void note_local(Marks& marks, const Graph& graph, const Datum& datum, Symbol name) {
  if (const auto* value = datum.as<ValueId>();
      value != nullptr && graph.producer(*value).state == NodeState::detached) {
    marks.locals.emplace_back(graph[*value].producer, name);
  } else if (const auto* list = datum.as<List>()) {
    for (const Datum& item : *list->items) note_local(marks, graph, item, name);
  }
}

}  // namespace rewrite
