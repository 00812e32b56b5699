#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "engine/base/error.h"
#include "engine/graph/invariants.h"
#include "engine/graph/queries.h"
#include "importers/io/output_files.h"
#include "importers/mxnet/params_file.h"
#include "importers/mxnet/reader.h"
#include "importers/mxnet/symbol_file.h"

using namespace rewrite;
using doctest::Contains;

namespace {

using Integers = std::vector<int64_t>;

struct Folder {
  std::string path = std::filesystem::temp_directory_path() / "rewrite-mxnet-XXXXXX";
  Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string operator/(const std::string& name) const { return path + "/" + name; }
  void put(const std::string& name, const std::string& bytes) const { std::ofstream(*this / name) << bytes; }
  std::string get(const std::string& name) const { return std::string(InputFile::open(*this / name)->bytes()); }

  Model read(const std::string& name, const ReadOptions& options = {}) const {
    Model model;
    model.path = *this / name;
    read_mxnet(model, InputFile::open(model.path), options);
    CHECK(broken_invariant(model.graph) == "");
    return model;
  }
  void write(const Model& model, const std::string& name) const {
    OutputFiles files(model.files);
    model.writer->write(model.graph, *this / name, Encoding::text, files);
  }
};

template <typename... Numbers>
std::string bytes(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

/// The f32 array [a, b] in the layout of MXNet 1.
std::string pair(float a, float b) { return bytes(0xF993FAC9, 0, 1, int64_t{2}, 1, 0, 0, a, b); }

std::string params(const std::vector<std::pair<std::string, std::string>>& arrays) {
  std::string file = bytes(uint64_t{0x112}, uint64_t{0}, uint64_t{arrays.size()});
  for (const auto& array : arrays) file += array.second;
  file += bytes(uint64_t{arrays.size()});
  for (const auto& array : arrays) file += bytes(uint64_t{array.first.size()}) + array.first;
  return file;
}

Model parse(const std::string& text) {
  const Folder folder;
  folder.put("m-symbol.json", text);
  return folder.read("m-symbol.json");
}

Attributes attributes_of(const std::string& op, const std::string& attributes) {
  const Model model = parse(
      fmt::format(R"({{"nodes": [{{"op": "{}", "name": "y", "attrs": {{{}}}, "inputs": []}}], "heads": [[0, 0]]}})", op,
                  attributes));
  return model.graph[find_node(model.graph, "y")].attributes;
}

AttributeValue attribute(const std::string& op, std::string_view key, std::string_view text) {
  return attributes_of(op, fmt::format(R"("{}": "{}")", key, text)).at(0).value;
}

/// Makes `op(inputs)` the only output.
void append(Graph& graph, const char* op, const ValueIds& inputs, Attributes attributes = {}) {
  const NodeId node = graph.add_node(Graph::kMain, NodeKind::op, Op(Framework::mx, op), "new");
  graph[node].inputs = inputs;
  graph[node].attributes = std::move(attributes);
  const ValueId result = graph.add_result(node, "new");
  graph.attach(node);
  graph.set_outputs(Graph::kMain, {result});
}

constexpr const char* kProduct = R"({"nodes": [
  {"op": "null", "name": "x", "attrs": {"__shape__": "[0, 2]"}, "inputs": []},
  {"op": "null", "name": "w", "inputs": []},
  {"op": "_Mul", "name": "y", "attrs": {"__lr_mult__": "2"}, "inputs": [[0, 0, 0], [1, 0, 0]]}],
  "arg_nodes": [0, 1], "heads": [[2, 0, 0]], "attrs": {"mxnet_version": ["int", 10500]}})";

constexpr const char* kOldBatchNorm = R"({"nodes": [
  {"op": "null", "param": {}, "name": "x", "inputs": [], "backward_source_id": -1},
  {"op": "BatchNorm", "param": {"eps": "1e-05"}, "attr": {"ctx_group": "one", "gamma_lr_mult": "2"}, "name": "bn",
   "inputs": [[0, 0], [0, 0], [0, 0]], "backward_source_id": -1}], "arg_nodes": [0], "heads": [[1, 0]]})";

}  // namespace

TEST_CASE("loaded parameters are constants, and the other variables inputs") {
  const Folder folder;
  folder.put("m-symbol.json", kProduct);
  CHECK(folder.read("m-symbol.json").graph[Graph::kMain].inputs.size() == 2);

  folder.put("m-0007.params", params({{"arg:w", pair(3, 4)}}));
  const Model model = folder.read("m-symbol.json");
  const Graph& graph = model.graph;
  CHECK(graph[find_value(graph, "w")].constant.reals() == std::vector{3.0, 4.0});
  REQUIRE(graph[Graph::kMain].inputs.size() == 1);
  CHECK(to_string(*graph[graph[Graph::kMain].inputs[0]].declared) == "f32[?, 2]");
  CHECK(graph[find_node(graph, "y")].op.name() == "elemwise_mul");
  CHECK(graph[find_node(graph, "y")].attributes.empty());
  CHECK(model.warnings.empty());

  folder.write(model, "out-symbol.json");
  CHECK(folder.get("out-symbol.json") == kProduct);
  CHECK(folder.get("out-0000.params") == folder.get("m-0007.params"));
}

