// Builtins and natives of a program, through the public header alone.
#include <doctest/doctest.h>
#include <graph_rewrite.h>

#include <ostream>
#include <thread>

namespace {

namespace gr = graph_rewrite;

/// Runs the tests of the text, which has some. Gives the first error, or nothing.
std::string outcome(gr::Rules rules, const std::string& text) {
  try {
    const std::vector<gr::Test> tests = gr::tests(rules.add_text(text));
    REQUIRE(!tests.empty());
    for (const gr::Test& test : tests) test.run();
    return "";
  } catch (const gr::Error& error) {
    return error.what();
  }
}

/// Equals any text that has it.
struct Having {
  explicit Having(const char* text) : part(text) {}
  bool operator==(const std::string& whole) const { return whole.find(part) != std::string::npos; }
  const char* part;
};

gr::Rules native(const std::string& pattern, const gr::Callback& replace) {
  return gr::Rules().add_native("mine", pattern, replace);
}

gr::Callback evaluating(const char* expression) {
  return [expression](gr::Site& site) { return site.evaluate(expression); };
}

std::string on_relu(const gr::Callback& replace, const std::string& expectation = "unchanged") {
  return outcome(native("Relu(x)", replace), R"(native mine
    test "t" { given (x: f32[2, N]) -> y { y = Neg(Relu(Relu(x))) }; expect )" +
                                                 expectation + " }");
}

}  // namespace

