// The one matcher, with full backtracking. Each step calls `next` for every way in which it holds, until that returns
// true, and then takes its bindings back. So a match exists only while the innermost `next` runs.
// A processor foresees only a few dozen returns, so the common steps hold no closures, and can end in a jump.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/function_ref.h"
#include "engine/expr/interpreter.h"
#include "engine/match/find.h"
#include "engine/match/plan.h"
#include "engine/match/reader_cache.h"

namespace rewrite {

/// Adds the graph's values that the datum is, or holds in lists.
void append_values(const Datum& datum, std::vector<ValueId>& values);

class Matcher {
 public:
  using Next = FunctionRef<bool()>;

  explicit Matcher(Interpreter& interpreter) : in_(interpreter), graph_(interpreter.graph) {}

  /// Tries the matches whose first root is `root`. `accept` may change the graph only if it then returns true.
  /// `result` is for a match that starts at a value.
  bool search(const Plan& plan, NodeId root, Next accept, uint32_t result = 0);
  /// Tries the matches of an `expect`: anywhere, across scopes, pinned nodes too.
  bool search_everywhere(const Plan& plan, std::span<const std::pair<Slot, Datum>> given, Next accept);

  Frame frame;
  std::vector<NodeId> matched;  ///< A node may be listed twice.
  /// Why a condition of the last search was unknown, if one was.
  std::shared_ptr<UnknownCause> cause;
  /// If set, it receives the failure that got furthest. Failures are worded only then.
  Miss* nearest = nullptr;
  /// If set, it must be told of every change to the graph.
  ReaderCache* cache = nullptr;
  /// If not, `matched` may lack the nodes of an `each` that has very many. Listing them would cost more than the rest.
  bool lists_gathered_nodes = true;

 private:
  /// What a pattern is held against.
  struct Subject {
    Datum datum;
    NodeId user;                   ///< The node whose input or option it is.
    int position = -1;             ///< Among that node's inputs.
    bool may_be_none = false;      ///< A plain name accepts its absence.
    DType dtype = DType::unknown;  ///< Of the constant that it is an element of.
    NodeId whole;                  ///< Set when a node is meant, with all its results.
    Symbol option;                 ///< The attribute that it is, or the axis option that it is an element of.
  };
  struct Deferred {
    const Pattern* pattern;
    Subject subject;
  };
  /// A node in the newest spelling.
  struct View {
    NodeId id;
    const Schema* schema = nullptr;
    std::span<Datum> inputs;
    const Attributes* attributes = nullptr;
    Attributes respelled;
  };

  /// The values that a clause shares with those already matched. Its node is at most `depth` below one of them.
  struct Anchors {
    std::vector<ValueId> values;  ///< The first has the most readers.
    uint32_t depth = 0;
  };
  /// One way in which a clause matches a node by itself.
  struct JoinRow {
    NodeId node;
    std::vector<JoinTerm> terms;
    std::vector<Fingerprint> prints;
  };

  // Clauses: matcher.cpp.
  void start(const Plan& plan);
  bool match_anywhere(size_t position, Next next);
  bool match_clause_at(uint32_t clause, NodeId node, Next next, uint32_t result = 0);
  bool match_results(const Clause& clause, NodeId node, Next next);
  /// The first of the slot's triggers, from that position, whose clause has not been entered.
  size_t next_trigger(Slot slot, size_t position) const {
    const auto& clauses = plan_->triggers[slot];
    while (position < clauses.size() && entered_[clauses[position]] != 0) ++position;
    return position;
  }
  bool match_triggered(Slot slot, size_t position, const Subject& subject, Next next);
  bool finish(Next accept);
  bool holds(std::span<const Statement> conditions);
  bool deferred_hold(size_t from);

  // Later roots and `each`: match_readers.cpp.
  bool match_roots(size_t position, Next next);
  bool match_value_root(uint32_t clause, Next next);
  bool match_each(size_t position, Next next);
  Readers::Gathering gather(uint32_t clause, std::span<const NodeId> candidates);
  bool is_current(uint32_t clause, const Anchors& anchors, Readers::Gathering& gathering);
  const Readers::Gathering* cached_gathering(uint32_t clause, const Anchors& anchors, Readers& readers);
  Anchors anchors_of(uint32_t clause) const;
  Readers* cached_readers(uint32_t clause, const Anchors& anchors);
  /// As `readers_of`. If they are many, the next attempt finds them in the cache.
  std::vector<NodeId> linked_nodes(uint32_t clause, const Anchors& anchors);
  std::vector<NodeId> readers_of(uint32_t clause, Anchors anchors);
  std::span<const Use> promising_uses(ValueId value, uint32_t clause, std::vector<Use>& few);

