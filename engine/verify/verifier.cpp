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

std::string error_text(const Deviation& deviation) {
  if (!std::isfinite(deviation.largest)) return deviation.mismatch;
  return fmt::format("{}; the largest error is {:.3g}", deviation.mismatch, deviation.largest);
}

/// The detached nodes that lead to the new values.
std::vector<NodeId> new_nodes(const Graph& graph, const Rewrite& rewrite) {
  std::vector<NodeId> nodes;
  std::unordered_set<uint32_t> seen;
  const auto meet = [&](ValueId value) {
    const NodeId id = graph[value].producer;
    if (graph[id].state == NodeState::detached && seen.insert(id.index).second) nodes.push_back(id);
  };
  for (const Replacement& pair : rewrite.replacements) meet(pair.fresh);
  for (size_t next = 0; next != nodes.size();) std::ranges::for_each(data_needed(graph, nodes[next++]), meet);
  std::ranges::sort(nodes);
  return nodes;
}

Tolerance tolerance_among(Inference& inference, std::span<const NodeId> nodes) {
  DTypeSet present;
  for (const NodeId id : nodes) {
    const Node& node = inference.environment().graph[id];
    for (const ValueIds* values : {&node.inputs, &node.outputs}) {
      for (const ValueId value : *values) present.add(value ? inference.of(value).type.dtype : DType::unknown);
    }
  }
  return tolerance_of(present);
}

std::vector<ValueId> outputs_at(const Graph& graph, std::span<const size_t> positions) {
  std::vector<ValueId> outputs;
  outputs.reserve(positions.size());
  for (const size_t position : positions) outputs.push_back(graph[Graph::kMain].outputs[position]);
  return outputs;
}

std::string rule_title(const Rule& rule) {
  return fmt::format("rule {} ({})", quote(rule.name.text()), rule.span.where());
}

}  // namespace

Verifier::Verifier(Inference& inference, std::span<const size_t> positions, std::span<const NamedData> given)
    : positions_(positions.begin(), positions.end()),
      output_count_(inference.environment().graph[Graph::kMain].outputs.size()),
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
  samples_.clear();
  for (const Baseline& baseline : baselines_) samples_.emplace_back(inference, baseline.inputs);
}

Verifier::Outcome Verifier::judge(Samples& samples, const Rewrite& rewrite, std::span<const NodeId> added) {
  using Kind = Outcome::Kind;
  const Graph& graph = inference_->environment().graph;
  std::vector<NodeId> nodes = rewrite.matched;
  for (const Replacement& pair : rewrite.replacements) {
    samples.of(pair.old);
    nodes.push_back(graph[pair.old].producer);
  }
  for (const NodeId id : nodes) {
    if (const RunFailure* failure = samples.failure_of(id)) return {Kind::not_evaluated, failure->reason};
  }
  for (const Replacement& pair : rewrite.replacements) samples.of(pair.fresh);
  for (const NodeId id : added) {
    if (const RunFailure* failure = samples.failure_of(id))
      return {failure->invalid ? Kind::broken : Kind::not_evaluated, failure->reason};
  }
  nodes.insert(nodes.end(), added.begin(), added.end());

  const Tolerance tolerance = tolerance_among(*inference_, nodes);
  Outcome outcome{Kind::not_evaluated, "these inputs give it only NaN"};
  for (const Replacement& pair : rewrite.replacements) {
    const Sample old = samples.of(pair.old);
    const Sample fresh = samples.of(pair.fresh);
    const std::string name = quote(graph[pair.old].name);
    if (!old.data.present() && fresh.data.present()) return {Kind::not_evaluated, fmt::format("{} has no value", name)};
    if (!fresh.data.present() && fresh.failure != nullptr) return {Kind::not_evaluated, fresh.failure->reason};
    const bool identical = old.data.tensor && fresh.data.tensor && old.data.tensor.identical(fresh.data.tensor);
    const Deviation deviation = identical ? Deviation{} : compare(old.data, fresh.data, tolerance);
    if (!deviation.mismatch.empty())
      return {Kind::different, fmt::format("{} {}", name, error_text(deviation)), deviation.largest};
    if (!is_all_nan(old.data)) outcome = {Kind::same, "", std::max(outcome.error, deviation.largest)};
  }
  return outcome;
}

void Verifier::before_commit(const Rule& rule, const Rewrite& rewrite) {
  using Kind = Outcome::Kind;
  if (rewrite.replacements.empty()) return;
  const Graph& graph = inference_->environment().graph;
  const std::vector<NodeId> added = new_nodes(graph, rewrite);
  Outcome worst;
  for (Samples& samples : samples_) {
    Outcome outcome = judge(samples, rewrite, added);
    // A stand-in may be older than what has since been learned of its value, and what the rule relies on.
    const bool suspect = outcome.kind > Kind::same && !rule.inexact && !rule.retypes;
    if (suspect && samples.reset()) outcome = judge(samples, rewrite, added);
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
  } else if (worst.kind == Kind::not_evaluated || (worst.kind == Kind::broken && rule.retypes)) {
    count_in(not_evaluated_);
  } else if (worst.kind == Kind::different && (rule.inexact || rule.retypes)) {
    count_in(inexact_);
  } else {
    const bool broken = worst.kind == Kind::broken;
    std::string text = render(
        {.span = rule.span,
         .message = fmt::format("rule {} {} at {}: {}", quote(rule.name.text()),
                                broken ? "builds a node that cannot run" : "changes the result", site, worst.text),
         .help = fmt::format("nothing was written; `--disable {}` leaves the rule out{}", rule.name.text(),
                             broken ? "" : ", and `inexact` declares that it only approximates")});
    text.pop_back();
    throw Error(text, Failure::answer_is_no);
  }
}

void Verifier::after_commit(const Rule& /*rule*/, const Rewrite& /*rewrite*/, const Changes& changes) {
  for (Samples& samples : samples_) {
    for (const NodeId id : changes.removed) samples.drop(id);
  }
}

void Verifier::fail_whole(const std::string& what) const {
  std::vector<std::string> lines{"the result is not the same model: " + what};
  for (const auto& [rule, tally] : not_evaluated_)
    lines.push_back(fmt::format("  suspect: {}, which was not evaluated at {}", rule, tally.example));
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
    if (!excused)
      fail_whole(
          fmt::format("the output {} {}", quote(inference.environment().graph[wanted[i]].name), error_text(deviation)));
    const char* cause =
        may_differ_ ? "after `inexact` or `retypes` rules" : "as rounding errors tip a quantisation or a comparison";
    *open[i] = {Kind::different, fmt::format("{}, {}", error_text(deviation), cause)};
  }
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

  std::vector<std::string>& notes = result_.notes;
  if (!misfit().empty())
    notes.push_back(
        fmt::format("the model accepts no inputs that were made up for it; try --feed or --input: {}", misfit()));
  for (const auto& [rule, tally] : not_evaluated_) {
    notes.push_back(
        fmt::format("not evaluated: {} of {}, as at {}", counted(tally.count, "rewrite"), rule, tally.example));
  }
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
