// Uses of the matcher that change nothing: searching a graph, and checking a test's `expect`.
#pragma once

#include <string>
#include <vector>

#include "engine/expr/environment.h"
#include "engine/match/pattern.h"

namespace rewrite {

struct Found {
  NodeId root;
  std::vector<NodeId> nodes;
  /// Each named variable with its value.
  std::vector<std::pair<Symbol, Datum>> bindings;
};

/// The first match at each node that has one, in graph order.
std::vector<Found> find_matches(Environment& environment, const Match& match);

/// The furthest that a search got before it failed, in the user's terms.
struct Miss {
  int progress = -1;  ///< How many patterns and conditions had held.
  Span span;          ///< What failed.
  NodeId node;        ///< Where, if at a node.
  std::string reason;
};

/// Whether the match holds and accounts for every op of the graph; if not, why. `bound` gives values to the variables
/// of those names: a ValueId, or the Tensor of a constant that may be gone.
std::optional<Miss> unmet_expectation(Environment& environment, const Match& match,
                                      std::span<const std::pair<std::string, Datum>> bound);

}  // namespace rewrite