  // The same among very many readers: match_joins.cpp.
  /// Calls `visit` for the nodes that may fit the match so far, until it returns true.
  bool any_indexed_reader(uint32_t clause, const Anchors& anchors, Readers& readers, FunctionRef<bool(NodeId)> visit);
  void update_index(uint32_t clause, const Anchors& anchors, KnownSlots& known, Readers& readers);
  std::vector<NodeId> changed_readers(uint32_t clause, const Anchors& anchors, std::span<const NodeId> changed);
  /// None if a condition rules this way out.
  std::optional<JoinRow> join_row(uint32_t clause, NodeId node, KnownSlots& known_before);
  /// Whether the slot holds what it will in the whole match.
  bool is_final(Slot slot) const;

  // Values: match_values.cpp.
  bool match(const Pattern& pattern, const Subject& subject, Next next);
  bool match_variable(const Pattern& pattern, const Subject& subject, Next next);
  bool admits(const Pattern& variable, const Subject& subject);
  bool agrees_with_bound(const Pattern& variable, const Subject& subject);
  bool bind(Slot slot, const Subject& subject, Next next);
  bool agree(const Datum& a, const Datum& b);
  bool match_equal(const Pattern& pattern, const Subject& subject, Next next);
  bool match_alternatives(const Pattern& pattern, const Subject& subject, Next next);
  /// An `expansion` or a `computed`: its first child, then the rest of it.
  bool match_wrapped(const Pattern& pattern, const Subject& subject, Next next);
  bool match_expansion(const Pattern& pattern, size_t argument, Next next);
  bool match_computed(const Pattern& pattern, const Subject& subject, Next next);
  bool match_constrained(const Pattern& pattern, const Subject& subject, Next next);
  bool match_list(const Pattern& pattern, const Subject& subject, Next next);
  /// `like` is the subject of the first item, but for its datum.
  bool match_items(std::span<const Pattern> patterns, std::span<const Datum> items, const Subject& like, Next next);
  bool match_run(std::span<const Pattern> patterns, std::span<const Datum> items, const Subject& like, Next next);
  bool match_body(const Pattern& pattern, const Subject& subject, Next next);
  bool equals_literal(const Pattern& pattern, const Subject& subject);
  bool broadcasts_unnoticed(const Tensor& tensor, const Subject& subject);

  // Axes: match_axes.cpp.
  /// The name of the option, if the subject is one that holds axes.
  Symbol axis_option(const Subject& subject) const;
  /// Whether the subject holds axes, and `wanted` names the same ones.
  bool same_axes(const Datum& wanted, const Subject& subject);

  // Nodes: match_ops.cpp.
  bool match_op(const Pattern& pattern, const Subject& subject, Next next);
  bool match_node(const Pattern& pattern, NodeId id, Next next);
  bool bind_op(const Pattern& pattern, NodeId id, Next next);
  bool has_bound_op(const Pattern& pattern, NodeId id);
  bool read_view(const Pattern& pattern, View& view, std::vector<Datum>& inputs);
  bool match_inputs(const Pattern& pattern, View& view, Next next);
  /// `patterns` are not empty. `rest` is for a `**` at their end.
  bool match_options(std::span<const Pattern> patterns, const View& view, const Subject& rest, Next next);
  /// The same, where the first has a name.
  bool match_option(std::span<const Pattern> patterns, const View& view, const Subject& rest, Next next);
  bool collect_unmentioned(const Pattern& pattern, const View& view, size_t positional, Datum& rest);

  bool are_bound(std::span<const Slot> slots) const;
  /// Returns false, having noted the reason if it is wanted.
  bool miss(Span span, NodeId node, FunctionRef<std::string()> reason);
  /// `why` may name the subject with `{}`.
  bool miss(const Pattern& pattern, const Subject& subject, std::string_view why);
  /// `why` may name the node with `{0}`, and its opset with `{1}`.
  bool miss(const Pattern& pattern, NodeId node, std::string_view why);
  std::string show(const Datum& datum) const;

  Interpreter& in_;
  Graph& graph_;
  const Plan* plan_ = nullptr;
  bool everywhere_ = false;
  int progress_ = 0;
  std::vector<uint8_t> bound_;    ///< By slot.
  std::vector<uint8_t> entered_;  ///< By clause.
  std::vector<NodeId> roots_;
  std::vector<ValueId> selected_;  ///< The values that selections were last found to name.
  std::vector<Deferred> deferred_;
  std::vector<std::vector<Datum>> view_inputs_;  ///< Of each view that is open; later ones are kept for their capacity.
  size_t open_views_ = 0;

  // Only while one clause is matched by itself, for an index.
  const KnownSlots* rest_of_match_ = nullptr;  ///< The slots that the clauses before it bind.
  bool needs_rest_of_match_ = false;           ///< A way to match could not be followed without them.
  std::vector<Slot> axis_slots_;               ///< These may agree with another spelling.
};

}  // namespace rewrite
