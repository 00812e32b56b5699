// Removes the nodes, constants and functions that nothing used even before any rule ran.
#include "engine/driver/natives/natives.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

class RemoveDeadCode final : public Native {
  bool wants(Op /*op*/) const override { return true; }
  bool wants_constants() const override { return true; }

  bool attempt(const NativeSite& site) override {
    if (is_used(site.graph, site.node)) return false;
    // A TensorFlow function runs its stateful nodes whether or not anything reads them.
    if (const Node& node = site.graph[site.node]; node.is_op() && node.op.conventions().runs_unread_effects) {
      const Schema* schema = site.inference.environment().schema(node);
      if (schema == nullptr || schema->stateful) return false;
    }
    Draft draft(site.graph);
    Rewrite rewrite{.root = site.node, .action = EraseNode{}};
    return site.propose(draft, rewrite);
  }

  void finish(Inference& inference) override { remove_uncalled_functions(inference); }
};

void mark_calls(Inference& inference, ScopeId scope, std::vector<bool>& called, std::vector<ScopeId>& pending) {
  const Graph& graph = inference.environment().graph;
  for (NodeId id = graph[scope].first; id; id = graph[id].next) {
    for (const ScopeId body : bodies_of(graph[id])) pending.push_back(body);
    const ScopeId function = graph[id].is_op() ? inference.function(graph[id].op) : ScopeId{};
    if (function && !called[function.index]) pending.push_back(function);
    if (function) called[function.index] = true;
  }
}

}  // namespace

void remove_uncalled_functions(Inference& inference) {
  Graph& graph = inference.environment().graph;
  std::vector<ScopeId> functions = graph.scopes();
  std::erase_if(functions, [&](ScopeId id) {
    return graph[id].kind != ScopeKind::function || inference.function(graph[id].function) != id;
  });
  if (graph.conventions().names_functions_in_attributes || functions.empty()) return;
  std::vector<bool> called(graph.scope_capacity());
  std::vector<ScopeId> pending{Graph::kMain};
  for (const ScopeId function : functions) {
    called[function.index] = graph[function].kept;
    if (graph[function].kept) pending.push_back(function);
  }
  while (!pending.empty()) {
    const ScopeId scope = pending.back();
    pending.pop_back();
    mark_calls(inference, scope, called, pending);
  }
  for (const ScopeId function : functions) {
    if (called[function.index]) continue;
    graph.set_outputs(function, {});
    while (graph[function].last) graph.remove(graph[function].last);
    graph[function].removed = true;
  }
}

std::unique_ptr<Native> make_remove_dead_code() { return std::make_unique<RemoveDeadCode>(); }

}  // namespace rewrite
