#include "engine/verify/search/instantiate.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/draft.h"
#include "engine/verify/search/node_drawer.h"

namespace rewrite::search {
namespace {

using Kind = Pattern::Kind;

/// How often the free operands and options of one node are drawn before the instance is given up.
constexpr int kDrawsPerNode = 8;
constexpr int kDeepest = 64;

/// Walks the pattern, and makes each node once its operands are made.
class Instantiation {
 public:
  Instantiation(const RuleSet& rules, const Plan& plan, const Profile& profile, Source& source)
      : plan_(plan),
        profile_(profile),
        source_(source),
        chance_(source.chance),
        graph_(profile.target.framework, profile.target.opset),
        inference_(graph_, rules.definitions, search_limits()),
        drawn_{Frame(plan.match.slots.size()), std::vector<bool>(plan.match.slots.size())},
        drawer_(inference_, plan, profile, source, drawn_) {}

  std::optional<Specimen> run() {
    for (const uint32_t root : plan_.match.roots) {
      if (!make_clause(plan_.match.clauses[root])) return std::nullopt;
    }
    for (const uint32_t index : plan_.each_clauses) {
      for (int64_t count = chance_.between(1, 3); count > 0; --count) {
        make_clause(plan_.match.clauses[index]);
        for (const Slot slot : plan_.match.clauses[index].collected) drawn_.bound[slot] = false;
      }
    }
    return extract();
  }

 private:
  Demand demand_of(const Pattern& pattern) { return resolve(plan_, pattern, profile_.target.framework, chance_); }

  bool make_clause(const Clause& clause) {
    const Demand demand = demand_of(clause.pattern);
    const auto runs = std::ranges::count(clause.results, Kind::run, &Pattern::kind);
    const size_t listed = clause.results.size() - runs;
    const NodeId node = make_node(demand, runs > 0 ? Wanted::kAll : clause.unpacks() ? listed : Wanted::kFirst);
    if (!node || graph_[node].outputs.size() < listed) return false;
    const ValueIds& results = graph_[node].outputs;
    drawn_.bind(demand, results[0]);
    size_t spare = results.size() - listed;
    const ValueId* next = results.begin();
    for (const Pattern& result : clause.results) {
      const size_t length = result.kind == Kind::run ? std::exchange(spare, 0) : 1;
      const Pattern& name = result.kind == Kind::run ? result.children[0] : result;
      if (name.kind == Kind::variable)
        drawn_.bind(name.slot, result.kind == Kind::run ? make_list({next, next + length}) : *next);
      next += length;
    }
    return true;
  }

  /// `none` if it cannot be made.
  Datum make_result(const Demand& demand) {
    if (const Datum* datum = drawn_.known(demand)) return drawn_.bind(demand, *datum);
    if (demand.unpacked != nullptr) {
      return make_clause(*demand.unpacked) && drawn_.known(demand) != nullptr
                 ? drawn_.bind(demand, *drawn_.known(demand))
                 : None{};
    }
    const NodeId node = make_node(demand, Wanted::kFirst);
    return node ? drawn_.bind(demand, graph_[node].outputs[0]) : None{};
  }

  NodeId make_node(const Demand& demand, size_t results) {
    if (demand.core == nullptr || !demand.is_node() || depth_ >= kDeepest) return {};
    ++depth_;
    const std::optional<Sketch> sketch = sketch_of(*demand.core);
    --depth_;
    for (int attempt = 0; sketch && attempt < kDrawsPerNode; ++attempt) {
      const Drawn saved = drawn_;
      Draft draft(graph_);
      Sketch whole = *sketch;
      add_unmentioned(whole);
      if (const NodeId node = drawer_.draw_node(std::move(whole), results, attempt > 1)) {
        draft.keep();
        return node;
      }
      drawn_ = saved;
    }
    return {};
  }

