// Builtins that look at the nodes around a value, for rules about more nodes than a pattern can spell out.
// Like op patterns, they see no node that is pinned or lies in another scope.
#include <fmt/core.h>

#include <algorithm>

#include "engine/expr/builtin_families.h"
#include "engine/expr/convert.h"
#include "engine/expr/interpreter.h"
#include "engine/graph/queries.h"
#include "engine/ops/schema.h"

namespace rewrite {
namespace {

/// How many nodes one call looks through, so that a rule's work at each node is bounded.
constexpr size_t kMostNodes = 64;

/// `names` is an op's name, a trait, or a list of those.
bool has_name(const Interpreter& in, const Node& node, const Datum& names) {
  if (const auto* trait = names.as<Trait>()) return in.environment.has_trait(node.op, *trait);
  if (const auto* name = names.as<Symbol>()) return node.op.is(node.op.framework(), name->text());
  const auto* list = names.as<List>();
  return list != nullptr &&
         std::ranges::any_of(*list->items, [&](const Datum& name) { return has_name(in, node, name); });
}

bool is_visible(const Interpreter& in, const Node& node) {
  return node.is_op() && node.scope == in.site && !node.pinned;
}

Datum is_op(Interpreter& in, Arguments args) {
  const auto* value = args[0].as<ValueId>();
  if (value == nullptr) return false;
  const Node& node = in.graph.producer(*value);
  return is_visible(in, node) && has_name(in, node, args[1]);
}

template <Datum (*kRun)(Interpreter&, ValueId, Arguments)>
Datum on_result(Interpreter& in, Arguments args) {
  const auto* value = args[0].as<ValueId>();
  if (value == nullptr || !is_visible(in, in.graph.producer(*value))) return not_a("the result of an op", args[0]);
  in.note(*value, Read::Aspect::edges);
  return kRun(in, *value, args.subspan(1));
}

Datum inputs(Interpreter& in, ValueId value, Arguments /*rest*/) {
  std::vector<Datum> items;
  for (const ValueId input : in.graph.producer(value).inputs) items.push_back(input ? Datum(input) : None{});
  return make_list(std::move(items));
}

Datum is_ordered(Interpreter& in, ValueId value, Arguments /*rest*/) {
  const Node& node = in.graph.producer(value);
  const Schema* schema = node.op.conventions().has_references ? in.environment.schema(node) : nullptr;
  return !node.controls.empty() || (schema != nullptr && std::ranges::any_of(schema->outputs, &Port::is_reference));
}

Datum attribute(Interpreter& in, ValueId value, Arguments rest) {
  const auto* name = rest[0].as<Symbol>();
  if (name == nullptr) return not_a("a name", rest[0]);
  const AttributeValue* found = find_attribute(in.graph.producer(value).attributes, *name);
  return found != nullptr ? from_attribute(*found) : None{};
}

Datum readers(Interpreter& in, Arguments args) {
  if (!args[0].is<ValueId>()) return not_a("a value of the graph", args[0]);
  std::vector<ValueId> passed{*args[0].as<ValueId>()};
  std::vector<Datum> found;
  for (size_t next = 0; next != passed.size();) {
    const Value& value = in.graph[passed[next]];
    in.note(passed[next++], Read::Aspect::uses);
    if (value.uses.size() > kMostNodes) return uncomputable("the value has too many readers to list");
    found.insert(found.end(), value.output_count, None{});
    for (const Use use : value.uses) {
      const Node& node = in.graph[use.node];
      if (!is_visible(in, node) || use.slot >= node.inputs.size() || node.outputs.empty() || !node.outputs[0]) {
        found.emplace_back(None{});
      } else if (!has_name(in, node, args[1]) || passed.size() >= kMostNodes) {
        found.emplace_back(node.outputs[0]);
      } else {
        std::ranges::copy_if(node.outputs, std::back_inserter(passed),
                             [&](ValueId result) { return result && std::ranges::count(passed, result) == 0; });
      }
    }
  }
  return make_list(std::move(found));
}

/// A node, and those before it that exist only for its sake.
struct Cone {
  std::vector<ValueId> results;  ///< Readers before producers.
  struct Source {
    ValueId value;
    size_t reads = 0;
  };
  std::vector<Source> sources;
};

Cone find_cone(Interpreter& in, ValueId tip, const Datum& through) {
  Cone cone;
  const auto take = [&](ValueId result) {
    cone.results.push_back(result);
    in.note(result, Read::Aspect::edges);
    for (const ValueId input : in.graph.producer(result).inputs) {
      if (!input) continue;
      in.spend(cone.sources.size());
      auto source = std::ranges::find(cone.sources, input, &Cone::Source::value);
      if (source == cone.sources.end()) source = cone.sources.insert(source, {input});
      ++source->reads;
    }
  };
  const auto belongs = [&](const Cone::Source& source) {
    const Node& node = in.graph.producer(source.value);
    if (!is_visible(in, node) || node.outputs.size() != 1 || !has_name(in, node, through)) return false;
    in.note(source.value, Read::Aspect::uses);
    return source.reads == in.graph[source.value].use_count();
  };
  take(tip);
  while (cone.results.size() < kMostNodes) {
    const auto inner = std::ranges::find_if(cone.sources, belongs);
    if (inner == cone.sources.end()) break;
    const ValueId result = inner->value;
    cone.sources.erase(inner);
    take(result);
  }
  return cone;
}

Datum sources(Interpreter& in, ValueId value, Arguments rest) {
  if (in.graph.producer(value).inputs.size() > kMostNodes) return uncomputable("the node has too many inputs");
  std::vector<Datum> rows;
  for (const Cone::Source& source : find_cone(in, value, rest[0]).sources) {
    rows.push_back(make_list({source.value, static_cast<int64_t>(source.reads)}));
  }
  return make_list(std::move(rows));
}

Datum recomputed(Interpreter& in, ValueId value, Arguments rest) {
  Graph& graph = in.graph;
  const Cone cone = find_cone(in, value, rest[0]);
  const auto* fresh = rest[1].as<List>();
  if (fresh == nullptr || fresh->items->size() != cone.sources.size()) return not_a("a value for each source", rest[1]);

  std::vector<std::pair<ValueId, ValueId>> copies;
  for (const Cone::Source& source : cone.sources) {
    Datum made = in.to_value((*fresh->items)[copies.size()], in.fact(source.value).type.dtype);
    if (!made.is<ValueId>()) return made;
    copies.emplace_back(source.value, *made.as<ValueId>());
  }
  for (auto old = cone.results.rbegin(); old != cone.results.rend(); ++old) {
    const NodeId original = graph[*old].producer;
    if (graph[original].outputs.size() != 1 || has_bodies(graph[original])) {
      return uncomputable("a node with several results or with a body cannot be recomputed");
    }
    const NodeId id = graph.add_node(in.target, NodeKind::op, graph[original].op);
    graph[id].attributes = graph[original].attributes;
    for (const ValueId input : graph[original].inputs) {
      const auto copy = std::ranges::find(copies, input, &std::pair<ValueId, ValueId>::first);
      graph[id].inputs.push_back(input ? copy->second : input);
    }
    copies.emplace_back(*old, graph.add_result(id));
    if (const std::string fault = in.environment.facts.fault(id); !fault.empty()) {
      return unbuildable(fmt::format("the new {} would be invalid: {}", graph[id].op.short_name(), fault));
    }
  }
  return copies.back().second;
}

}  // namespace

std::vector<Builtin> node_builtins() {
  return {
      define("is_op(x: value | none, ops: op_names) -> bool", is_op,
             "Whether its node's op has that name or trait, or one in a list."),
      define("inputs(x: value) -> [value | none]", on_result<inputs>, "The inputs of its node, as the model has them."),
      define("attribute(x: value, name: attribute_name) -> any", on_result<attribute>,
             "An attribute that its node sets, or else `none`."),
      define("is_ordered(x: value) -> bool", on_result<is_ordered>,
             "Whether its node has control inputs, or gives a reference."),
      define("readers(x: value, through?: op_names) -> [value | none]", readers,
             "For each use, the reader's first result, or `none`. It looks through the ops that are named."),
      define("sources(x: value, through: op_names) -> [[value, int]]", on_result<sources>,
             "A `[value, reads]` pair for each value that it is computed from, through the named ops that serve it "
             "alone."),
      define("recomputed(x: value, through: op_names, values: [value | elements]) -> value", on_result<recomputed>,
             "A copy of the nodes between `sources(x, through)` and `x` that reads `values` in their place.",
             {.replacement_only = true}),
  };
}

}  // namespace rewrite
