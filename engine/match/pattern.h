// Checked patterns. Named patterns are already expanded, and share the frame of the rule that uses them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/expr/expr.h"
#include "engine/match/op_set.h"

namespace rewrite {

struct Pattern {
  enum class Kind : uint8_t {
    any,           ///< `_`.
    variable,      ///< Binds `slot`, or must agree with it.
    none,          ///< An absent input or option.
    equal,         ///< A number, string, type, param or other expression: `exprs[0]`.
    near,          ///< `~exprs[0]`.
    list,          ///< `[children]`.
    run,           ///< `*child`, where the child is `any` or a `variable`: in a list, among inputs, or among results.
    constrained,   ///< `children[0]: const types [children[1]]`; the second child, a `list`, only with a shape.
    alternatives,  ///< `a | b`. `x?: const` is `(x: const) | none`.
    op,            ///< `ops(children)`: positional inputs, then those with a `keyword`, then at most one `rest`.
    any_op,        ///< `_(children)`, or a trait or an op variable in place of `_`. See `among` and `binds_op`.
    rest,          ///< `**child`, where the child is `any` or a `variable`.
    expansion,     ///< A named pattern's use, or `(p where c)`. It matches `children[0]`; see `arguments` and
                   ///< `conditions`.
    computed,      ///< `children[0] with children[1] = exprs[0]`.
    body,          ///< `graph (children[0]) -> children[1]`, both of kind `list`. Its statements are the Match's.
  };

  Kind kind = Kind::any;
  Span span;
  Symbol keyword;
  Slot slot = 0;
  OpChoice ops;
  std::vector<Pattern> children;
  /// For `constrained`, a type that a param gives, if one does.
  std::vector<Expr> exprs;

  bool constant = false;          ///< `constrained`.
  std::optional<DTypeSet> types;  ///< `constrained`; none for `any`.

  /// `expansion`: the new slots of its parameters. Each has a clause whose pattern is the argument as written.
  /// One that the alternative taken leaves unbound is `none`, and the argument must accept that.
  std::vector<Slot> arguments;
  /// `expansion`: its `where`s, after an assignment for each parameter that only they read. They run once the whole
  /// match is bound.
  std::vector<Statement> conditions;
  /// `computed`: the slots that its expression reads, which must be bound by then. In `(p where c)`, those that the
  /// conditions read, which need not wait once all of them are bound.
  std::vector<Slot> reads;

  OpSet among;            ///< `any_op`.
  bool binds_op = false;  ///< `any_op`: `slot` holds a result of this node, or of an earlier one with the same op.
};

/// One statement of a `match` block, of a named pattern's block, or of a body in `expect`; or an argument of a named
/// pattern. Unless it is a root or `each`, it is matched when one of its results is first bound.
struct Clause {
  Span span;
  /// `any`, `variable` or `run`. One that is no run stands for a value; otherwise they are all of a node's results.
  std::vector<Pattern> results;
  Pattern pattern;
  bool each = false;
  /// A root that need be no op. It is held against values, and not against nodes, and needs no link to other roots.
  bool at_value = false;
  /// `each`: the slots that become lists: its results', and those that only its pattern binds.
  std::vector<Slot> collected;

  bool unpacks() const { return results.size() != 1 || results[0].kind == Pattern::Kind::run; }
};

/// A variable in backquotes, which only the value of that name can bind.
struct Selection {
  Slot slot = 0;
  Symbol name;
  Span span;
};

struct Match {
  std::vector<Clause> clauses;
  /// The clauses whose results no other uses; a use by `each` does not count, and `each` is no root.
  /// The first in the source comes first. In a rule, every later one shares a variable with those before it.
  std::vector<uint32_t> roots;
  /// The `where`s and `let`s, in order.
  std::vector<Statement> conditions;
  /// The name of every slot of the frame, those of `let`s and of the replacement too; empty for one with no name.
  std::vector<Symbol> slots;
  std::vector<Selection> selections;

  bool starts_at_value() const { return !roots.empty() && clauses[roots[0]].at_value; }
};

}  // namespace rewrite
