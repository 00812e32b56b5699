#include "engine/ops/schema.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "engine/ops/spelling.h"

using namespace rewrite;

namespace {

const Schema* onnx_op(std::string_view name, int opset) { return find_schema(Op(Framework::onnx, name), opset); }
const Schema& tf(std::string_view name) { return *newest_schema(Op(Framework::tf, name)); }
const Schema& mx(std::string_view name) { return *newest_schema(Op(Framework::mx, name)); }

}  // namespace

TEST_CASE("every row of every table parses into a consistent schema") {
  for (const Framework framework : {Framework::onnx, Framework::tf, Framework::mx}) {
    const std::vector<std::string_view> names = op_names(framework);
    CHECK(std::is_sorted(names.begin(), names.end()));
    for (const std::string_view name : names) {
      INFO(std::string(name));
      const Schema* schema = newest_schema(Op(framework, name));
      REQUIRE(schema != nullptr);
      CHECK(schema->since <= newest_opset());
      for (const auto* ports : {&schema->inputs, &schema->outputs}) {
        for (const Port& port : *ports) {
          CHECK((port.types == DTypeSet::all() || !port.types.contains(DType::unknown)));
          CHECK((port.length_attribute.empty() || schema->attribute(port.length_attribute.text()) != nullptr));
        }
      }
      for (const AttributeSchema& attribute : schema->attributes) {
        CHECK(attribute.kind <= AttributeKind::other);
        const auto* text = std::get_if<std::string>(&attribute.fallback);
        if (text != nullptr && !attribute.choices.empty()) CHECK(std::ranges::count(attribute.choices, *text) == 1);
      }
    }
  }
}

TEST_CASE("an opset has the last version that is not newer") {
  CHECK(onnx_op("Relu", 12)->since == 6);
  CHECK(onnx_op("Relu", 13)->since == 13);
  CHECK(&onnx_op("Relu", 12)->newest() == onnx_op("Relu", 29));
  CHECK(onnx_op("Mish", 17) == nullptr);
  CHECK(onnx_op("Relu", 0) == nullptr);
  CHECK(onnx_op("Relu", newest_opset() + 1) == nullptr);
  CHECK(onnx_op("Upsample", 10) == nullptr);
  CHECK(newest_schema(Op(Framework::onnx, "Upsample")) == onnx_op("Upsample", 9));
  CHECK(onnx_op("GroupNormalization", 18) != nullptr);
  CHECK(find_schema(Op(Framework::onnx, "Relu", "com.acme"), 13) == nullptr);
  CHECK(onnx_op("Rel", 13) == nullptr);
}

TEST_CASE("properties that the registries leave out") {
  CHECK(onnx_op("Max", 8)->broadcasts);
  CHECK(!onnx_op("Max", 7)->broadcasts);
  CHECK(!onnx_op("MatMul", 13)->broadcasts);
  CHECK(onnx_op("Bernoulli", 22)->stateful);
  CHECK(!onnx_op("Dropout", 22)->stateful);
  for (const char* name : {"Assign", "Switch", "Merge", "Enter", "PlaceholderWithDefault", "RandomUniform", "_Arg"}) {
    CHECK(tf(name).stateful);
  }
  CHECK(commutes(tf("Maximum"), {}));
  CHECK(commutes(tf("Add"), {{Symbol("T"), DType::f32}}));
  CHECK(!commutes(tf("Add"), {{Symbol("T"), DType::string}}));
  CHECK(!commutes(tf("Sub"), {}));
}

TEST_CASE("an MXNet alias has its op's schema") {
  CHECK(mx("_Plus").op.name() == "elemwise_add");
  CHECK(mx("identity").op == identity_op(Framework::mx));
  CHECK(*default_of(mx("BatchNorm"), "fix_gamma") == AttributeValue(true));
  CHECK(*default_of(mx("BatchNorm"), "eps") == AttributeValue(0.001));
}

