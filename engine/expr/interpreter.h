// Evaluates expressions and statements. Op calls make detached nodes, so the caller opens a Draft around them.
// What is unknown or cannot be computed is a Datum; only a limit throws.
#pragma once

#include <span>
#include <vector>

#include "engine/expr/environment.h"
#include "engine/expr/marks.h"

namespace rewrite {

using Frame = std::vector<Datum>;

/// Something about a node that an attempt looked at. Only a change to it can give the attempt another outcome.
struct Read {
  enum class Aspect : uint8_t { edges, uses, facts };
  static constexpr size_t kAspects = 3;
  NodeId node;
  Aspect aspect = Aspect::edges;
};

/// What the place of an expression asks of it.
struct Wanted {
  static constexpr size_t kFirst = 0;
  static constexpr size_t kAll = SIZE_MAX;
  /// The element type to give to numbers that nothing else gives one.
  DType dtype = DType::unknown;
  /// Of an op call: its first result, or a list of this many, or of as many as its options give.
  size_t results = kFirst;
};

class Interpreter {
 public:
  Interpreter(Environment& environment, ScopeId scope)
      : environment(environment),
        graph(environment.graph),
        site(scope),
        target(scope),
        most_steps_(static_cast<size_t>(environment.limits.match_steps)) {}

  Environment& environment;
  Graph& graph;
  ScopeId site;    ///< Whose framework and opset the expression sees.
  ScopeId target;  ///< Where it builds nodes.
  std::vector<Read> reads;
  Marks marks;

  Datum evaluate(const Expr& expr, Frame& frame, Wanted wanted = {});
  /// A bool or Unknown.
  Datum test(const Expr& condition, Frame& frame);
  /// Runs a `where` or an assignment, and gives what `test` does; an assignment always holds.
  Datum run(const Statement& statement, Frame& frame);
  /// One Datum for each target of an assignment.
  std::vector<Datum> evaluate_targets(const Statement& statement, Frame& frame, DType dtype = DType::unknown);
  /// Appends the operands of a list or a call, with splats spread out. Gives `none`, or Unknown if one cannot be.
  Datum evaluate_items(std::span<const Expr> operands, Frame& frame, std::vector<Datum>& items);
  /// None if a `where` of the function does not hold.
  std::optional<Datum> call(const Function& function, Frame arguments, Wanted wanted = {});

  const Fact& fact(ValueId value);
  void note(ValueId value, Read::Aspect aspect) { reads.push_back({graph[value].producer, aspect}); }

  /// With every graph value in it replaced by its content: a tensor, symbolic sizes, or Unknown.
  Datum content(const Datum& datum);
  /// `a == b`.
  Datum same(const Datum& a, const Datum& b);
  /// The datum if it is a value of the graph, or else a new constant of that type, or of its natural one; or Unknown.
  Datum to_value(const Datum& datum, DType dtype);

  /// Counts work that has no other bound.
  void spend(size_t steps = 1) {
    if ((steps_ += steps) > most_steps_) overspend();
  }
  void reset(ScopeId scope);

 private:
  [[noreturn]] void overspend() const;
  Datum dispatch(const Expr& expr, Frame& frame, Wanted wanted);
  Datum binary(const Expr& expr, Frame& frame);
  Datum logical(const Expr& expr, Frame& frame);
  Datum comprehend(const Expr& expr, size_t clause, Frame& frame, std::vector<Datum>& items);
  Datum apply_builtin(const Expr& expr, Frame& frame, Wanted wanted);
  Datum apply_function(const Expr& expr, Frame& frame, Wanted wanted);
  Datum first_buildable(const Expr& expr, Frame& frame, Wanted wanted);
  Datum fold(const Expr& expr, Frame& frame, Wanted wanted);
  /// As `content`, but a value stays itself if its content is unknown, or if it has no more than symbolic contents.
  Datum comparable(const Datum& datum, bool symbolic);

  size_t most_steps_;
  size_t steps_ = 0;
  size_t depth_ = 0;
};

}  // namespace rewrite
