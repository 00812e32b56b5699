// Puts the nodes of a called function, or of the branch that an If always takes, in the caller's place.
#include <fmt/core.h>

#include <algorithm>

#include "engine/driver/natives/natives.h"
#include "engine/graph/copy.h"
#include "engine/graph/nesting.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

bool replace_results(const NativeSite& site, Draft& draft, std::span<const ValueId> copies) {
  Rewrite rewrite{site.node, {site.node}};
  const ValueIds& results = site.graph[site.node].outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) continue;
    if (i >= copies.size() || !copies[i]) return false;
    rewrite.replacements.push_back({results[i], copies[i]});
  }
  return site.propose(draft, rewrite);
}

/// A function has an opset of its own, in which an op may be of another version.
bool means_the_same(const Graph& graph, ScopeId scope, int opset) {
  if (graph[scope].opset == opset) return true;
  for (NodeId id = graph[scope].first; id; id = graph[id].next) {
    const Node& node = graph[id];
    if (node.is_op() && find_schema(node.op, graph[scope].opset) != find_schema(node.op, opset)) return false;
    for (const ScopeId body : bodies_of(node)) {
      if (!means_the_same(graph, body, opset)) return false;
    }
  }
  return true;
}

/// Whether the call passes on an attribute of its own caller, who may leave it out: the callee's default then holds,
/// and would be lost with the call.
bool may_need_default(const Node& call, const Scope& callee) {
  return std::ranges::any_of(call.attributes, [&](const Attribute& given) {
    return std::holds_alternative<CallerAttribute>(given.value) &&
           find_attribute(callee.defaults, given.name) != nullptr;
  });
}

class InlineFunctions final : public Native {
  bool wants(Op op) const override { return op.framework() == Framework::onnx && newest_schema(op) == nullptr; }

  bool attempt(const NativeSite& site) override {
    Graph& graph = site.graph;
    const Node& call = graph[site.node];
    const ScopeId function = site.inference.function(call.op);
    if (!function || !means_the_same(graph, function, graph[call.scope].opset)) return false;
    if (graph[function].pinned || graph[outermost_scope(graph, call.scope)].pinned ||
        may_need_default(call, graph[function]))
      return false;
    Draft draft(graph);
    const std::vector<ValueId> copies = copy_scope(graph, function, call.scope, call.inputs, &call.attributes);
    const auto prefix = [&](std::string_view& name) {
      if (!name.empty()) name = graph.keep(fmt::format("{}/{}", display_name(graph, site.node), name));
    };
    for (NodeId id = draft.first_node(); id.index < graph.node_capacity(); ++id.index) {
      if (graph[id].state != NodeState::detached) continue;
      prefix(graph[id].name);
      for (const ValueId result : graph[id].outputs) {
        if (result) prefix(graph[result].name);
      }
    }
    return replace_results(site, draft, copies);
  }

  void finish(Inference& inference) override { remove_uncalled_functions(inference); }
};

class InlineConstantIf final : public Native {
  bool wants(Op op) const override { return op.is(Framework::onnx, "If"); }

  bool attempt(const NativeSite& site) override {
    const Node& node = site.graph[site.node];
    if (node.inputs.size() != 1 || !node.inputs[0]) return false;
    const Tensor condition = site.reader.fact(node.inputs[0]).constant;
    if (!condition || condition.count() != 1 || condition.dtype() != DType::boolean) return false;
    const std::string_view name = condition.integer(0) != 0 ? "then_branch" : "else_branch";
    const AttributeValue* branch = find_attribute(node.attributes, name);
    if (branch == nullptr || !std::holds_alternative<ScopeId>(*branch)) return false;
    Draft draft(site.graph);
    return replace_results(site, draft, copy_scope(site.graph, std::get<ScopeId>(*branch), node.scope, {}));
  }
};

}  // namespace

std::unique_ptr<Native> make_inline_functions() { return std::make_unique<InlineFunctions>(); }
std::unique_ptr<Native> make_inline_constant_if() { return std::make_unique<InlineConstantIf>(); }

}  // namespace rewrite