TEST_CASE("a native is ordered and takes options like any rule, and builds for the model's opset") {
  CHECK(outcome(native("Reshape(x, [1, -1]) where rank(x) == 1", evaluating("Unsqueeze(x, [0])")), R"(
    native mine after first
    rule first: Flatten(x, axis=0) => Reshape(x, [1, -1])
    test "t" on onnx 11, onnx 21 {
      given (x: f32[4]) -> y { y = Flatten(x, axis=0) }
      expect { y = Unsqueeze(x, [0]) }
    })") == "");
  CHECK(outcome(native("Relu(_)", evaluating("Abs(root)")), R"(native mine once
    test "t" { given (x: f32[4]) -> y { y = Relu(x) }; expect { y = Abs(Relu(x)) } })") == "");
}

TEST_CASE("a native computes weights, carries options over, and sees params and declared ops") {
  const auto scale = [](gr::Site& site) {
    std::vector<double> weights = site.evaluate("w").reals();
    for (double& weight : weights) weight *= site.evaluate("k").real();
    return site.evaluate("Gemm(x, reshape(scaled, shape(w)), **options)", {{"scaled", weights}});
  };
  CHECK(outcome(native("Mul(Gemm(x, w: const, **options), k: const f32[])", scale), R"(native mine
    test "t" {
      given (x: f32[1, 2]) -> y { y = Mul(Gemm(x, [[1, 2], [3, 4]], transB=1), 2) }
      expect { y = Gemm(x, [[2, 4], [6, 8]], transB=1) }
    })") == "");
  CHECK(outcome(native("Relu(x)", evaluating("Floor0(x, at=floor_at)")), R"(dialect tf
    native mine
    param floor_at = 1
    op tf::Floor0(x, at=0) = Max(x, at)
    test "t" with floor_at = 0 { given (x: f32[4]) -> y { y = Relu(x) }; expect { y = Floor0(x, at=0) } })") == "");
}

TEST_CASE("a native cannot break a guarantee") {
  CHECK(on_relu(evaluating("Cast(x, to=f16)")) == "");
  CHECK(on_relu(evaluating("Transpose(Unsqueeze(x, [0]))")) == "");
  CHECK(on_relu(evaluating("Relu(x)")) == "");
  CHECK(on_relu(evaluating("Abs(readers(root)[0])")) == "");
  CHECK(on_relu(evaluating("Transpose(x, perm=[0, 0])"), "warning \"would be invalid\"") == "");
  CHECK(on_relu(evaluating("Relu(Abs(x))"), "error \"mine\"") == "");
}

TEST_CASE("a wrong native fails its test by the numbers") {
  CHECK(on_relu(evaluating("x"), "{ y = Neg(x) }") == Having("differ"));
}

TEST_CASE("a native that declines, or reads what is unknown, does not fire") {
  CHECK(on_relu([](gr::Site& site) { return site.evaluate("Abs(x)"), gr::Value(); }) == "");
  CHECK(on_relu([](gr::Site&) { return gr::Value::unknown("no"); }) == "");
  CHECK(on_relu([](gr::Site& site) { return site.evaluate("shape(x)").integers(), site.evaluate("x"); }) == "");
  CHECK(on_relu([](gr::Site& site) { return site.evaluate("x").reals(), site.evaluate("x"); }) == "");
}

TEST_CASE("an unknown builtin holds neither way") {
  const gr::Rules rules =
      gr::Rules().add_builtin("is_even", {"n"}, [](gr::Site& site) { return site.evaluate("n").integer() % 2 == 0; });
  CHECK(outcome(rules, R"(
    rule even: Relu(x) where is_even(len(x)) => Max(x, 0)
    rule odd: Relu(x) where not is_even(n=len(x)) => Clip(x, 0)
    test "t" {
      given (a: f32[2], b: f32[3], c: f32[N]) -> p, q, r { p = Relu(a); q = Relu(b); r = Relu(c) }
      expect { p = Max(a, 0); q = Clip(b, 0); r = Relu(c) }
    })") == "");
}

TEST_CASE("a def hides an added builtin, which hides a shipped one in the user's files only") {
  const gr::Rules rules = gr::Rules().add_builtin("rank", {"x"}, [](gr::Site&) { return 7; });
  const std::string fires = R"(test "t" { given (x: f32[2]) -> y { y = Relu(x) }; expect { y = Max(x, 0) } })";
  CHECK(outcome(rules, "rule r: Relu(x) where rank(x) == 7 => Max(x, 0)\n" + fires) == "");
  CHECK(outcome(rules, "def rank(x) = 9\nrule r: Relu(x) where rank(x) == 9 => Max(x, 0)\n" + fires) == "");
  CHECK(outcome({}, "rule r: Relu(x) where rank(x) == 1 => Max(x, 0)\n" + fires) == "");

  const auto simplified = [](gr::Rules with) {
    return gr::rewrite(gr::Model::from_path("examples/convnet.onnx"), with.add_file("simplify")).serialize();
  };
  CHECK(simplified(rules) == simplified({}));
}

TEST_CASE("an added native leaves a shipped one of its name to the shipped rules") {
  gr::Rules rules{"simplify"};
  rules.add_native("fold_constants", "Relu(x)", evaluating("Max(x, 0)")).add_text("native fold_constants phase back");
  const gr::Result result = gr::rewrite(gr::Model::from_path("examples/convnet.onnx"), rules);
  CHECK(result.counts.back() == std::pair<std::string, size_t>("fold_constants", 1));
  CHECK(result.warnings.at(0) == Having("shipped.fold_constants"));
}

TEST_CASE("two files may schedule one native, but no rule may have its name") {
  gr::Rules rules = native("Relu(x)", evaluating("Max(x, 0)"));
  const auto run = [&] { return gr::rewrite(gr::Model::from_path("examples/convnet.onnx"), rules); };
  CHECK(run().counts.empty());
  rules.add_text("native mine", "a.rules").add_text("native mine", "b.rules");
  CHECK(run().counts == decltype(gr::Result::counts){{"mine", 1}});
  rules.add_text("rule mine: Abs(x) => x", "c.rules");
  CHECK_THROWS_WITH_AS(run(), doctest::Contains("already a rule `mine`"), gr::Error);
}

TEST_CASE("mistakes in a pattern or an expression are errors, even if the callback hides them") {
  CHECK(outcome(native("Rellu(x)", evaluating("x")), "native mine") == Having("<mine>:1:1: error"));
  CHECK(outcome(native("Relu(", evaluating("x")), "native mine") == Having("<mine>:1:"));
  CHECK(outcome(native("Relu(x)", evaluating("x")), "native mime") == Having("did you mean `mine`"));
  CHECK(on_relu(evaluating("Mull(x, x)")) == Having("did you mean `Mul`"));
  CHECK(on_relu(evaluating("z")) == Having("unknown name `z`"));
  const auto hiding = [](gr::Site& site) {
    CHECK_THROWS_AS(site.evaluate("1 +"), gr::Error);
    return gr::Value();
  };
  CHECK(on_relu(hiding) == Having("<mine>:1:"));
}

TEST_CASE("a builtin can neither build nor recurse for ever") {
  const auto in_condition = [](const char* expression) {
    return outcome(gr::Rules().add_builtin("f", {"x"}, evaluating(expression)), R"(rule r: Relu(x) where f(x) => x
      test "t" { given (x: f32[2]) -> y { y = Relu(x) }; expect unchanged })");
  };
  CHECK(in_condition("Abs(x)") == Having("only a replacement can"));
  CHECK(in_condition("f(x)") == Having("nested more than"));
  CHECK(in_condition("fold(Abs(-1.0)) == 2") == "");
}

TEST_CASE("a value cannot leave its call") {
  gr::Value kept;
  const auto keeping = [&](gr::Site& site) { return std::exchange(kept, gr::Value::list({site.evaluate("x")})); };
  CHECK(on_relu(keeping) == Having("only during their own call"));
  CHECK_THROWS_AS(kept.items(), gr::Error);

  CHECK(on_relu([](gr::Site& site) {
          std::thread([&] { CHECK_THROWS_AS(site.evaluate("x"), gr::Error); }).join();
          const gr::Value outer = site.evaluate("x");
          CHECK(on_relu([&](gr::Site&) -> const gr::Value& { return outer; }) == Having("in another"));
          return gr::Value();
        }) == "");
}

TEST_CASE("a callback's own exception reaches the caller") {
  CHECK_THROWS_AS(on_relu([](gr::Site&) -> gr::Value { throw std::out_of_range("mine"); }), std::out_of_range);
}

TEST_CASE("names and functions are checked as they are added") {
  gr::Rules rules = gr::Rules().add_builtin("f", {}, evaluating("1"));
  CHECK_THROWS_AS(rules.add_builtin("f", {}, evaluating("1")), gr::Error);
  CHECK_THROWS_AS(rules.add_builtin("Relu", {}, evaluating("1")), gr::Error);
  CHECK_THROWS_AS(rules.add_builtin("g", {"a", "a"}, evaluating("1")), gr::Error);
  CHECK_THROWS_AS(rules.add_native("g", "Relu(x)", nullptr), gr::Error);
}

TEST_CASE("values read back without loss, or not at all") {
  CHECK(gr::Value(true).boolean());
  CHECK(gr::Value(3.0).integer() == 3);
  CHECK(gr::Value(INT64_MAX).integer() == INT64_MAX);
  CHECK(gr::Value("a").text() == "a");
  CHECK(gr::Value::list({1, 2.5}).reals() == std::vector{1.0, 2.5});
  CHECK(gr::Value(std::vector<int64_t>{4, 5}).items().at(1).integer() == 5);
  CHECK_THROWS_AS(gr::Value(2.5).integer(), gr::Error);
  CHECK_THROWS_AS(gr::Value(UINT64_MAX), gr::Error);
  CHECK_THROWS_AS(gr::Value("a").reals(), gr::Error);
  CHECK_THROWS_AS(gr::Value().items(), gr::Error);
}
