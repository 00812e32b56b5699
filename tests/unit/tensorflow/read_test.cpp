#include "tests/unit/tensorflow/graph_text.h"

namespace rewrite::testing {
namespace {

using doctest::Contains;

Tensor tensor_of(std::string_view text) {
  const Model model = parse_model(constant("c", text));
  return model.graph[value_named(model, "c")].constant;
}

TEST_CASE("nodes come in any order, and those with no users are the outputs") {
  const Model model = parse_model(node("y", "AddV2", "s:1 c ^wait") + node("wait", "NoOp") + placeholder("unused") +
                                  node("s", "Unpack", "x", attr("num", "i: 3") + " device: '/cpu:0'") + constant("c") +
                                  placeholder("x") + node("k", "TopKV2", "x c"));
  const Graph& graph = model.graph;
  CHECK(broken_invariant(graph) == "");
  CHECK(names_of(graph, graph[Graph::kMain].inputs) == "unused x");
  CHECK(names_of(graph, graph[Graph::kMain].outputs) == "y k k:1");
  CHECK(names_of(graph, node_named(model, "y").inputs) == "s:1 c");
  CHECK(names_of(graph, node_named(model, "y").controls) == "wait");
  CHECK(node_named(model, "s").outputs.size() == 3);
  CHECK(node_named(model, "s").device == "/cpu:0");
  CHECK(graph.op_count() == 4);
}

TEST_CASE("an unknown op has as many results as are read") {
  const Model model = parse_model(node("u", "Mystery") + node("y", "Neg", "u:2"));
  CHECK(names_of(model.graph, node_named(model, "u").outputs) == "u u:1 u:2");
  CHECK(Contains("more results than")
            .checkWith(error_of(node("u", "Mystery") + node("y", "Neg", "u:99999999999")).c_str()));
}

TEST_CASE("invalid graphs are refused by name") {
  CHECK(error_of(node("y", "Neg", "x")) == "Neg `y` reads `x`, which nothing defines");
  CHECK(error_of(node("y", "NoOp", "^x")) == "NoOp `y` reads `^x`, which nothing defines");
  CHECK(error_of(placeholder("x") + node("y", "Neg", "x:1")) == "Neg `y` reads `x:1`, which nothing defines");
  CHECK(error_of(placeholder("x") + constant("x")) == "the node `x` is defined twice");
  CHECK(error_of(node("a", "Neg", "b") + node("b", "Neg", "a")).starts_with("the graph has a cycle: Neg `a`"));
  CHECK(error_of(node("q", "FakeQuantWithMinMaxVars", "x x ^x") + placeholder("x")) ==
        "FakeQuantWithMinMaxVars `q` must have exactly three data inputs (inputs, min and max), but has 2");
}

TEST_CASE("an empty shape is unknown only in old graphs") {
  const auto type_in = [](const std::string& text) {
    const Model model = parse_model(text);
    return to_string(*model.graph[value_named(model, "x")].declared);
  };
  CHECK(type_in(placeholder("x", attr("shape", "shape {}"))) == "f32");
  CHECK(type_in(placeholder("x", attr("shape", "shape {}")) + "versions { producer: 22 }") == "f32[]");
  CHECK(type_in(placeholder("x", attr("shape", "shape { unknown_rank: true }")) + "versions { producer: 22 }") ==
        "f32");
  CHECK(type_in(placeholder("x", attr("shape", "shape { dim { size: -1 } dim { size: 3 } }"))) == "f32[?, 3]");
}

TEST_CASE("a typed list repeats its last element") {
  const std::string four = "tensor_shape { dim { size: 4 } } ";
  CHECK(tensor_of(four + "dtype: DT_FLOAT float_val: [1, 2.5]").reals() == std::vector{1.0, 2.5, 2.5, 2.5});
  CHECK(tensor_of(four + "dtype: DT_DOUBLE").reals() == std::vector{0.0, 0.0, 0.0, 0.0});
  CHECK(tensor_of(four + "dtype: DT_INT8 int_val: [1, -2]").integers() == Sizes{1, -2, -2, -2});
  CHECK(tensor_of(four + "dtype: DT_INT4 int_val: [7, -8]").integers() == Sizes{7, -8, -8, -8});
  CHECK(tensor_of(four + "dtype: DT_BOOL bool_val: [false, true]").integers() == Sizes{0, 1, 1, 1});
  CHECK(tensor_of(four + "dtype: DT_HALF half_val: 15360").reals() == std::vector{1.0, 1.0, 1.0, 1.0});
  CHECK(tensor_of(four + "dtype: DT_STRING string_val: ['a', 'bc']").data<std::string>()[3] == "bc");
  CHECK(tensor_of("tensor_shape { dim { size: 99 } } dtype: DT_INT64 int64_val: [1, -5]").integer(98) == -5);
}

TEST_CASE("content is taken as it lies") {
  const std::string two = "tensor_shape { dim { size: 2 } } ";
  CHECK(tensor_of(two + R"(dtype: DT_INT16 tensor_content: '\001\000\377\377')").integers() == Sizes{1, -1});
  CHECK(tensor_of(two + R"(dtype: DT_INT4 tensor_content: '\007\017')").integers() == Sizes{7, -1});
  CHECK(tensor_of(two + R"(dtype: DT_STRING tensor_content: '\001\002abc')").data<std::string>()[1] == "bc");
}

TEST_CASE("a tensor must agree with its data") {
  const std::string two = "dtype: DT_FLOAT tensor_shape { dim { size: 2 } } ";
  CHECK(error_of(constant("w", two + "tensor_content: 'abcd'")) ==
        "Const `w`: a tensor of type f32[2] has 4 bytes of data, which is not 4 for each element");
  CHECK(error_of(constant("w", two + "float_val: [1, 2, 3]")) == "Const `w`: a tensor of type f32[2] lists 3 elements");
  CHECK(error_of(constant("w", "dtype: DT_FLOAT tensor_shape { dim { size: -1 } }")).starts_with("Const `w`: "));
  const std::string wide = "dim { size: 4294967296 } ";
  CHECK(error_of(constant("w", "dtype: DT_FLOAT tensor_shape { " + wide + wide + "}")).starts_with("Const `w`: "));
}

TEST_CASE("a huge splat is read, but never expanded") {
  const Tensor tensor = tensor_of("dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } float_val: 1");
  CHECK(tensor.count() == 1'000'000'000'000);
  CHECK_THROWS_WITH(tensor.bytes(), Contains("tensor_bytes"));
}

TEST_CASE("attributes are decoded only where they can be written back") {
  const Model model =
      parse_model(node("n", "While", "",
                       attr("T", "list {}") + attr("cond", "func { name: 'f' }") + attr("i", "i: 1") +
                           attr("body", "func { name: 'g' attr { key: 'k' value { i: 1 } } }") + attr("s", "shape {}") +
                           attr("r", "type: DT_FLOAT_REF") + attr("i", "i: 2")));
  const auto value = [&](std::string_view name) { return *find_attribute(node_named(model, "n").attributes, name); };
  CHECK((value("T") == AttributeValue(std::vector<DType>())));
  CHECK((value("cond") == AttributeValue(std::string("f"))));
  CHECK((value("i") == AttributeValue(int64_t{2})));
  for (const char* name : {"body", "s", "r"}) CHECK(std::holds_alternative<OpaqueAttribute>(value(name)));
}

}  // namespace
}  // namespace rewrite::testing
