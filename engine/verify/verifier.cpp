#include "engine/verify/verifier.h"

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/facts/runner.h"
#include "engine/graph/queries.h"
#include "engine/verify/equivalence.h"

namespace rewrite {
namespace {

/// Rounding errors add up along a model.
constexpr double kWholeModelSlack = 5;

std::pair<Framework, int> dialect_of(const Graph& graph) { return {graph.framework(), graph[Graph::kMain].opset}; }

std::unordered_set<uint32_t> functions_called(const Inference& inference) {
  const Graph& graph = inference.environment().graph;
  std::unordered_set<uint32_t> called;
  for (std::vector<ScopeId> pending{Graph::kMain}; !pending.empty();) {
    const ScopeId scope = pending.back();
    pending.pop_back();
    for (const NodeId id : graph.nodes(scope)) {
      std::ranges::copy(bodies_of(graph[id]), std::back_inserter(pending));
      const ScopeId function = graph[id].is_op() ? inference.function(graph[id].op) : ScopeId{};
      if (function && called.insert(function.index).second) pending.push_back(function);
    }
  }
  return called;
}

std::vector<ValueId> outputs_at(const Graph& graph, std::span<const size_t> positions) {
  std::vector<ValueId> outputs;
  outputs.reserve(positions.size());
  for (const size_t position : positions) outputs.push_back(graph[Graph::kMain].outputs[position]);
  return outputs;
}

std::string misfit_note(std::string_view misfit) {
  return fmt::format("the model accepts no inputs that were made up for it; try --feed or --input: {}", misfit);
}

std::string rule_title(const Rule& rule) {
  return fmt::format("rule {} ({})", quote(rule.name.text()), rule.span.where());
}

}  // namespace

Verifier::Verifier(Inference& inference, std::span<const size_t> positions, std::span<const NamedData> given)
    : positions_(positions.begin(), positions.end()),
      output_count_(inference.environment().graph[Graph::kMain].outputs.size()),
      dialect_(dialect_of(inference.environment().graph)),
      baselines_(find_baselines(inference, outputs_at(inference.environment().graph, positions), given)) {
  allow_for_rounding(inference);
}

/// The narrowest floats of either model count: a rule may compute in f16 what was f32.
void Verifier::allow_for_rounding(Inference& inference) {
  const Tolerance own = tolerance_for(inference, inference);
  whole_tolerance_ = {std::max(whole_tolerance_.relative, own.relative * kWholeModelSlack),
                      std::max(whole_tolerance_.absolute, own.absolute * kWholeModelSlack)};
}

void Verifier::before_run(Inference& inference) {
  inference_ = &inference;
  called_.reset();
  samples_.clear();
  for (const Baseline& baseline : baselines_) samples_.emplace_back(inference, baseline.inputs);
}

/// A function that has been inlined everywhere stays in the graph until its phase ends, with no data to check it on.
/// Where attributes name functions, a loader may call one that no node does.
bool Verifier::is_dead(ScopeId scope) {
  const Graph& graph = inference_->environment().graph;
  const ScopeId function = enclosing_function(graph, scope);
  if (!function || graph.conventions().names_functions_in_attributes) return false;
  if (!called_) called_ = functions_called(*inference_);
  return !called_->contains(function.index);
}

void Verifier::before_commit(const Rule& rule, const Rewrite& rewrite) {
  using Kind = Outcome::Kind;
  const Graph& graph = inference_->environment().graph;
  if (rewrite.replacements.empty() || is_dead(graph[rewrite.root].scope)) return;
  const std::vector<NodeId> added = new_nodes(graph, rewrite);
  Outcome worst;
  for (Samples& samples : samples_) {
    Outcome outcome = judge_site(*inference_, samples, rewrite, added);
    // A stand-in may be older than what has since been learned of its value, and what the rule relies on.
    const bool suspect = outcome.kind > Kind::same && !rule.inexact && !rule.retypes;
    if (suspect && samples.reset()) outcome = judge_site(*inference_, samples, rewrite, added);
    if (std::pair(outcome.kind, outcome.error) >= std::pair(worst.kind, worst.error)) worst = std::move(outcome);
    samples.replace(rewrite.replacements);
  }

  ++result_.rewrites;
  may_differ_ = may_differ_ || rule.inexact || rule.retypes;
  const std::string site = describe(graph, rewrite.root);
  const auto count_in = [&](std::map<std::string, Tally>& tallies) {
    Tally& tally = tallies[rule_title(rule)];
    if (tally.count == 0 || worst.error > tally.error)
      tally = {tally.count, fmt::format("{}: {}", site, worst.text), worst.error};
    ++tally.count;
  };
  if (worst.kind == Kind::same) {
    ++result_.rewrites_verified;
    if (worst.error > roughest_.error) roughest_ = {1, fmt::format("{} at {}", rule_title(rule), site), worst.error};
  } else if (worst.kind == Kind::not_evaluated) {
    count_in(not_evaluated_);
  } else if (worst.kind == Kind::different && (rule.inexact || rule.retypes)) {
    count_in(inexact_);
  } else {
    const char* fault = worst.kind == Kind::broken      ? "builds a node that cannot run"
                        : worst.kind == Kind::makes_nan ? "changes the result to NaN"
                                                        : "changes the result";
    std::string text =
        render({.span = rule.span,
                .message = fmt::format("rule {} {} at {}: {}", quote(rule.name.text()), fault, site, worst.text),
                .help = fmt::format(
                    "nothing was written; `--disable {}` leaves the rule out{}", rule.name.text(),
                    worst.kind == Kind::different ? ", and `inexact` declares that it only approximates" : "")});
    text.pop_back();
    throw Error(text, Failure::answer_is_no);
  }
}

void Verifier::after_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/, const Changes& changes) {
  const auto is_call = [&](NodeId id) {
    const Node& node = inference_->environment().graph[id];
    return node.is_op() && (inference_->function(node.op) || has_bodies(node));
  };
  if (std::ranges::any_of(changes.added, is_call) || std::ranges::any_of(changes.removed, is_call)) called_.reset();
  for (Samples& samples : samples_) {
    for (const NodeId id : changes.removed) samples.drop(id);
  }
}

