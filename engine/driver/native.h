// Rules written in C++. They are queued like any rule, and change the graph through the same transaction.
#pragma once

#include <memory>
#include <string_view>

#include "engine/base/function_ref.h"
#include "engine/commit/rewrite.h"
#include "engine/expr/interpreter.h"
#include "engine/facts/inference.h"
#include "engine/graph/draft.h"

namespace rewrite {

struct NativeSite {
  Inference& inference;
  Graph& graph;
  /// What is read through it wakes the node when it changes. A change of the node's own inputs always does.
  Interpreter& reader;
  NodeId node;
  /// Applies the rewrite unless a guarantee forbids it, and says which.
  FunctionRef<bool(Draft&, Rewrite&)> propose;
};

/// One object serves one run, so it may remember nodes.
class Native {
 public:
  virtual ~Native() = default;
  /// The answer is remembered for the phase. Inputs and pinned nodes are never offered.
  virtual bool wants(Op op) const = 0;
  virtual bool wants_constants() const { return false; }
  /// Returns whether it changed the graph.
  virtual bool attempt(const NativeSite& site) = 0;
  /// Called before its phase, if the graph is to be converted after the run.
  virtual void expect_conversion() {}
  /// Called once, when its phase is over.
  virtual void finish(Inference& /*inference*/) {}
};

/// Null for a name that is no native's.
std::unique_ptr<Native> make_native(std::string_view name);

}  // namespace rewrite
