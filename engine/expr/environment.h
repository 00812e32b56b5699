// The world that expressions run in: one graph, what is known of it, and the definitions of the rule files.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/base/limits.h"
#include "engine/expr/definitions.h"
#include "engine/graph/graph.h"

namespace rewrite {

class Magnitudes;
class Observations;

/// All that expressions learn about values. It answers for the nodes of drafts too.
class Facts {
 public:
  virtual ~Facts() = default;

  /// Valid until the graph changes.
  virtual const Fact& of(ValueId value) = 0;
  /// Why a new node provably breaks its op's specification, or empty.
  virtual std::string fault(NodeId node) = 0;
  /// Runs the new nodes that lead to a value, if all that they read is known. Gives a Tensor or Unknown.
  virtual Datum fold(ValueId value) = 0;
};

/// A param's position in `Definitions::params`, and the expression that overrides its default.
using ParamSetting = std::pair<uint32_t, ClosedExpr>;

class Environment {
 public:
  Environment(Graph& graph, Facts& facts, const Definitions& definitions, const Limits& limits,
              std::vector<ParamSetting> settings);

  Graph& graph;
  Facts& facts;
  const Limits& limits;
  /// Advances with each `random`, so that two calls differ and two runs do not.
  uint64_t random_state = 0;
  /// What values held when the model ran on calibration data; null without data.
  Observations* observations = nullptr;
  /// The bounds that `magnitude` has found; made on first need.
  std::shared_ptr<Magnitudes> magnitudes;

  /// The shipped schema at that opset, or else a declared one; null if there is neither.
  const Schema* schema(Op op, int opset) const {
    if (op && op.index() < schemas_.size() && schemas_[op.index()].opset == opset) return schemas_[op.index()].schema;
    return look_up_schema(op, opset);
  }
  const Schema* schema(const Node& node) const { return schema(node.op, graph[node.scope].opset); }
  /// In the order in which meanings are tried.
  std::span<const OpDeclaration* const> declarations(Op op) const;
  /// By the table of traits, or by a declaration's claim.
  bool has_trait(Op op, Trait trait) const { return rewrite::has_trait(op, trait) || claims(op, trait); }
  bool claims(Op op, Trait trait) const { return op.index() < claims_.size() && claims_[op.index()].contains(trait); }
  const Datum& param(uint32_t position);

 private:
  struct KnownSchema {
    std::optional<int> opset;
    const Schema* schema = nullptr;
  };

  const Schema* look_up_schema(Op op, int opset) const;

  const Definitions& definitions_;
  std::vector<ParamSetting> settings_;
  std::vector<std::optional<Datum>> params_;
  std::vector<TraitSet> claims_;              ///< By `Op::index`.
  mutable std::vector<KnownSchema> schemas_;  ///< By `Op::index`: the last one asked for.
  mutable std::unordered_map<uint32_t, std::vector<const OpDeclaration*>> declarations_;  ///< Of the ops asked for.
};

}  // namespace rewrite
