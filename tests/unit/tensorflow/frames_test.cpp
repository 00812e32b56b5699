#include "tests/unit/tensorflow/graph_text.h"

namespace rewrite::testing {
namespace {

Model loop() {
  return parse_model(
      placeholder("x") + node("enter", "Enter", "x", attr("frame_name", "s: 'loop'")) +
      node("merge", "Merge", "enter next") + node("test", "IsFinite", "merge") + node("go", "LoopCond", "test") +
      node("switch", "Switch", "merge go") + node("body", "Identity", "switch:1") + node("step", "Mul", "body body") +
      node("next", "NextIteration", "step") + node("exit", "Exit", "switch") + node("y", "Mul", "exit exit"));
}

std::string controls_of(const Model& model, std::string_view name) {
  const Model again = reread(model);
  return names_of(again.graph, node_named(again, name).controls);
}

TEST_CASE("a cycle through NextIteration is a loop") {
  const Model model = loop();
  CHECK(broken_invariant(model.graph) == "");
  CHECK(names_of(model.graph, model.graph[Graph::kMain].outputs) == "y");
}

TEST_CASE("a new constant is tied to a loop only if it is read inside") {
  Model model = loop();
  Graph& graph = model.graph;
  const NodeId step = find_node(graph, "step");
  graph.set_operand(step, 1, add_op(graph, Graph::kMain, "Neg", "negated", {add_constant(graph, "inside")}, {}, step));
  graph.set_operand(find_node(graph, "y"), 1, add_constant(graph, "outside"));
  CHECK(controls_of(model, "inside") == "merge");
  CHECK(controls_of(model, "negated") == "");
  CHECK(controls_of(model, "outside") == "");
}

TEST_CASE("a constant that is read both inside a loop and outside is copied") {
  Model model = loop();
  const ValueId shared = add_constant(model.graph, "c");
  for (const char* user : {"step", "y"}) model.graph.set_operand(find_node(model.graph, user), 1, shared);
  const Model again = reread(model);
  CHECK(names_of(again.graph, node_named(again, "step").inputs) == "body c_1");
  CHECK(names_of(again.graph, node_named(again, "y").inputs) == "exit c");
  CHECK(controls_of(model, "c_1") == "merge");
  CHECK(controls_of(model, "c") == "");
}

TEST_CASE("a constant for the next iteration exists only while the loop goes on") {
  Model model = loop();
  Graph& graph = model.graph;
  graph.set_operand(find_node(graph, "next"), 0, add_constant(graph, "c"));
  graph.remove(find_node(graph, "step"));
  CHECK(controls_of(model, "c") == "body");
}

TEST_CASE("a constant cannot stand for the NextIteration itself") {
  Model model = loop();
  Graph& graph = model.graph;
  graph.set_operand(find_node(graph, "merge"), 1, add_constant(graph, "c"));
  graph.remove(find_node(graph, "next"));
  CHECK_THROWS_WITH(model.writer->serialize(graph), doctest::Contains("cannot be tied"));
}

TEST_CASE("a constant that is a branch's result exists only if the branch is taken") {
  Model model = parse_model(placeholder("x") + placeholder("p") + node("switch", "Switch", "x p") +
                            node("pivot", "Identity", "switch:1") + node("zero", "Sub", "pivot pivot") +
                            node("y", "Merge", "switch zero"));
  Graph& graph = model.graph;
  graph.set_operand(find_node(graph, "y"), 1, add_constant(graph, "c"));
  graph.remove(find_node(graph, "zero"));
  CHECK(controls_of(model, "c") == "pivot");
}

}  // namespace
}  // namespace rewrite::testing