  Op any_op(const Pattern& pattern) {
    const Framework framework = profile_.target.framework;
    const auto fits = [&](Op op) {
      return op.framework() == framework && (pattern.among == nullptr || pattern.among->contains(op));
    };
    std::vector<Op> ops;
    // The ops that a guard names are where it is likeliest to pass, and to be wrong.
    if (chance_.percent(pattern.among == nullptr ? 90 : 25))
      std::ranges::copy_if(source_.words.ops, std::back_inserter(ops), fits);
    if (ops.empty() && pattern.among != nullptr) std::ranges::copy_if(*pattern.among, std::back_inserter(ops), fits);
    if (!ops.empty()) return chance_.one_of(ops);
    return pattern.among == nullptr ? Op(framework, chance_.one_of(op_names(framework))) : Op();
  }

  Op op_for(const Pattern& pattern) {
    if (pattern.kind == Kind::op) return pattern.ops[static_cast<size_t>(profile_.target.framework)];
    const Op op = any_op(pattern);
    return pattern.binds_op ? bound_ops_.try_emplace(pattern.slot, op).first->second : op;
  }

  std::optional<Sketch> sketch_of(const Pattern& pattern) {
    Sketch sketch{op_for(pattern)};
    const Schema* schema = sketch.op ? inference_.environment().schema(sketch.op, profile_.target.opset) : nullptr;
    if (!sketch.op || (schema == nullptr && newest_schema(sketch.op) != nullptr)) return std::nullopt;
    sketch.schema = schema != nullptr ? &schema->newest() : nullptr;
    for (const Pattern& child : pattern.children) {
      if (child.kind == Kind::rest) {
        sketch.rest = demand_of(child);
      } else if (child.kind == Kind::run ? !add_run(sketch, pattern, child) : !add_argument(sketch, child)) {
        return std::nullopt;
      }
    }
    return sketch;
  }

  bool add_argument(Sketch& sketch, const Pattern& child) {
    Demand demand = demand_of(child);
    const bool named = !child.keyword.empty();
    const int position = !named                     ? static_cast<int>(sketch.operands.size())
                         : sketch.schema != nullptr ? sketch.schema->input_position(child.keyword.text())
                                                    : -1;
    if (position < 0) {
      sketch.attributes.emplace_back(child.keyword, std::move(demand));
      return !sketch.attributes.back().second.is_node();
    }
    const bool optional = named && sketch.schema->inputs[position].arity == Arity::optional;
    if (optional && demand.core == nullptr && !demand.constant && chance_.percent(20)) demand.core = &absent_;
    return set_operand(sketch, position, demand);
  }

  bool set_operand(Sketch& sketch, size_t position, const Demand& demand) {
    sketch.operands.resize(std::max(sketch.operands.size(), position + 1), {&absent_});
    sketch.made.resize(sketch.operands.size());
    sketch.operands[position] = demand;
    if (demand.is_node()) sketch.made[position] = make_result(demand);
    // A guard may ask for the op that gives a value, where the pattern does not.
    const bool is_free = !demand.is_node() && demand.core == nullptr && !demand.constant && !demand.slots.empty();
    if (is_free && !source_.words.ops.empty() && position < 2 && chance_.percent(30)) {
      sketch.made[position] = make_result({.core = &any_node_, .slots = demand.slots});
    }
    return !demand.is_node() || sketch.made[position].is<ValueId>();
  }

  bool add_run(Sketch& sketch, const Pattern& pattern, const Pattern& run) {
    const Demand demand = demand_of(run);
    if (demand.unpacked != nullptr || drawn_.known(demand) != nullptr) {
      const Datum made = make_result(demand);
      if (!made.is<List>()) return false;
      for (const Datum& item : *made.as<List>()->items) {
        sketch.operands.emplace_back();
        sketch.made.push_back(item);
      }
      return true;
    }
    const int64_t length = run_length(sketch, pattern);
    if (!demand.slots.empty()) sketch.runs.push_back({demand.slots[0], {sketch.operands.size(), length}});
    for (int64_t i = 0; i < length; ++i) set_operand(sketch, sketch.operands.size(), {});
    return true;
  }

