#include "engine/graph/graph.h"

#include <doctest/doctest.h>

#include <set>

#include "engine/base/error.h"
#include "engine/graph/draft.h"
#include "engine/graph/invariants.h"
#include "engine/graph/order.h"

using namespace rewrite;

namespace {

NodeId add_neg(Graph& graph, std::string_view name, ValueId input = {}) {
  const NodeId node = graph.add_node(Graph::kMain, NodeKind::op, Op(Framework::onnx, "Neg"), name);
  graph[node].inputs.push_back(input);
  graph.add_result(node, name);
  return node;
}

}  // namespace

TEST_CASE("labels stay in order however often one place is inserted at") {
  Graph graph(Framework::onnx, 21);
  const ValueId x = graph.add_input(Graph::kMain, "x", nullptr);
  NodeId place = add_neg(graph, "last", x);
  graph.attach(place);
  for (int i = 0; i < 5000; ++i) {
    const NodeId node = add_neg(graph, graph.unique_name("n"), x);
    graph.attach(node, place);
    if (i % 3 == 0) place = node;
  }
  CHECK(broken_invariant(graph) == "");
  CHECK(graph.unique_name("n") == "n_5000");
}

TEST_CASE("producers come first, and otherwise nodes stay as listed") {
  Graph graph(Framework::onnx, 21);
  const ValueId x = graph.add_input(Graph::kMain, "x", nullptr);
  const NodeId a = add_neg(graph, "a", x);
  const NodeId b = add_neg(graph, "b", graph[a].outputs[0]);
  const NodeId c = add_neg(graph, "c", x);
  const NodeId d = add_neg(graph, "d", x);
  attach_in_order(graph, std::vector{b, c, a, d});
  CHECK(graph.nodes(Graph::kMain) == std::vector{graph[x].producer, c, a, b, d});
}

TEST_CASE("a cycle is named by its own nodes, not by those that wait for it") {
  Graph graph(Framework::onnx, 21);
  const NodeId a = add_neg(graph, "a");
  const NodeId b = add_neg(graph, "b", graph[a].outputs[0]);
  graph[a].inputs[0] = graph[b].outputs[0];
  const NodeId after = add_neg(graph, "after", graph[a].outputs[0]);
  CHECK_THROWS_WITH_AS(attach_in_order(graph, std::vector{after, a, b}),
                       "the graph has a cycle: Neg `a`, which reads Neg `b`, which reads Neg `a`", Error);
}

TEST_CASE("a draft that is not kept leaves no node, use or name behind") {
  Graph graph(Framework::onnx, 21);
  const ValueId x = graph.add_input(Graph::kMain, "x", nullptr);
  graph.mark_unedited();
  {
    const Draft draft(graph);
    const NodeId inner = add_neg(graph, "inner", x);
    graph[inner].scope = graph.add_scope(ScopeKind::body, Graph::kMain);
    graph.attach(inner);
    REQUIRE(graph.values_named("inner") == 1);
  }
  CHECK(graph.node_capacity() == 1);
  CHECK(graph[x].uses.empty());
  CHECK(graph.values_named("inner") == 0);
  CHECK_FALSE(graph[Graph::kMain].edited);
}

TEST_CASE("the invariant checker sees a node that reads a later one") {
  Graph graph(Framework::onnx, 21);
  const NodeId a = add_neg(graph, "a", graph.add_input(Graph::kMain, "x", nullptr));
  const NodeId b = add_neg(graph, "b", graph[a].outputs[0]);
  attach_in_order(graph, std::vector{a, b});
  graph.move_before(b, a);
  CHECK(broken_invariant(graph) == "Neg `b` comes before a value that it reads");
}

TEST_CASE("the uses of a value by one op follow the graph's changes") {
  Graph graph(Framework::onnx, 21);
  const Op neg(Framework::onnx, "Neg");
  const ValueId x = graph.add_input(Graph::kMain, "x", nullptr);
  const ValueId other = graph.add_input(Graph::kMain, "other", nullptr);
  const auto users = [&](Op op) {
    std::set<NodeId> nodes;
    for (const Use use : graph.uses_by(x, op)) nodes.insert(use.node);
    return nodes;
  };
  const NodeId first = add_neg(graph, "first", x);
  const NodeId second = add_neg(graph, "second", other);
  attach_in_order(graph, std::vector{first, second});
  CHECK(users(neg) == std::set{first});
  CHECK(users(Op(Framework::onnx, "Abs")).empty());

  graph.set_operand(second, 0, x);
  graph.set_operand(first, 0, other);
  {
    const Draft dropped(graph);
    graph.attach(add_neg(graph, "drafted", x));
  }
  CHECK(users(neg) == std::set{second});
  graph.remove(second);
  CHECK(users(neg).empty());
}

TEST_CASE("an output is replaced wherever it is listed") {
  Graph graph(Framework::onnx, 21);
  const ValueId a = graph.add_input(Graph::kMain, "a", nullptr);
  const ValueId b = graph.add_input(Graph::kMain, "b", nullptr);
  const ValueId c = graph.add_input(Graph::kMain, "c", nullptr);
  graph.set_outputs(Graph::kMain, {a, b, a});
  graph.replace_output(b, c);
  CHECK(graph[Graph::kMain].outputs == std::vector{a, c, a});
  graph.replace_output(c, b);
  graph.replace_output(a, b);
  graph.replace_output(b, c);
  CHECK(graph[Graph::kMain].outputs == std::vector{c, c, c});
  CHECK(broken_invariant(graph) == "");
}