void Verifier::fail_whole(const std::string& what) const {
  std::vector<std::string> lines{"the result is not the same model: " + what};
  for (const auto& [rule, tally] : not_evaluated_)
    lines.push_back(fmt::format("  suspect: {}, which was not evaluated at {}", rule, tally.example));
  for (const auto& [rule, tally] : inexact_) lines.push_back(fmt::format("  suspect: {}, at {}", rule, tally.example));
  if (roughest_.count > 0) {
    lines.push_back(fmt::format("  suspect: {}, whose error of {:.3g} is the largest within the tolerance",
                                roughest_.example, roughest_.error));
  }
  lines.emplace_back("  help: nothing was written");
  throw Error(join(lines, "\n"), Failure::answer_is_no);
}

/// Updates the outcome of each output that the original computes on the baseline's inputs.
void Verifier::judge_outputs(Inference& inference, const Baseline& baseline, std::span<const ValueId> outputs,
                             std::span<Outcome> outcomes) {
  using Kind = Outcome::Kind;
  std::vector<Outcome*> open;
  std::vector<ValueId> wanted;
  std::vector<Data> expected;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Sample& old = baseline.outputs[i];
    if (old.failure == nullptr && !is_all_nan(old.data)) {
      open.push_back(&outcomes[i]);
      wanted.push_back(outputs[i]);
      expected.push_back(old.data);
    } else if (outcomes[i].kind == Kind::not_evaluated) {
      outcomes[i].text = old.failure != nullptr ? old.failure->reason : "these inputs give only NaN";
    }
  }
  std::vector<Data> results;
  try {
    results = rerun(inference, baseline, wanted);
  } catch (const Error& error) {
    if (dynamic_cast<const InvalidNode*>(&error) != nullptr)
      fail_whole(fmt::format("it no longer runs: {}", error.what()));
    for (Outcome* outcome : open) *outcome = {Kind::not_evaluated, error.what()};
    return;
  }
  bool excused = may_differ_;
  for (size_t i = 0; i < results.size(); ++i) {
    const Deviation deviation = compare(expected[i], results[i], whole_tolerance_);
    result_.largest_error = std::max(result_.largest_error.value_or(0), deviation.largest);
    if (deviation.mismatch.empty()) {
      if (open[i]->kind == Kind::not_evaluated) *open[i] = {Kind::same};
      continue;
    }
    excused = excused || (not_evaluated_.empty() &&
                          differs_only_by_jumps(inference, baseline, wanted, expected, whole_tolerance_));
    // No approximation of a number is infinite or NaN.
    if (!excused || deviation.makes_nan || deviation.overflows)
      fail_whole(
          fmt::format("the output {} {}", quote(inference.environment().graph[wanted[i]].name), error_text(deviation)));
    const char* cause =
        may_differ_ ? "after `inexact` or `retypes` rules" : "as rounding errors tip a quantisation or a comparison";
    *open[i] = {Kind::different, fmt::format("{}, {}", error_text(deviation), cause)};
  }
}

