#include "tests/unit/tensorflow/graph_text.h"

namespace rewrite::testing {
namespace {

using doctest::Contains;
using namespace std::string_literals;

const std::string kShapes = attr("_output_shapes", "list { shape { dim { size: 2 } } }");

std::string placed_with(std::string_view name) { return attr("_class", fmt::format("list {{ s: 'loc:@{}' }}", name)); }

TEST_CASE("an unedited graph keeps its bytes, its order and what is unknown") {
  const auto binary = [](const std::string& text) { return tf::parse_text(text, Format::graph_def); };
  const std::string overlong_node = "\x0A\x89\x00\x0A\x01z\x12\x04NoOp"s;
  const std::string bytes = binary(node("y", "Neg", "x:0 ^x ^x", placed_with("missing"))) + binary("versions {}") +
                            "\xF8\x01\x07" + overlong_node + binary(placeholder("x")) + binary("library {}");
  CHECK(saved(parse_model(bytes)) == bytes);
}

TEST_CASE("a result past 2 GiB is refused") {
  Model model = parse_model(placeholder("x"));
  add_constant(model.graph, "huge", Tensor::deferred(DType::u8, {int64_t{1} << 31}, 1, nullptr));
  CHECK_THROWS_WITH(saved(model), Contains("larger than 2 GiB, which TensorFlow cannot load"));
}

TEST_CASE("a rename reaches inputs, controls and colocation") {
  Model model = parse_model(constant("a") + node("b", "Neg", "a") + node("c", "NoOp", "^a") +
                            node("d", "NoOp", "", placed_with("a")));
  model.graph.rename(find_node(model.graph, "a"), "e");
  check_saved(
      model, constant("e") + node("b", "Neg", "e") + node("c", "NoOp", "^e") + node("d", "NoOp", "", placed_with("e")));
}

TEST_CASE("colocation with a removed node passes to the heir of its name, or goes") {
  Model model = parse_model(placeholder("x") + node("a", "Neg", "x") + node("b", "Neg", "x") +
                            node("c", "NoOp", "", placed_with("a")) + node("d", "NoOp", "", placed_with("b")));
  Graph& graph = model.graph;
  graph.set_outputs(Graph::kMain, {});
  for (const char* name : {"a", "b"}) graph.remove(find_node(graph, name));
  add_op(graph, Graph::kMain, "Abs", "a", {value_named(model, "x")});
  check_saved(model,
              placeholder("x") + node("c", "NoOp", "", placed_with("a")) + node("d", "NoOp") + node("a", "Abs", "x"));
}

TEST_CASE("controls that come to name one node are written once") {
  Model model = parse_model(node("a", "NoOp") + node("b", "NoOp") + node("c", "NoOp", "^a ^b"));
  model.graph.set_operand(find_node(model.graph, "c"), 1, value_named(model, "a"));
  check_saved(model, node("a", "NoOp") + node("b", "NoOp") + node("c", "NoOp", "^a"));
}

TEST_CASE("a node with no results cannot be read") {
  Model model = parse_model(node("a", "NoOp"));
  add_op(model.graph, Graph::kMain, "Identity", "b", {value_named(model, "a")});
  CHECK_THROWS_WITH(saved(model), "Identity `b`: it reads NoOp `a`, which has no result");
}

TEST_CASE("the schema tells a shape from a list, and a function from a text") {
  Model model = parse_model(placeholder("x"));
  const ValueId x = value_named(model, "x");
  add_op(model.graph, Graph::kMain, "EnsureShape", "e", {x},
         {{Symbol("shape"), Sizes{-1, 0}}, {Symbol("T"), DType::f32}});
  add_op(model.graph, Graph::kMain, "PartitionedCall", "p", {},
         {{Symbol("f"), "g"s},
          {Symbol("config"), "g"s},
          {Symbol("Tin"), std::vector<DType>()},
          {Symbol("_r"), std::vector{0.5}}});
  check_saved(model, placeholder("x") +
                         node("e", "EnsureShape", "x",
                              attr("shape", "shape { dim { size: -1 } dim {} }") + attr("T", "type: DT_FLOAT")) +
                         node("p", "PartitionedCall", "",
                              attr("f", "func { name: 'g' }") + attr("config", "s: 'g'") + attr("Tin", "list {}") +
                                  attr("_r", "list { f: 0.5 }")));
}

TEST_CASE("a new constant of any type and size reads back") {
  using enum DType;
  for (const DType type : {f16, bf16, f32, f64, f8e5m2, i4, i8, i16, i32, i64, u8, u16, u32, u64, boolean}) {
    for (const int64_t count : {0, 1, 3, 40}) {
      const Tensor tensor = Tensor::from_integers(type, {count}, Sizes(count, is_signed(type) ? -3 : 1));
      Model model = parse_model(placeholder("x"));
      add_constant(model.graph, "c", tensor);
      const Model again = reread(model);
      CHECK(again.graph[value_named(again, "c")].constant.identical(tensor));
    }
  }
}

TEST_CASE("new names are made legal, but an output's is never changed") {
  Model model = parse_model(placeholder("x") + node("a_b", "Neg", "x") + node("y", "Neg", "x"));
  Graph& graph = model.graph;
  const NodeId y = find_node(graph, "y");
  const ValueId first = add_op(graph, Graph::kMain, "Abs", "a b", {value_named(model, "x")}, {}, y);
  graph.set_operand(y, 0, add_op(graph, Graph::kMain, "Abs", "_s:1", {first}, {}, y));
  check_saved(model, placeholder("x") + node("a_b", "Neg", "x") + node("a_b_1", "Abs", "x") +
                         node("node_s_1", "Abs", "a_b_1") + node("y", "Neg", "node_s_1"));
  graph.rename(y, "y z");
  CHECK_THROWS_WITH(saved(model), Contains("TensorFlow does not allow the name `y z`"));
}

TEST_CASE("an input takes its new shape") {
  Model model = parse_model(placeholder("x", attr("shape", "shape { unknown_rank: true }") + kShapes));
  Value& x = model.graph[value_named(model, "x")];
  x.declared = std::make_shared<Type>(Type{DType::f32, Dims{Dim::symbol("N"), 3}});
  x.redeclared = true;
  check_saved(model, placeholder("x", attr("shape", "shape { dim { size: -1 } dim { size: 3 } }")));
}

TEST_CASE("recorded shapes go after a retyped value, and a user that expects the old type is an error") {
  const std::string floats = attr("T", "type: DT_FLOAT");
  Model model = parse_model(placeholder("x", kShapes) + node("a", "Neg", "x", kShapes) +
                            node("b", "Neg", "a", floats + kShapes) + node("c", "Neg", "b", kShapes));
  Value& a = model.graph[value_named(model, "a")];
  a.declared = std::make_shared<Type>(Type{DType::f32, Dims{5}});
  a.redeclared = true;
  check_saved(
      model, placeholder("x", kShapes) + node("a", "Neg", "x") + node("b", "Neg", "a", floats) + node("c", "Neg", "b"));
  a.declared = std::make_shared<Type>(Type{DType::f16});
  CHECK_THROWS_WITH(saved(model), "a rule changed the type of `a`, but Neg `b` was made for the old one");
}

}  // namespace
}  // namespace rewrite::testing
