#include "engine/verify/spot_check.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "engine/base/text.h"
#include "engine/facts/runner.h"
#include "engine/graph/queries.h"
#include "engine/verify/work.h"

namespace rewrite {
namespace {

constexpr double kSpotWork = 2e9;  ///< Of a whole run: about a tenth of a second.
constexpr double kWorkPerLeafElement = 200;
constexpr size_t kMostExcerptNodes = 200;
constexpr size_t kSitesLookedAt = 64;
/// Past the first few sites of a rule, only one with other options is worth running.
constexpr size_t kFirstSites = 2;
constexpr size_t kMostSites = 6;
/// Made-up data can be ill-conditioned, and a false alarm that nobody asked for is worse than a missed last digit.
constexpr double kSpotSlack = 10;
/// A rule may rely on what gives its operands, as on a Relu for their sign.
constexpr size_t kConfirmingReach = 4;

/// The nodes of a rewrite and a few above them, as a graph that can run by itself.
class Excerpt {
 public:
  Excerpt(Inference& inference, const Rewrite& rewrite, size_t reach)
      : inference_(inference), graph_(inference.environment().graph) {
    const std::unordered_set<uint32_t> matched = indices_of(rewrite.matched);
    std::unordered_set<uint32_t> seen;
    std::deque<std::pair<ValueId, size_t>> pending;  // With its distance from the rewrite's own nodes.
    for (const Replacement& pair : rewrite.replacements)
      pending.insert(pending.end(), {{pair.old, 0}, {pair.fresh, 0}});
    for (; !pending.empty() && work < kSpotWork; pending.pop_front()) {
      const auto [value, distance] = pending.front();
      if (!seen.insert(value.index).second) continue;
      const NodeId id = graph_[value].producer;
      const bool is_own = graph_[id].is_op() && (matched.contains(id.index) || graph_[id].state == NodeState::detached);
      if (!is_own && !is_worth_computing(value, distance < reach)) {
        if (!graph_[value].constant) leaves_.push_back(value);
        work += kWorkPerLeafElement * elements_of(value);
        continue;
      }
      const bool is_bounded = !runs_other_nodes(graph_[id]) && seen.size() < kMostExcerptNodes;
      work += is_bounded ? work_of(graph_[id], [&](ValueId one) { return elements_of(one); }) : kSpotWork;
      for (const ValueId input : data_needed(graph_, id)) pending.emplace_back(input, is_own ? 0 : distance + 1);
    }
  }

  void feed(Samples& samples, Draw draw) {
    for (const ValueId leaf : leaves_) {
      ++draw.seed;
      samples.give(leaf, data_for(leaf, draw));
    }
  }

  double work = 0;

 private:
  static std::unordered_set<uint32_t> indices_of(std::span<const NodeId> nodes) {
    std::unordered_set<uint32_t> indices;
    for (const NodeId id : nodes) indices.insert(id.index);
    return indices;
  }

  bool runs_other_nodes(const Node& node) const { return has_bodies(node) || inference_.function(node.op); }

  /// Sizes and indices mean something, so only floats are made up where there is a choice.
  bool is_worth_computing(ValueId value, bool within_reach) {
    const NodeId id = graph_[value].producer;
    const Fact& fact = inference_.of(value);
    if (!graph_[id].is_op() || fact.constant || runs_other_nodes(graph_[id]) || !can_execute(inference_, id))
      return false;
    const bool is_index = fact.type.dtype == DType::i64 || fact.type.dtype == DType::i32;
    return within_reach || (is_index && !has_named_contents(fact));
  }

  static bool has_named_contents(const Fact& fact) {
    return fact.contents && std::ranges::all_of(*fact.contents, &Dim::is_named);
  }

  Sizes numbers_for(std::span<const Dim> dims) {
    constexpr int64_t kBatch = 2;
    constexpr int64_t kLength = 8;
    Sizes sizes;
    for (const Dim dim : dims) {
      const int64_t usual = sizes.empty() && dims.size() > 1 ? kBatch : kLength;
      const auto size_of = [&](std::string_view name) {
        return symbols_.try_emplace(std::string(name), usual).first->second;
      };
      sizes.push_back(dim.evaluate(size_of).value_or(usual));
    }
    return sizes;
  }

  Sizes sizes_for(ValueId value) {
    const Type& type = inference_.of(value).type;
    return type.shape ? numbers_for(*type.shape) : Draw().unranked;
  }

  double elements_of(ValueId value) {
    const Sizes sizes = sizes_for(value);
    return std::abs(std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<>()));
  }

  Data data_for(ValueId value, const Draw& draw) {
    const Sizes sizes = sizes_for(value);
    const Fact& fact = inference_.of(value);
    if (fact.constant) return {fact.constant};
    const DType dtype = fact.type.dtype != DType::unknown ? fact.type.dtype : DType::f32;
    if (has_named_contents(fact)) return {Tensor::from_integers(dtype, sizes, numbers_for(*fact.contents))};
    Type type{dtype, Dims(), fact.type.container};
    for (const int64_t size : sizes) type.shape->push_back(size);
    return random_data(type, draw, inference_.environment().limits);
  }

