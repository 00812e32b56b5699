// Runs two graphs on the same inputs and compares their outputs. What could not be run is never called the same.
#pragma once

#include <span>
#include <string>

#include "engine/facts/inference.h"
#include "engine/verify/compare.h"
#include "engine/verify/feeds.h"

namespace rewrite {

struct Equivalence {
  enum class Kind : uint8_t {
    same,
    different,
    broken,       ///< The first graph runs, and the second is invalid.
    unsuitable,   ///< The first graph is invalid on these inputs.
    unsupported,  ///< One of them is beyond the evaluator.
  };
  Kind kind = Kind::same;
  std::string reason;  ///< Printable; empty for `same`.
  double largest_error = 0;
};

/// By the narrowest of f64, f32, f16 and bf16 that either graph has. Narrower floats only store numbers.
Tolerance tolerance_for(Inference& before, Inference& after);

/// Inputs are paired by name, and outputs by position.
/// Tries a few fixed draws, in which every element takes both signs, and falls back on tamer ones where `before` is
/// invalid on those: it may use an input as an index. The inputs in `fixed` are not drawn.
Equivalence compare_on_random_inputs(Inference& before, Inference& after, std::span<const NamedData> fixed = {});

}  // namespace rewrite