  int64_t run_length(const Sketch& sketch, const Pattern& pattern) {
    const auto single = [](const Pattern& child) {
      return child.keyword.empty() && child.kind != Kind::run && child.kind != Kind::rest;
    };
    const int64_t others = std::ranges::count_if(pattern.children, single);
    if (sketch.schema == nullptr || std::ranges::count(sketch.schema->inputs, Arity::variadic, &Port::arity) > 0) {
      return others > 0 ? chance_.between(0, 2) : chance_.between(1, 3);
    }
    const std::vector<Port>& ports = sketch.schema->inputs;
    const int64_t total = chance_.between(std::ranges::count(ports, Arity::single, &Port::arity), std::ssize(ports));
    return std::max<int64_t>(total - std::max(others, std::ssize(sketch.operands)), 0);
  }

  /// Adds what `**options` stands for.
  void add_unmentioned(Sketch& sketch) {
    if (!sketch.rest || sketch.schema == nullptr || drawn_.known(*sketch.rest) != nullptr) return;
    const size_t share = chance_.one_of<size_t>({0, 25, 50});
    for (const AttributeSchema& attribute : sketch.schema->attributes) {
      const auto is_it = [&](const auto& entry) { return entry.first == attribute.name; };
      if (attribute.derived || std::ranges::any_of(sketch.attributes, is_it)) continue;
      if (!attribute.required && !chance_.percent(share)) continue;
      sketch.attributes.emplace_back(attribute.name, Demand());
      sketch.unmentioned.push_back(attribute.name);
    }
    for (size_t i = sketch.operands.size(); i < sketch.schema->inputs.size(); ++i) {
      const Port& port = sketch.schema->inputs[i];
      if (!port.is_option || (port.arity == Arity::optional && chance_.percent(40))) continue;
      set_operand(sketch, i, {});
      sketch.unmentioned.push_back(port.name);
    }
  }

  /// Whatever nothing reads is an output.
  std::optional<Specimen> extract() {
    std::vector<NodeId> nodes;
    std::vector<ValueId> outputs;
    for (NodeId id{0}; id.index < graph_.node_capacity(); ++id.index) {
      const Node& node = graph_[id];
      nodes.push_back(id);
      std::erase_if(outputs, [&](ValueId value) { return node.inputs.contains(value); });
      if (!node.is_op()) continue;
      for (const ValueId result : node.outputs) {
        if (result == node.outputs[0] || chance_.percent(70)) outputs.push_back(result);
      }
    }
    std::vector<std::pair<ValueId, Symbol>> names;
    for (const Selection& selection : plan_.match.selections) {
      if (const auto* value = drawn_.frame[selection.slot].as<ValueId>()) names.emplace_back(*value, selection.name);
    }
    std::optional<Specimen> specimen = specimen_of(inference_, nodes, outputs, drawn_.inputs, names);
    if (!specimen) return std::nullopt;
    specimen->tidy();
    return specimen;
  }

  const Plan& plan_;
  const Profile& profile_;
  Source& source_;
  Chance& chance_;
  Graph graph_;
  Inference inference_;
  Drawn drawn_;
  NodeDrawer drawer_;
  const Pattern absent_{Kind::none};
  const Pattern any_node_{.kind = Kind::any_op,
                          .children = {{.kind = Kind::run, .children = {{}}}, {.kind = Kind::rest, .children = {{}}}}};
  std::map<Slot, Op> bound_ops_;
  int depth_ = 0;
};

}  // namespace

std::optional<Specimen> instantiate(const RuleSet& rules, const Plan& plan, const Profile& profile, Source& source) {
  try {
    return Instantiation(rules, plan, profile, source).run();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace rewrite::search