/// Only the outputs can vouch for a new opset or a conversion, which are no rewrites.
void Verifier::require_all_checked(const Graph& graph, std::span<const ValueId> outputs,
                                   std::span<const Outcome> outcomes) const {
  std::vector<std::string> lines{"--verify could not check every change"};
  for (const auto& [rule, tally] : not_evaluated_)
    lines.push_back(
        fmt::format("  not evaluated: {} of {}, as at {}", counted(tally.count, "rewrite"), rule, tally.example));
  const auto open = std::ranges::find(outcomes, Outcome::Kind::not_evaluated, &Outcome::kind);
  if (open != outcomes.end() && dialect_of(graph) != dialect_) {
    lines.push_back(fmt::format("  not evaluated: the output {}: {}",
                                quote(graph[outputs[open - outcomes.begin()]].name), open->text));
  }
  if (lines.size() == 1) return;
  if (!misfit().empty()) lines.push_back("  " + misfit_note(misfit()));
  lines.emplace_back(
      "  help: nothing was written; an `op` declaration gives an op a meaning, `--feed` gives inputs, and `--disable` "
      "leaves a rule out");
  throw Error(join(lines, "\n"), Failure::answer_is_no);
}

Verification Verifier::finish(Inference& inference) {
  constexpr size_t kMostListedOutputs = 8;
  samples_.clear();
  const Graph& graph = inference.environment().graph;
  std::vector<ValueId> outputs = graph[Graph::kMain].outputs;
  if (outputs.size() == output_count_) outputs = outputs_at(graph, positions_);
  if (outputs.size() != positions_.size()) fail_whole("it has another number of outputs");
  allow_for_rounding(inference);
  std::vector<Outcome> outcomes(outputs.size());
  for (const Baseline& baseline : baselines_) judge_outputs(inference, baseline, outputs, outcomes);

  require_all_checked(graph, outputs, outcomes);

  std::vector<std::string>& notes = result_.notes;
  if (!misfit().empty()) notes.push_back(misfit_note(misfit()));
  if (!baselines_[0].rigidity.empty()) notes.push_back(baselines_[0].rigidity);
  for (const auto& [rule, tally] : inexact_) {
    notes.push_back(fmt::format("{} changes the result of {}, as it may; most at {}", rule,
                                counted(tally.count, "rewrite"), tally.example));
  }
  size_t others = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string name = quote(graph[outputs[i]].name);
    if (outcomes[i].kind == Outcome::Kind::same) {
      ++result_.outputs_verified;
    } else if (others++ < kMostListedOutputs) {
      notes.push_back(outcomes[i].kind == Outcome::Kind::different
                          ? fmt::format("the output {} {}", name, outcomes[i].text)
                          : fmt::format("not evaluated: the output {}: {}", name, outcomes[i].text));
    }
  }
  if (others > kMostListedOutputs)
    notes.push_back(fmt::format("not verified either: {}", counted(others - kMostListedOutputs, "more output")));
  result_.input_sets = baselines_.size();
  result_.outputs = outputs.size();
  return result_;
}

}  // namespace rewrite
