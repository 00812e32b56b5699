// Applies rules to a graph until none can fire.
#pragma once

#include <string>
#include <vector>

#include "engine/commit/rewrite.h"
#include "engine/driver/rule_set.h"
#include "engine/facts/inference.h"

namespace rewrite {

class Legality;

class Observer {
 public:
  virtual ~Observer() = default;
  /// Starts each run. One observer may see several, on other graphs too.
  virtual void before_run(Inference& /*inference*/) {}
  /// Asked of a rewrite that has passed every check. Any answer refuses it, and says why.
  virtual std::string objection(const Rule& /*rule*/, const Rewrite& /*rewrite*/) { return {}; }
  /// An `inexact` rule has matched and did not fire.
  virtual void on_obstacle(const Rule& /*rule*/, NodeId /*site*/, std::string_view /*reason*/) {}
  /// A rewrite that has passed every check and is about to be applied: its old and new nodes are both there, and the
  /// new ones have no names yet. It may throw to stop the run.
  virtual void before_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/) {}
  virtual void after_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/, const Changes& /*changes*/) {}
};

/// A rule whose pattern matched, and which still did not fire.
struct Obstacle {
  enum class Kind : uint8_t {
    missing_fact,  ///< As in UnknownCause.
    uncomputable,
    unbuildable,  ///< The report must say so.
    refused,      ///< It would have broken a guarantee, or the rule's `exclusive` or `once`.
  };
  uint32_t rule = 0;
  Kind kind = Kind::refused;
  Span span;
  std::string node;  ///< The first site, as `describe` gives it.
  std::string reason;
  size_t sites = 1;
};

/// Nodes that a target or an opset does not allow for one cause, and that no chain of rules could lower. Printable.
struct IllegalNodes {
  std::string cause;
  std::vector<std::string> nodes;
  // The rest is about the first of them.
  std::vector<std::string> tried;           ///< Each rule that matched, and why it led nowhere.
  std::vector<std::string> disabled_rules;  ///< With these, it could be lowered.
  bool has_dynamic_shape = false;
};

struct Report {
  std::vector<size_t> counts;         ///< For each rule of the set: how often it fired, or warned.
  std::vector<std::string> warnings;  ///< Whole lines, printable.
  /// At most one for each rule and kind, and only for sites that are still in the graph at the end.
  std::vector<Obstacle> obstacles;
  std::vector<IllegalNodes> illegal;
};

/// What follows a run.
enum class NextStage : uint8_t { none, conversion };

/// These rules, given by position in the set, in the order in which they run: by phase, level and source.
std::vector<uint32_t> running_order(const RuleSet& rules, std::span<const uint32_t> running);

/// Throws an Error: `answer_is_no` for a `fail` rule or rules that never settle, `bad_input` for a limit.
/// The graph is then valid, but only partly rewritten. Without `legality`, the phase `lower` is like any other.
Report run_rules(Inference& inference, const RuleSet& rules, std::span<const uint32_t> running,
                 Observer* observer = nullptr, NextStage next_stage = NextStage::none, Legality* legality = nullptr);

}  // namespace rewrite
