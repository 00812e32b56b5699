#include "engine/driver/replacement.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/expr/builtins_interface.h"
#include "engine/expr/convert.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

/// The type of the first value that is replaced.
DType replaced_dtype(Interpreter& interpreter, const Datum& old) {
  if (const auto* value = old.as<ValueId>()) return interpreter.fact(*value).type.dtype;
  const auto* list = old.as<List>();
  return list != nullptr && !list->items->empty() ? replaced_dtype(interpreter, list->items->front()) : DType::unknown;
}

/// A constant or an input is replaced only by a rule that is about it, and not because a matched node reads it.
bool is_replaceable(const Interpreter& interpreter, ValueId value, const Rewrite& rewrite) {
  const Node& producer = interpreter.graph.producer(value);
  if (producer.scope != interpreter.site) return false;
  if (producer.is_op() || interpreter.marks.allows_interface) return true;
  if (interpreter.graph[value].producer != rewrite.root) return false;
  if (producer.kind == NodeKind::input) fail("a rule that replaces an input must say `interface`");
  return true;
}

/// Gives `none`, or a cause.
Datum pair_up(Interpreter& interpreter, const Datum& old, const Datum& fresh, Rewrite& rewrite) {
  if (fresh.is<Unknown>()) return fresh;
  if (old.is<None>()) return None{};
  if (const auto* olds = old.as<List>()) {
    const std::optional<List> news = as_list(fresh);
    if (!news) return not_a("a list of values", fresh);
    if (news->items->size() != olds->items->size()) {
      return uncomputable(
          fmt::format("{} cannot replace {}", counted(news->items->size(), "value"), olds->items->size()));
    }
    for (size_t i = 0; i < olds->items->size(); ++i) {
      if (Datum failure = pair_up(interpreter, (*olds->items)[i], (*news->items)[i], rewrite); !failure.is<None>())
        return failure;
    }
    return None{};
  }
  const auto* value = old.as<ValueId>();
  if (value == nullptr || !is_replaceable(interpreter, *value, rewrite)) {
    return not_a("the result of a matched node to replace", old);
  }
  const bool keeps_own_type = fresh.is<ValueId>() || (rewrite.retypes() && fresh.is<Tensor>());
  const DType dtype = keeps_own_type ? DType::unknown : replaced_dtype(interpreter, old);
  if (!keeps_own_type && dtype == DType::unknown) {
    return missing(fmt::format("the element type of {} is unknown", quote(interpreter.graph[*value].name)));
  }
  Datum made = interpreter.to_value(fresh, dtype);
  if (!made.is<ValueId>()) return made;
  rewrite.replacements.push_back({*value, *made.as<ValueId>()});
  return None{};
}

Datum run_statement(Interpreter& interpreter, const Statement& statement, Frame& frame, Rewrite& rewrite) {
  const Target& first = statement.targets[0];
  const bool needs_dtype = first.replaces && statement.value.kind != Expr::Kind::variable;
  const DType dtype = needs_dtype ? replaced_dtype(interpreter, frame[first.slot]) : DType::unknown;
  if (statement.targets.size() == 1 && first.replaces && !first.splat) {
    return pair_up(interpreter, frame[first.slot], interpreter.evaluate(statement.value, frame, {dtype}), rewrite);
  }
  std::vector<Datum> parts = interpreter.evaluate_targets(statement, frame, dtype);
  const Builtin* called = statement.value.builtin;
  if ((called == &output_statement() || called == &drop_statement()) && parts[0].is<Unknown>()) return parts[0];
  for (size_t i = 0; i < parts.size(); ++i) {
    const Target& target = statement.targets[i];
    if (target.replaces) {
      if (Datum failure = pair_up(interpreter, frame[target.slot], parts[i], rewrite); !failure.is<None>())
        return failure;
    } else if (!target.name.empty()) {
      note_local(interpreter.marks, interpreter.graph, parts[i], target.name);
      frame[target.slot] = std::move(parts[i]);
    }
  }
  return None{};
}

/// A new constant that stands where a matched node read one that is selected by name takes that name, if it is free.
void hand_on_weight_names(const Graph& graph, const Match& match, const Frame& frame, NodeId first_new,
                          Rewrite& rewrite) {
  for (const Selection& selection : match.selections) {
    const auto* weight = frame[selection.slot].as<ValueId>();
    if (weight == nullptr || !graph[*weight].constant || graph[*weight].use_count() != 1 || graph[*weight].uses.empty())
      continue;
    const Use use = graph[*weight].uses[0];
    for (NodeId id = first_new; id.index < graph.node_capacity(); ++id.index) {
      const Node& node = graph[id];
      if (node.op != graph[use.node].op || use.slot >= node.inputs.size() || !node.inputs[use.slot]) continue;
      const Value& fresh = graph[node.inputs[use.slot]];
      if (!fresh.constant || fresh.producer.index < first_new.index) continue;
      rewrite.marks.names.emplace(rewrite.marks.names.begin(), fresh.producer, Symbol(graph[*weight].name));
      break;
    }
  }
}

void collect_values(const Datum& datum, ValueIds& values) {
  if (const auto* value = datum.as<ValueId>()) values.push_back(*value);
  if (const auto* list = datum.as<List>()) {
    for (const Datum& item : *list->items) collect_values(item, values);
  }
}

}  // namespace

std::shared_ptr<UnknownCause> build_replacement(Interpreter& interpreter, const Variant& variant, Frame& frame,
                                                Rewrite& rewrite, bool edits_interface) {
  const NodeId first_new{interpreter.graph.node_capacity()};
  interpreter.marks.clear();
  interpreter.marks.allows_interface = edits_interface;
  for (const Statement& statement : variant.replacement) {
    const Datum outcome = run_statement(interpreter, statement, frame, rewrite);
    if (const auto* doubted = outcome.as<Unknown>()) {
      if (doubted->cause->span.file == nullptr) doubted->cause->span = statement.value.span;
      return doubted->cause;
    }
  }
  rewrite.marks.clear();
  if (!interpreter.marks.empty()) std::swap(rewrite.marks, interpreter.marks);
  hand_on_weight_names(interpreter.graph, variant.match, frame, first_new, rewrite);
  return nullptr;
}

ValueId result_used_elsewhere(const Graph& graph, const Variant& variant, const Frame& frame, const Rewrite& rewrite) {
  ValueIds replaced;
  for (const Statement& statement : variant.replacement) {
    for (const Target& target : statement.targets) {
      if (target.replaces) collect_values(frame[target.slot], replaced);
    }
  }
  std::ranges::sort(replaced);
  std::vector<NodeId> matched = rewrite.matched;
  std::ranges::sort(matched);
  const auto is_outside = [&](Use use) {
    return !std::ranges::binary_search(matched, ancestor_in(graph, use.node, graph[rewrite.root].scope));
  };
  for (const NodeId id : rewrite.matched) {
    for (const ValueId result : graph[id].outputs) {
      if (!result || std::ranges::binary_search(replaced, result)) continue;
      if (graph[result].output_count > 0 || std::ranges::any_of(graph[result].uses, is_outside)) return result;
    }
  }
  return {};
}

}  // namespace rewrite
