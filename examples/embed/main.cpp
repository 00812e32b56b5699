// Prepares a model for a chip that has no Pow, with a builtin and a native rule: `embed MODEL OUTPUT`.
#include <graph_rewrite.h>

#include <bit>
#include <iostream>

namespace gr = graph_rewrite;

namespace {

constexpr const char* kRules = R"(
native expand_power

rule too_large {
  match { _ = MatMul(_, w) }
  where not fits_chip(w)
  fail "{name(w)} does not fit the chip's memory"
}

test "a fifth power takes three products" {
  given (x: f32[4]) -> y { y = Pow(x, 5) }
  expect { square = Mul(x, x); y = Mul(Mul(square, square), x) }
}

test "four million weights are too many" {
  given (x: f32[1, 2048], w: f32[2048, 2048]) -> y { y = MatMul(x, w) }
  expect error "w does not fit"
}

test "a root stays" {
  given (x: f32[4]) -> y { y = Pow(Abs(x), 1.5) }
  expect unchanged
}
)";

/// A builtin answers what only the program knows, such as how large a weight the chip can hold.
gr::Value fits_chip(gr::Site& site) {
  constexpr std::int64_t kMemoryBits = 8 << 20;
  return site.evaluate("size(weight) * bits(weight)").integer() <= kMemoryBits;
}

/// A native builds what takes a loop: x^n by repeated squaring.
gr::Value expand_power(gr::Site& site) {
  // If `n` is not a whole number, the rule ends here without firing.
  const std::int64_t n = site.evaluate("n").integer();
  if (n < 2 || n > 64) return {};
  gr::Value power = site.evaluate("x");
  for (auto bit = std::bit_floor(static_cast<std::uint64_t>(n)) >> 1; bit != 0; bit >>= 1) {
    power = site.evaluate((n & bit) != 0 ? "Mul(Mul(p, p), x)" : "Mul(p, p)", {{"p", power}});
  }
  return power;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: embed MODEL OUTPUT\n";
    return 2;
  }
  try {
    gr::Rules rules;
    rules.add_builtin("fits_chip", {"weight"}, fits_chip);
    rules.add_native("expand_power", "Pow(x, n: const any[])", expand_power);
    rules.add_text(kRules, "chip.rules");
    for (const gr::Test& test : gr::tests(rules)) test.run();

    rules.add_file("simplify");
    const gr::Result result = gr::rewrite(gr::Model::from_path(argv[1]), rules, {.verify = true});
    for (const auto& [rule, count] : result.counts) std::cout << rule << ": " << count << "\n";
    for (const std::string& warning : result.warnings) std::cerr << warning << "\n";
    result.save(argv[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
