#include "dsl/format.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "dsl/syntax/parse.h"
#include "tests/unit/dsl/loading.h"

namespace rewrite {
namespace {

std::string formatted(std::string text) {
  const SourceFile file{"test.rules", std::move(text)};
  const Formatted result = format_rules(file);
  return result.diagnostics.empty() ? result.text : render(result.diagnostics[0]);
}

void describe(const dsl::Syntax& node, std::string& text) {
  text.append("(").append(std::to_string(static_cast<int>(node.kind))).append(node.text);
  for (const dsl::Syntax& child : node.children()) describe(child, text);
  text += ')';
}

/// The whole tree, without its positions; none if the text does not parse.
std::optional<std::string> meaning(std::string text) {
  const SourceFile file{"test.rules", std::move(text)};
  const dsl::SyntaxTree tree = dsl::parse_file(file);
  std::string description;
  for (const dsl::Syntax& declaration : tree.declarations) describe(declaration, description);
  return tree.errors.empty() ? std::optional(description) : std::nullopt;
}

constexpr std::string_view kSample = R"(# Top.

dialect onnx
op com.acme::F(x, y?, *zs, gain=-2.0) = Mul(x, gain) where gain != 0
pattern negated(x) = Neg(x)
  | Mul(x: const float[N, *_], ~-1)  # why

rule square after a, b for F, k in [[Pow, 2]]:
  F(x, k, **_)
  where is_float(x) and
    -1 not in shape(x)[1:-1]
  => Mul(x,
         x)

rule long exclusive {
  match { *_, y = Split(x, lo?: const); each z = Neg(y) }
  let n = [
    i ** 2 for i in range(3) if not i
  ]
  warn "{n  + 1} {{"
  # Last.
}

test "t" of long on onnx 13, tf with p = 1 {
  given (x: ?[2], c: bool[]) -> y {
    y = If(c, then_branch=graph () -> t {
      t = Neg(x)
    })
  }
  expect {}
}
)";

TEST_CASE("a file in the house style stays as it is") { CHECK(formatted(std::string(kSample)) == kSample); }

TEST_CASE("space is made regular, and comments stay") {
  CHECK(
      formatted(
          "\xEF\xBB\xBF\r\n\r\n#a \r\n\r\n\r\n\trule r{\r\n\r\nmatch{y=Clip( x ,lo ? :const,max = - 1 )}#b\r\n\r\n}") ==
      "#a\n\nrule r {\n  match { y = Clip(x, lo?: const, max=-1) }  #b\n}\n");
  CHECK(formatted("").empty());
  CHECK(formatted("# only") == "# only\n");
}

TEST_CASE("a long line breaks at its outermost joint") {
  const std::string name(50, 'x');
  CHECK(formatted("rule r: Add(" + name + ", b) where rank(b) > 0 => Sub(" + name + ", b)") ==
        "rule r: Add(" + name + ", b) where rank(b) > 0\n  => Sub(" + name + ", b)\n");
  CHECK(formatted("def f() { a = " + name + "; return " + name + " }") ==
        "def f() {\n  a = " + name + "; return " + name + "\n}\n");
  CHECK(formatted("param p = f(" + name + ", g(" + name + ", " + name + "))") ==
        "param p = f(" + name + ",\n            g(" + name + ", " + name + "))\n");
}

TEST_CASE("a long comprehension breaks before its clauses, and the parameters stay whole") {
  const std::string name(80, 'x');
  const std::string indent(15, ' ');
  CHECK(formatted("def f(a, b) = [" + name + " if a else b for i, " + name + " in a if " + name + "]") ==
        "def f(a, b) = [" + name + " if a else b\n" + indent + "for i, " + name + " in a\n" + indent + "if " + name +
            "]\n");
}

TEST_CASE("a file with a syntax error is left alone") {
  const SourceFile file{"test.rules", "rule  r: Neg(x"};
  const Formatted result = format_rules(file);
  CHECK(result.text == file.text);
  CHECK(result.diagnostics.size() == 1);
}

TEST_CASE("whatever parses keeps its meaning and comments, and formats to a fixed point") {
  const std::vector<std::string> scraps{"\n",
                                        "\n\n",
                                        " ",
                                        "\t",
                                        " # c\n",
                                        ";",
                                        ",",
                                        "*",
                                        "-",
                                        "(",
                                        "[",
                                        "rule ",
                                        "op ",
                                        std::string(45, 'x'),
                                        std::string(100, 'y')};
  std::mt19937 random(1);
  std::string text(kSample);
  size_t parsed = 0;
  for (int round = 0; round < 500; ++round) {
    std::string changed = round % 150 == 0 ? std::string(kSample) : text;
    const size_t at = random() % changed.size();
    if (random() % 4 == 0) {
      changed.erase(at, 1);
    } else {
      changed.insert(at, scraps[random() % scraps.size()]);
    }
    const std::optional<std::string> before = meaning(changed);
    if (!before) continue;
    ++parsed;
    text = changed;
    const std::string once = formatted(text);
    INFO(text);
    REQUIRE(meaning(once) == before);
    REQUIRE(formatted(once) == once);
    REQUIRE(std::ranges::count(once, '#') == std::ranges::count(text, '#'));
  }
  CHECK(parsed > 100);
}

}  // namespace
}  // namespace rewrite