  Inference& inference_;
  const Graph& graph_;
  std::vector<ValueId> leaves_;
  std::map<std::string, int64_t> symbols_;
};

/// Such an operand is usually one that a matched value is computed from, so the two cannot be made up apart.
bool reads_beyond_match(const Graph& graph, const Rewrite& rewrite) {
  const auto is_beyond = [&](ValueId value) {
    if (!value || graph[value].constant || graph.producer(value).state == NodeState::detached) return false;
    return std::ranges::none_of(
        rewrite.matched, [&](NodeId id) { return graph[id].inputs.contains(value) || graph[value].producer == id; });
  };
  return std::ranges::any_of(rewrite.replacements, [&](const Replacement& pair) { return is_beyond(pair.fresh); }) ||
         std::ranges::any_of(new_nodes(graph, rewrite),
                             [&](NodeId id) { return std::ranges::any_of(graph[id].inputs, is_beyond); });
}

bool same_options(const Attributes& a, const Attributes& b) {
  return std::ranges::equal(
      a, b, [](const Attribute& x, const Attribute& y) { return x.name == y.name && x.value == y.value; });
}

}  // namespace

void SpotCheck::before_run(Inference& inference) {
  inference_ = &inference;
  records_.clear();
}

SiteVerdict SpotCheck::judge(const Rewrite& rewrite, size_t reach) {
  SiteVerdict worst;
  Excerpt excerpt(*inference_, rewrite, reach);
  // Past the bounds of the common activations; then tame enough for indices and for f16.
  for (const Draw& draw : {Draw{.low = -8, .high = 8}, Draw{.least = 0, .most = 1, .mirrored = true}}) {
    if (worst.kind > SiteVerdict::Kind::same || work_spent_ + excerpt.work >= kSpotWork) break;
    work_spent_ += excerpt.work;
    Samples samples(*inference_, {});
    try {
      excerpt.feed(samples, draw);
    } catch (const Error&) {
      break;  // No tensor has those sizes.
    }
    const std::vector<NodeId> added = new_nodes(inference_->environment().graph, rewrite);
    SiteVerdict verdict = judge_site(*inference_, samples, rewrite, added, kSpotSlack);
    if (verdict.kind > worst.kind) worst = std::move(verdict);
  }
  return worst;
}

void SpotCheck::measure_approximation(const Rule& rule, const Rewrite& rewrite) {
  if (!records_.try_emplace(&rule).second) return;
  const SiteVerdict verdict = judge(rewrite, 0);
  const std::string found = verdict.kind == SiteVerdict::Kind::not_evaluated ? "its error was not measured"
                            : verdict.text.empty()
                                ? fmt::format("on random data, the largest error is {:.2g}", verdict.error)
                                : "on random data, " + verdict.text;
  warnings_.push_back(fmt::format("rule {} approximates {}: {}; `--calibrate` measures the whole model",
                                  quote(rule.name.text()), describe(inference_->environment().graph, rewrite.root),
                                  found));
}

void SpotCheck::before_commit(const Rule& rule, const Rewrite& rewrite) {
  using Kind = SiteVerdict::Kind;
  if (rule.inexact && rule.phase == Phase::lower) return measure_approximation(rule, rewrite);
  if (rule.native || rule.inexact || rule.retypes || rewrite.replacements.empty()) return;
  const auto [entry, is_first] = records_.try_emplace(&rule);
  Record& record = entry->second;
  if (is_first && is_wanted_(rule)) record.sites_left = kSitesLookedAt;
  if (record.sites_left == 0 || record.checked.size() == kMostSites) return;
  --record.sites_left;
  const Graph& graph = inference_->environment().graph;
  const Node& root = graph[rewrite.root];
  const auto is_alike = [&](const auto& one) {
    return one.first == root.op && same_options(one.second, root.attributes);
  };
  if (record.checked.size() >= kFirstSites && std::ranges::any_of(record.checked, is_alike)) return;

  const SiteVerdict verdict = judge(rewrite, 0);
  if (verdict.kind != Kind::not_evaluated) record.checked.emplace_back(root.op, root.attributes);
  if (verdict.kind <= Kind::same) return;
  const Kind confirmed = judge(rewrite, kConfirmingReach).kind;
  if (confirmed == Kind::same || (confirmed == Kind::not_evaluated && reads_beyond_match(graph, rewrite))) return;
  record.sites_left = 0;
  std::string text = render(
      {.severity = Severity::warning,
       .span = rule.span,
       .message = fmt::format("rule {} {} at {}: on random data, {}", quote(rule.name.text()),
                              verdict.kind == Kind::broken ? "builds a node that cannot run" : "changes the numbers",
                              describe(graph, rewrite.root), verdict.text),
       .help = "if that is meant, write `inexact` after the rule's name; `--verify` checks every rewrite"});
  text.pop_back();
  warnings_.push_back(std::move(text));
}

}  // namespace rewrite
