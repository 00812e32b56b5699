#include "engine/convert/flat_loops.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/convert/graph_edits.h"
#include "engine/edit/interface.h"
#include "engine/graph/copy.h"
#include "engine/graph/queries.h"

namespace rewrite {
namespace {

bool may_be_recurrent_layer(const Graph& graph, const Node& node) {
  if (!node.op.is(Framework::onnx, "Loop") || node.inputs.size() < 3 || node.inputs[1]) return false;
  const std::vector<NodeId> nodes = graph.nodes(bodies_of(node)[0]);
  return std::ranges::any_of(nodes, [&](NodeId id) { return graph[id].op.is(Framework::onnx, "MatMul"); }) &&
         std::ranges::all_of(nodes, [&](NodeId id) { return !has_bodies(graph[id]); });
}

void flatten_loop(Graph& graph, NodeId id) {
  const Node& loop = graph[id];
  const ScopeId body = bodies_of(loop)[0];
  const NodeId successor = loop.next;
  const auto add = [&](std::string_view op, ValueIds inputs, size_t results) {
    return add_named_node(graph, loop.scope, {Op(Framework::onnx, op, "loop"), std::move(inputs)}, results,
                          fmt::format("{}/{}", loop.name, op), successor);
  };
  std::vector<ValueId> arguments;
  for (size_t i = 0; i < loop.inputs.size(); ++i) {
    const NodeId marker = i < 2 ? add("Index", {loop.inputs[0]}, 1) : add("State", {arguments[0], loop.inputs[i]}, 1);
    arguments.push_back(graph[marker].outputs[0]);
    graph[arguments[i]].declared = graph[graph[body].inputs[i]].declared;
  }
  const uint32_t first_copy = graph.node_capacity();
  const std::vector<ValueId> given = copy_scope(graph, body, loop.scope, arguments);
  for (NodeId copy{first_copy}; copy.index < graph.node_capacity(); ++copy.index)
    attach_named(graph, copy, display_name(graph, copy), successor);

  ValueIds operands;
  for (size_t i = 1; i < given.size(); ++i) {
    if (i + 1 < arguments.size()) operands.push_back(arguments[i + 1]);
    // A value that the body gives twice is copied, since ONNX wants a name for each.
    const Node& producer = graph.producer(given[i]);
    operands.push_back(producer.op.is(Framework::onnx, "Identity") ? producer.inputs[0] : given[i]);
  }
  const auto first_own = static_cast<uint32_t>(operands.size());
  for (const ValueId result : loop.outputs) operands.push_back(result);
  const NodeId results = add("Results", operands, loop.outputs.size());
  for (uint32_t i = 0; i < loop.outputs.size(); ++i) {
    const ValueId own = loop.outputs[i];
    const ValueId flat = graph[results].outputs[i];
    redirect(graph, own, flat);
    graph.set_operand(results, first_own + i, own);
    const std::string_view name = graph[own].name;
    graph.rename(own, graph[flat].name);
    graph.rename(flat, name);
    graph[flat].declared = graph[own].declared;
  }
}

}  // namespace

bool flatten_loops(Graph& graph) {
  std::vector<NodeId> loops = ops_in_order(graph);
  std::erase_if(loops, [&](NodeId id) { return !may_be_recurrent_layer(graph, graph[id]); });
  for (const NodeId id : loops) flatten_loop(graph, id);
  return !loops.empty();
}

}  // namespace rewrite
