#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "engine/verify/compare.h"
#include "engine/verify/feeds.h"

namespace rewrite {
namespace {

Data reals(std::vector<double> numbers, DType dtype = DType::f32) {
  return {Tensor::from_reals(dtype, {std::ssize(numbers)}, numbers)};
}

std::string mismatch(const Data& before, const Data& after) {
  return compare(before, after, tolerance_of(DType::f32)).mismatch;
}

Graph with_inputs(const std::vector<Type>& types) {
  Graph graph;
  for (const Type& type : types)
    graph.add_input(Graph::kMain, graph.unique_name("x"), std::make_shared<const Type>(type));
  return graph;
}

TEST_CASE("rounding is no difference, at any magnitude") {
  CHECK(mismatch(reals({1e9, 0}), reals({1.00001e9, 100})).empty());
  CHECK(mismatch(reals({1e-3, 2e-3}), reals({1e-3, 2.01e-3})) ==
        "differs in 1 of 2 elements: at [1] was 0.002 and is 0.00201");
}

TEST_CASE("NaN and infinities equal only themselves") {
  CHECK(mismatch(reals({NAN, INFINITY}), reals({NAN, INFINITY})).empty());
  CHECK(!mismatch(reals({NAN}), reals({0})).empty());
  CHECK(!mismatch(reals({INFINITY}), reals({-INFINITY})).empty());
  CHECK(!mismatch(reals({INFINITY, 1}), reals({INFINITY, 2})).empty());
}

TEST_CASE("integers, types and shapes are exact") {
  const auto large = [](int64_t more) -> Data {
    return {Tensor::from_integers(DType::i64, {}, Sizes{(int64_t{1} << 60) + more})};
  };
  CHECK(!mismatch(large(0), large(1)).empty());
  CHECK(mismatch(reals({1}), reals({1}, DType::f64)) == "was f32[1] and is f64[1]");
  CHECK(mismatch(reals({1}), reals({1, 1})) == "was f32[1] and is f32[2]");
  CHECK(mismatch(reals({1}), {}) == "was f32[1] and is empty");
}

TEST_CASE("a symbol has one size in all inputs, and another symbol another") {
  const Dim n = Dim::symbol("N");
  const Dim m = Dim::symbol("M");
  const Graph graph = with_inputs({{DType::f32, Dims{n, m}}, {DType::u8, Dims{m, 40}}, {}});
  const std::vector<NamedData> inputs = random_inputs(graph, {}, {});
  REQUIRE(inputs.size() == 2);
  const Sizes& first = inputs[0].data.tensor.sizes();
  CHECK(first[0] != first[1]);
  CHECK(inputs[1].data.tensor.sizes() == Sizes{first[1], 40});
  CHECK(std::ranges::max(inputs[1].data.tensor.integers()) == 8);
}

TEST_CASE("the mirrored draw has the other signs") {
  const Graph graph = with_inputs({{DType::f32, Dims{20}}, {DType::i32, Dims{20}}});
  const std::vector<NamedData> plain = random_inputs(graph, {}, {});
  const std::vector<NamedData> mirrored = random_inputs(graph, {.mirrored = true}, {});
  for (size_t input = 0; input < 2; ++input) {
    for (int64_t i = 0; i < 20; ++i) CHECK(plain[input].data.tensor.real(i) == -mirrored[input].data.tensor.real(i));
  }
}

TEST_CASE("an input past the limit is refused") {
  CHECK_THROWS_AS(random_inputs(with_inputs({{DType::f32, Dims{int64_t{1} << 40}}}), {}, {}), Error);
}

}  // namespace
}  // namespace rewrite