TEST_CASE("variadic ports stretch wherever they stand") {
  const Schema& concat = tf("ConcatV2");
  const Port* values = concat.inputs.data();
  CHECK(input_ports(concat, 4, {}) == Ports{values, values, values, values + 1});
  const Schema& stitch = tf("DynamicStitch");
  const Port* indices = stitch.inputs.data();
  CHECK(input_ports(stitch, 4, {}) == Ports{indices, indices, indices + 1, indices + 1});
  CHECK(input_ports(*onnx_op("Relu", 14), 2, {})[1] == nullptr);
}

TEST_CASE("attributes tell the types and the number of results") {
  CHECK(result_dtype(tf("Shape"), {}, 0) == DType::i32);
  CHECK(result_dtype(tf("TopKV2"), {{Symbol("T"), DType::f16}}, 0) == DType::f16);
  CHECK(result_dtype(tf("IdentityN"), {{Symbol("T"), std::vector{DType::f32, DType::i8}}}, 1) == DType::i8);
  CHECK(result_dtype(*onnx_op("Cast", 13), {{Symbol("to"), int64_t{7}}}, 0) == DType::i64);
  CHECK(result_dtype(*onnx_op("Equal", 13), {}, 0) == DType::boolean);
  CHECK(result_dtype(*onnx_op("Relu", 14), {}, 0) == DType::unknown);
  CHECK(fixed_result_count(tf("Unpack"), {.attributes = {{Symbol("num"), int64_t{3}}}}) == 3);
  CHECK(fixed_result_count(mx("split"), {.attributes = {{Symbol("num_outputs"), int64_t{4}}}}) == 4);
  CHECK(!fixed_result_count(*onnx_op("Split", 18), {}));
}

TEST_CASE("defaults") {
  const auto list = [](std::vector<int64_t> items) { return AttributeValue(std::move(items)); };
  CHECK(is_default(*onnx_op("LeakyRelu", 16), {Symbol("alpha"), 0.01}));
  CHECK(!is_default(*onnx_op("LeakyRelu", 16), {Symbol("alpha"), 0.0100001}));
  CHECK(is_default(*onnx_op("Gemm", 13), {Symbol("alpha"), int64_t{1}}));
  CHECK(!is_default(*onnx_op("Gemm", 13), {Symbol("alpha"), CallerAttribute{Symbol("a")}}));
  CHECK(is_default(*onnx_op("Conv", 11), {Symbol("strides"), list({1, 1})}));
  CHECK(!is_default(*onnx_op("Conv", 11), {Symbol("pads"), list({0, 1})}));
  CHECK(!is_default(*onnx_op("Conv", 11), {Symbol("kernel_shape"), list({1, 1})}));
  CHECK(!is_default(*onnx_op("Transpose", 13), {Symbol("perm"), list({})}));
  CHECK(!is_default(*onnx_op("Softmax", 11), {Symbol("axis"), int64_t{1}}));
  CHECK(is_default(*onnx_op("DequantizeLinear", 23), {Symbol("output_dtype"), int64_t{0}}));
  CHECK(is_default(tf("Neg"), {Symbol("T"), DType::f32}));
  CHECK(is_default(tf("Neg"), {Symbol("_class"), std::string("a")}));
  CHECK(!is_default(tf("Shape"), {Symbol("out_type"), DType::i64}));
}

TEST_CASE("a value reads as another kind only without loss") {
  CHECK(coerce(2.0, AttributeKind::integer) == AttributeValue(int64_t{2}));
  CHECK(!coerce(2.5, AttributeKind::integer));
  CHECK(!coerce(int64_t{2}, AttributeKind::boolean));
  CHECK(!coerce(int64_t{99}, AttributeKind::dtype));
  const std::vector<int64_t> largest = {INT64_MAX};
  CHECK(coerce(Tensor::from_integers(DType::i64, {1}, largest), AttributeKind::integers) == AttributeValue(largest));
}
