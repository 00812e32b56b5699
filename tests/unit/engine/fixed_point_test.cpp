// On random graphs with random rules, the indexed and incremental driver agrees with trying every rule at every node.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <numeric>
#include <random>

#include "dsl/load.h"
#include "engine/driver/applier.h"
#include "engine/expr/fixture.h"
#include "engine/graph/invariants.h"
#include "engine/graph/queries.h"

using namespace rewrite;

namespace {

constexpr std::array kUnary = {"Neg", "Abs", "Relu", "Floor"};
constexpr std::array kBinary = {"Add", "Sub", "Max"};

/// Writes a rule file with one test. Every rule removes its root's op for a shallower or earlier one, so all runs end.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  std::string file() {
    std::string text = "dialect onnx\n";
    if (below(2) == 0) {
      text +=
          "pattern Abs(a) = tf::Abs(a) | onnx::Abs(a)\npattern Sub(a, b) = onnx::Sub(b, a) | mx::elemwise_sub(a, b)\n";
    }
    const size_t count = 2 + below(8);
    for (size_t i = 0; i < count; ++i) {
      const std::string order = i > 0 && below(2) == 0 ? fmt::format(" after r{}", below(i)) : "";
      text += fmt::format("rule r{}{}{}{}\n", i, order, below(4) == 0 ? " exclusive" : "", rule());
    }
    std::vector<std::string> values = {"p", "q", "u"};
    const std::string statements = block(values, 10 + below(30), true);
    return text + fmt::format(
                      "test \"t\" {{ given (p: f32[2, 2], q: f32[N, 2], u: f32, c: bool[]) -> {}, {} {{\n{}}}\n"
                      "expect unchanged }}\n",
                      values[values.size() - 1], values[values.size() - 2 - below(5)], statements);
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }
  const char* unary() { return kUnary[below(kUnary.size())]; }
  const char* binary() { return kBinary[below(kBinary.size())]; }

  std::string guard() {
    constexpr std::array kGuards = {"single_use(x)", "uses(x) >= 2",    "not is_output(y)",       "is_output(x)",
                                    "rank(x) == 2",  "not is_input(x)", "op_type(x) != \"Relu\"", "shape(x)[0] == 2"};
    return below(2) == 0 ? "" : fmt::format("where {}", kGuards[below(kGuards.size())]);
  }

  std::string rule() {
    const auto block = [&](const std::string& match, const std::string& replace) {
      return fmt::format(" {{ match {{ {} }}\n{}\nreplace {{ {} }} }}", match, guard(), replace);
    };
    const size_t rank = 1 + below(kUnary.size() - 1);
    const std::string outer = kUnary[rank];
    const std::string earlier = kUnary[below(rank)];
    const std::string inner = unary();
    const std::string join = binary();
    switch (below(7)) {
      case 0: return block(fmt::format("y = {}({}(x))", outer, inner), "y = x");
      case 1:
        return block(fmt::format("y = {}({}(x) | {}(x, _))", outer, inner, join), fmt::format("y = {}(x)", earlier));
      case 2: return block(fmt::format("y = {}(x)", outer), fmt::format("y = {}(x)", earlier));
      case 3: return block(fmt::format("y = {}({}(x), x)", join, inner), fmt::format("y = {}(x)", outer));
      case 4: return block(fmt::format("y = {}({}({}(x)), z)", join, outer, inner), fmt::format("y = {}(z, x)", join));
      case 5: return block(fmt::format("y = {0}(x); z = {0}(x)", inner), "z = y");
      default:
        return block(fmt::format("y = {}(x); z = {}(x, w)", outer, join), fmt::format("y = {}(w); z = w", earlier));
    }
  }

  std::string block(std::vector<std::string>& values, size_t count, bool with_bodies) {
    const auto recent = [&] { return values[values.size() - 1 - below(std::min<size_t>(values.size(), 5))]; };
    const auto branch = [&] {
      std::vector<std::string> visible = values;
      const std::string statements = block(visible, 1 + below(4), false);
      return fmt::format("graph () -> {} {{\n{}}}", visible.back(), statements);
    };
    std::string text;
    for (size_t i = 0; i < count; ++i) {
      const size_t kind = below(with_bodies ? 13 : 12);
      const std::string first = recent();
      std::string call;
      if (kind < 12) {
        call = kind < 8 ? unary() : binary();
        call += kind < 8 ? fmt::format("({})", first) : fmt::format("({}, {})", first, recent());
      } else {
        call = "If(c, then_branch=" + branch();
        call += ", else_branch=" + branch() + ")";
      }
      text += fmt::format("{} = {}\n", values.emplace_back(fmt::format("v{}", names_++)), call);
    }
    return text;
  }

  std::mt19937 random_;
  size_t names_ = 0;
};

/// Tries a rule at every node, with no index and no queue, and stops short of changing anything.
bool can_fire(Inference& inference, const RuleSet& rules, uint32_t rule) {
  struct WouldFire {};
  struct Stopper final : Observer {
    void before_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/) override { throw WouldFire{}; }
  } stopper;
  const Variant& variant = rules.rules[rule].variants[0];
  const Plan plan(variant.match);
  Applier applier(inference, rules, &stopper);
  try {
    for (const NodeId node : ops_in_order(inference.environment().graph)) {
      applier.visit(node);
      applier.attempt(rule, variant, plan);
    }
  } catch (const WouldFire&) {
    return true;
  }
  return false;
}

class Auditor final : public Observer {
 public:
  Auditor(Inference& inference, const RuleSet& rules) : inference_(inference), rules_(rules) {}
  size_t rewrites = 0;

 private:
  void before_commit(const Rule& rule, const Rewrite& /*rewrite*/) override {
    for (const uint32_t earlier : rule.after) CHECK_FALSE(can_fire(inference_, rules_, earlier));
  }
  void after_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/, const Changes& /*changes*/) override {
    CHECK(broken_invariant(inference_.environment().graph) == "");
    ++rewrites;
  }

  Inference& inference_;
  const RuleSet& rules_;
};

std::vector<std::string> output_names(const Graph& graph) {
  std::vector<std::string> names;
  for (const ValueId output : graph[Graph::kMain].outputs) names.emplace_back(graph[output].name);
  return names;
}

}  // namespace

TEST_CASE("random rules reach a true fixed point, in their order, and keep the graph's invariants") {
  constexpr unsigned kSeeds = 400;
  size_t rewrites = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const RuleSource source{"random.rules", Author(seed).file()};
    INFO("seed ", seed, ":\n", *source.text);
    const Loaded loaded = load_rules({&source, 1}, {.tests = true});
    REQUIRE_FALSE(loaded.has_errors());
    const RuleSet& rules = loaded.rules;
    const Limits limits;
    Graph graph(Framework::onnx, 21);
    Inference inference(graph, rules.definitions, limits);
    build_fixture(inference.environment(), *rules.tests[0].given, rules.tests[0].given_frame_size);
    const std::vector<std::string> outputs = output_names(graph);
    std::vector<uint32_t> running(rules.rules.size());
    std::iota(running.begin(), running.end(), 0);

    Auditor auditor(inference, rules);
    run_rules(inference, rules, running, &auditor);
    for (const uint32_t rule : running) CHECK_FALSE(can_fire(inference, rules, rule));
    CHECK(output_names(graph) == outputs);
    rewrites += auditor.rewrites;
  }
  CHECK(rewrites > 3 * kSeeds);
}