TEST_CASE("of several epochs the last is read, with a warning, unless one is named") {
  const Folder folder;
  folder.put("m-symbol.json", kProduct);
  folder.put("m-0002.params", params({{"w", pair(2, 2)}}));
  folder.put("m-0010.params", params({{"w", pair(10, 10)}}));
  folder.put("m-large-0020.params", "another model's");
  const Model last = folder.read("m-symbol.json");
  CHECK(last.graph[find_value(last.graph, "w")].constant.real(0) == 10);
  CHECK(last.warnings.size() == 1);
  const Model named = folder.read("m-symbol.json", {.params = folder / "m-0002.params"});
  CHECK(named.graph[find_value(named.graph, "w")].constant.real(0) == 2);
}

TEST_CASE("attributes are read as their schema says, however Python printed them") {
  for (const char* text : {"(2, 3)", "[2,3]", "(2L, 3L)", " ( 2 , 3 , ) "}) {
    CHECK(attribute("tile", "reps", text) == AttributeValue(Integers{2, 3}));
  }
  CHECK(attribute("tile", "reps", "2") == AttributeValue(Integers{2}));
  CHECK(attribute("tile", "reps", "()") == AttributeValue(Integers{}));
  CHECK(attribute("tile", "reps", "(2, x)") == AttributeValue(std::string("(2, x)")));
  CHECK(attribute("_MulScalar", "scalar", "-1e+18") == AttributeValue(-1e18));
  CHECK(attribute("sum", "keepdims", "1") == AttributeValue(true));
  CHECK(attribute("cast", "dtype", "float16") == AttributeValue(DType::f16));
  CHECK(attribute("Mine", "size", "3") == AttributeValue(std::string("3")));
  CHECK(attributes_of("sum", R"("axis": "None")").empty());
  CHECK(attribute("argsort", "axis", "None") == AttributeValue(std::string("None")));
  const Attributes slice =
      attributes_of("slice", R"("begin": "[None, None]", "end": "[None, None]", "step": "[None, -1]")");
  CHECK(slice[0].value == AttributeValue(Integers{0, INT64_MAX}));
  CHECK(slice[1].value == AttributeValue(Integers{INT64_MAX, INT64_MIN}));
  CHECK(slice[2].value == AttributeValue(Integers{1, -1}));
}

TEST_CASE("repeated names are unique in the graph, and come back as they were") {
  Model model = parse(R"({"nodes": [
    {"op": "null", "name": "a", "inputs": []}, {"op": "null", "name": "a", "inputs": []},
    {"op": "split", "name": "a", "attrs": {"num_outputs": "2"}, "inputs": [[1, 0]]},
    {"op": "relu", "name": "a_1", "inputs": [[2, 0]]}, {"op": "relu", "name": "a_2:1", "inputs": [[3, 0]]}],
    "heads": [[4, 0]]})");
  Graph& graph = model.graph;
  CHECK(graph[Graph::kMain].inputs.size() == 1);
  append(graph, "slice_axis", {find_value(graph, "a_3:1")},
         {{Symbol("axis"), int64_t{0}}, {Symbol("begin"), int64_t{1}}});
  const mxnet::SymbolFile written = mxnet::parse_symbol(model.writer->serialize(graph));
  CHECK(written.nodes[1].name == "a");
  CHECK(written.nodes[1].op == "split");
  CHECK(written.nodes[4].inputs[0].output == 1);
  CHECK(written.nodes[4].attributes == mxnet::TextPairs{{"axis", "0"}, {"begin", "1"}, {"end", "None"}});
}

TEST_CASE("a new constant goes to a new .params file, where a scalar is a list of one") {
  const Folder folder;
  Model model = parse(kProduct);
  const ValueId half =
      model.graph.add_constant(Graph::kMain, Tensor::from_reals(DType::f32, {}, std::vector{0.5}), "half");
  model.graph.attach(model.graph[half].producer);
  append(model.graph, "broadcast_mul", {find_value(model.graph, "y"), half});
  folder.write(model, "out-symbol.json");
  CHECK(folder.get("out-0000.params") == params({{"arg:half", bytes(0xF993FAC9, 0, 1, int64_t{1}, 1, 0, 0, 0.5F)}}));
  CHECK(folder.read("out-symbol.json").graph[Graph::kMain].inputs.size() == 2);
  CHECK_THROWS_WITH(model.writer->serialize(model.graph), Contains("two files"));
}

