// Looks for a graph that a rule gets wrong. The search is seeded and bounded by counts, so it always finds the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/verify/search/shrink.h"

namespace rewrite::search {

struct Findings {
  size_t tried = 0;  ///< Valid instances.
  size_t fired = 0;
  size_t compared = 0;
  std::string obstacle;  ///< Why the first instance that fired and was not compared was not.
  std::optional<Counterexample> counterexample;
  std::vector<Specimen> firing;  ///< A sample of the instances that fired.
};

/// Whether the rule can match there. A native is searched in ONNX alone.
bool is_searched_in(const Rule& rule, Framework framework);

/// The graphs of the tests that run the rule, as given and as the rule first meets them, whole and output by output.
std::vector<Specimen> specimens_from_tests(const RuleSet& rules, uint32_t rule, Framework framework);

/// Tries the seeds, instances of the rule's pattern, and mutations of both, for a time in proportion to `effort`.
/// It stops at the first counterexample. The examiner's rules must hold the framework's meanings.
Findings search_rule(Examiner& examiner, uint32_t rule, Framework framework, std::span<const Specimen> seeds,
                     double effort);

}  // namespace rewrite::search