TEST_CASE("an old BatchNorm gets its state, which is an argument once another op takes it") {
  const Folder folder;
  folder.put("m-symbol.json", kOldBatchNorm);
  folder.put(
      "m-0000.params",
      params({{"aux:bn_moving_mean", pair(1, 2)}, {"aux:bn_moving_var", pair(3, 4)}, {"arg:spare", pair(5, 6)}}));
  Model model = folder.read("m-symbol.json");
  Graph& graph = model.graph;
  const NodeId norm = find_node(graph, "bn");
  CHECK(graph[graph[norm].inputs[4]].constant.real(0) == 3);
  CHECK(graph[norm].attributes.size() == 1);
  CHECK(graph[norm].device.text() == "one");

  append(graph, "relu", {find_value(graph, "bn_moving_mean")});
  graph.remove(norm);
  graph.remove(find_node(graph, "bn_moving_var"));
  CHECK_THROWS_WITH(folder.write(model, "m.json"), Contains("would overwrite the input's"));
  std::filesystem::create_symlink("m-symbol.json", folder / "link-symbol.json");
  CHECK_THROWS_WITH(folder.write(model, "link-symbol.json"), Contains("would part it from its weights"));
  std::filesystem::create_directory(folder / "no-file");
  CHECK_THROWS_WITH(folder.write(model, "no-file"), Contains("the output must be a file"));
  folder.write(model, "m-symbol.json");
  CHECK(folder.get("m-0000.params") == params({{"arg:bn_moving_mean", pair(1, 2)}, {"arg:spare", pair(5, 6)}}));
}

TEST_CASE("arrays of every age") {
  const std::string sparse =
      bytes(0xF993FAC9, 1, 1, int64_t{1}, 1, int64_t{9}, 1, 0, 0, 6, 1, int64_t{1}, 7.0F, int64_t{4});
  const std::string file = params({{"v0", bytes(1, 1, 1, 0, 0, 1.0F)},
                                   {"v1", bytes(0xF993FAC8, 1, int64_t{1}, 1, 0, 4, 2)},
                                   {"absent", bytes(0xF993FAC9, 0, 0)},
                                   {"sparse", sparse},
                                   {"scalar", bytes(0xF993FACA, 0, 0, 1, 0, 1, 3.0)}});
  const auto input = InputFile::from_bytes(file);
  const mxnet::ParamsFile read = mxnet::parse_params(input);
  CHECK(read.arrays[0].tensor.real(0) == 1);
  CHECK(read.arrays[1].tensor.dtype() == DType::i32);
  CHECK((!read.arrays[2].tensor && !read.arrays[3].tensor));
  CHECK(read.arrays[4].tensor == Tensor::from_reals(DType::f64, {}, std::vector{3.0}));
  CHECK(mxnet::encode_params(read).flatten() == file);
  for (size_t size = 0; size < file.size(); ++size) {
    CHECK_THROWS_AS(mxnet::parse_params(InputFile::from_bytes(file.substr(0, size))), Error);
  }
}

TEST_CASE("a byte-order mark is skipped, and a bad symbol is an error that names the cause") {
  CHECK(parse(std::string("\xEF\xBB\xBF") + kProduct).graph.op_count() == 1);
  const auto with_node = [](std::string_view rest) {
    parse(fmt::format(R"({{"nodes": [{{"name": "y", {}}}], "heads": [[0, 0]]}})", rest));
  };
  CHECK_THROWS_WITH(with_node(R"("op": "relu", "inputs": [[5, 0]])"),
                    "node `y`: it refers to node 5, but the file has 1 node");
  CHECK_THROWS_WITH(with_node(R"("op": "relu", "inputs": [[0, 0]])"), Contains("cycle"));
  CHECK_THROWS_WITH(with_node(R"("op": "relu", "inputs": [[-1, 0]])"), "node `y`: `-1` is no position");
  CHECK_THROWS_WITH(with_node(R"("op": 3, "inputs": [])"), "node `y`: `op` must be a JSON string");
  CHECK_THROWS_WITH(with_node(R"("op": "split", "attrs": {"num_outputs": "2000000000"}, "inputs": [])"),
                    Contains("more results than"));
  CHECK_THROWS_WITH(parse(std::string(kProduct).substr(0, 50)), Contains("not valid JSON"));
  CHECK_THROWS_WITH(parse(R"({"layers": []})"), Contains("no MXNet symbol"));
  CHECK_THROWS_WITH(parse("{\"nodes\": " + std::string(100000, '[')), Contains("nested"));
}
