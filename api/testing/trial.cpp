#include "api/testing/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/lines.h"
#include "api/rewrite_model.h"
#include "dsl/print.h"
#include "engine/base/sort_unique.h"
#include "engine/base/text.h"
#include "engine/calibrate/calibration.h"
#include "engine/driver/observers.h"
#include "engine/graph/invariants.h"
#include "engine/graph/queries.h"
#include "engine/match/find.h"
#include "engine/match/selections.h"
#include "engine/validate/declarations.h"
#include "engine/validate/faults.h"
#include "engine/verify/equivalence.h"

namespace rewrite {
namespace {

using Expectation = RuleTest::Expectation;

bool does(const Rule& rule, Variant::Action action) {
  return rule.native ? action == Variant::Action::replace : !rule.variants.empty() && rule.variants[0].action == action;
}

/// A run that throws leaves no report, so its rewrites are counted as they happen.
struct Tally final : Observer {
  explicit Tally(const RuleSet& set) : rules(set), counts(set.rules.size()) {}
  void after_commit(const Rule& rule, const Rewrite& /*rewrite*/, const Changes& /*changes*/) override {
    ++counts[&rule - rules.rules.data()];
  }
  const RuleSet& rules;
  std::vector<size_t> counts;
};

class TestRunner {
 public:
  TestRunner(const RuleSet& rules, const RuleTest& test, RuleTest::Target target)
      : rules_(rules),
        test_(test),
        running_(rules_of(rules, test)),
        before_(fixture_model(test, target), rules, test),
        after_(fixture_model(test, target), rules, test),
        calibration_({1, [this](size_t) { return calibration_inputs(); }}) {}

  Trial run() {
    apply();
    if (const std::string broken = broken_invariant(after_.graph()); !broken.empty()) {
      complain(test_.span, "the run left an inconsistent graph: " + broken);
      return std::move(trial_);
    }
    if (const std::string fault = after_.remaining_fault(); !fault.empty() && !error_ && report_.warnings.empty()) {
      trial_.failure += fault + "\n";
    }
    for (size_t i = 0; i < test_.expectations.size(); ++i) check_expectation(i);
    if (error_ && !expects_error()) trial_.failure += *error_ + "\n";
    if (!error_) {
      compare_numbers();
      trial_.observed = rewriting_rules(report_).empty() ? "expect unchanged"
                                                         : print_expectation(after_.inference(), after_.bindings());
    }
    // A second run would change the graph that is to be shown.
    const std::string result = print_graph(after_.inference());
    if (!error_) check_fixed_point();
    if (!trial_.failure.empty()) add_evidence(result);
    return std::move(trial_);
  }

 private:
  std::vector<NamedData> calibration_inputs() {
    std::vector<NamedData> inputs =
        random_inputs(before_.graph(), {.least = 0, .most = 1}, before_.inference().environment().limits);
    std::ranges::move(before_.default_inputs(), std::back_inserter(inputs));
    return inputs;
  }

  /// A file's other rules may be about other models.
  void check_named_values() {
    if (test_.rules.empty() && !expects_error()) return;
    for (const uint32_t rule : running_) {
      if (rules_.rules[rule].edits_interface) continue;
      for (const Variant& variant : rules_.rules[rule].variants) check_selections(after_.graph(), variant.match);
    }
  }

  /// Only these rules can leave a reader invalid. The command would then write nothing.
  void check_validity() {
    const auto retypes = [&](uint32_t rule) {
      return rules_.rules[rule].retypes || rules_.rules[rule].edits_interface;
    };
    if (std::ranges::none_of(running_, retypes)) return;
    refresh_declarations(after_.inference());
    std::vector<Fault> faults = faults_of_changes(after_.inference());
    drop_old_faults(after_.graph(), faults, all_faults(before_.inference()));
    if (!faults.empty()) fail("the result would be an invalid model:{}", list_faults(faults));
  }

  void apply() {
    Tally tally(rules_);
    Observers observers({&calibration_, &tally});
    Report edits;
    try {
      edits = after_.edit_interface(rules_, running_);
      check_named_values();
      report_ = run_rules(after_.inference(), rules_, running_, &observers);
      check_validity();
    } catch (const Error& error) {
      error_ = error.what();
      report_.counts = tally.counts;
    }
    std::ranges::transform(edits.counts, report_.counts, report_.counts.begin(), std::plus());
    std::ranges::move(edits.warnings, std::back_inserter(report_.warnings));
    std::ranges::move(edits.obstacles, std::back_inserter(report_.obstacles));
    for (const uint32_t position : running_) {
      const Rule& rule = rules_.rules[position];
      const bool stopped_it =
          error_ && does(rule, Variant::Action::fail) && error_->find(quote(rule.name.text())) != std::string::npos;
      if (report_.counts[position] > 0 || stopped_it) trial_.fired.push_back(position);
    }
  }

  bool expects_error() const {
    return std::ranges::count(test_.expectations, Expectation::Kind::error, &Expectation::kind) > 0;
  }

  void complain(Span span, std::string message) {
    trial_.failure += render({Severity::error, span, std::move(message)});
  }

  std::vector<std::string> rewriting_rules(const Report& report) const {
    std::vector<std::string> names;
    for (const uint32_t position : running_) {
      const Rule& rule = rules_.rules[position];
      if (report.counts[position] > 0 && does(rule, Variant::Action::replace)) names.push_back(quote(rule.name.text()));
    }
    return names;
  }

  void check_expectation(size_t position) {
    const Expectation& expected = test_.expectations[position];
    if (error_ && !expects_error()) return;
    const size_t complaints = trial_.failure.size();
    switch (expected.kind) {
      case Expectation::Kind::error:
        return look_for(expected, "error", error_ ? std::vector{*error_} : std::vector<std::string>());
      case Expectation::Kind::warning: return look_for(expected, "warning", run_warnings(rules_, report_));
      case Expectation::Kind::graph: check_graph(expected); break;
      case Expectation::Kind::absent: return check_absent(expected);
      case Expectation::Kind::unchanged:
        if (const std::vector<std::string> names = rewriting_rules(report_); !names.empty()) {
          complain(expected.span, fmt::format("the graph was changed by {}", join(names)));
        }
    }
    if (trial_.failure.size() > complaints) trial_.outdated.push_back(position);
  }

  /// Only a message's first line counts: the rest quotes the rule, which holds the text whatever happened.
  void look_for(const Expectation& expected, std::string_view kind, const std::vector<std::string>& messages) {
    const std::string text = printable(expected.text);
    const auto holds_text = [&](std::string_view message) {
      return message.substr(0, message.find('\n')).find(text) != std::string_view::npos;
    };
    if (std::ranges::any_of(messages, holds_text)) return;
    if (messages.empty()) return complain(expected.span, fmt::format("there was no {}", kind));
    complain(expected.span, fmt::format("no {} holds this text; the run said:", kind));
    trial_.failure += indented(join(messages, "\n"), "  ");
  }

  void check_absent(const Expectation& expected) {
    const auto first_of_ops = [&](const Graph& graph) {
      for (const NodeId id : ops_in_order(graph)) {
        if (std::ranges::count(expected.absent_ops, graph[id].op) > 0) return id;
      }
      return NodeId();
    };
    if (const NodeId left = first_of_ops(after_.graph())) {
      complain(expected.span, fmt::format("the result has {}", describe(after_.graph(), left)));
    } else if (rewriting_rules(report_).empty()) {
      complain(expected.span, "no rule fired, and the fixture never had such an op");
    }
  }

  void check_graph(const Expectation& expected) {
    const std::optional<Miss> miss =
        unmet_expectation(after_.inference().environment(), expected.match, after_.bindings());
    if (!miss) return;
    const std::string node = miss->node ? describe(after_.graph(), miss->node) : "";
    const bool names_node = miss->reason.find(node) != std::string::npos;
    complain(miss->span.file != nullptr ? miss->span : expected.span,
             fmt::format("the result is not as expected{}: {}", names_node ? "" : " at " + node, miss->reason));
  }

  void compare_numbers() {
    // What an `interface` rule puts in front of an old input feeds the original.
    if (std::ranges::any_of(trial_.fired, [&](uint32_t rule) { return rules_.rules[rule].edits_interface; })) {
      given_text_ = print_graph(before_.inference());
      before_.edit_interface(rules_, running_);
    }
    const Equivalence verdict =
        compare_on_random_inputs(before_.inference(), after_.inference(), before_.default_inputs());
    const bool inexact = std::ranges::any_of(trial_.fired, [&](uint32_t rule) {
      return !rules_.rules[rule].edits_interface && (rules_.rules[rule].inexact || rules_.rules[rule].retypes);
    });
    const std::string reason = verdict.reason.substr(0, verdict.reason.find('\n'));
    trial_.uncompared = !rewriting_rules(report_).empty() && (verdict.kind == Equivalence::Kind::unsupported ||
                                                              verdict.kind == Equivalence::Kind::unsuitable);
    switch (verdict.kind) {
      case Equivalence::Kind::unsupported: trial_.remark = "not evaluated: " + reason; return;
      case Equivalence::Kind::unsuitable:
        trial_.remark = "not evaluated: no random input suits the fixture: " + reason;
        return;
      case Equivalence::Kind::broken:
        return complain(test_.span, "the fixture runs, and the result does not: " + reason);
      case Equivalence::Kind::different:
        if (!inexact) return complain(test_.span, "the numbers have changed: on random inputs, " + reason);
        break;
      case Equivalence::Kind::same: break;
    }
    if (!inexact || verdict.largest_error == 0) return;
    trial_.remark = std::isfinite(verdict.largest_error)
                        ? fmt::format("inexact: off by up to {:.3g}", verdict.largest_error)
                        : "inexact: " + reason;
  }

  void check_fixed_point() {
    Phase last = Phase::front;
    for (const uint32_t rule : running_) last = std::max(last, rules_.rules[rule].phase);
    std::vector<uint32_t> again = running_;
    std::erase_if(again, [&](uint32_t rule) { return rules_.rules[rule].phase != last || rules_.rules[rule].once; });
    std::string leftover;
    try {
      const std::vector<std::string> names =
          rewriting_rules(run_rules(after_.inference(), rules_, again, &calibration_));
      if (!names.empty()) leftover = fmt::format("a second run fires {}", join(names));
    } catch (const Error& error) {
      leftover = fmt::format("a second run fails: {}", error.what());
    }
    if (!leftover.empty()) complain(test_.span, "the run stopped short of a fixed point: " + leftover);
  }

  void add_evidence(const std::string& result) {
    for (const Obstacle& obstacle : report_.obstacles) {
      const Span span = obstacle.span.file != nullptr ? obstacle.span : rules_.rules[obstacle.rule].span;
      trial_.failure += render({Severity::note, span, obstacle_text(rules_, obstacle)});
    }
    const std::string given = given_text_.empty() ? print_graph(before_.inference()) : given_text_;
    const std::string difference = line_difference(given, result);
    trial_.failure += fmt::format("before:\n{}after:\n{}difference:\n{}", abridged(given), abridged(result),
                                  abridged(difference.empty() ? "none\n" : difference));
  }

  /// Rules that grow a graph without end leave thousands of nodes.
  static std::string abridged(std::string_view text) {
    constexpr size_t kMostLines = 200;
    const std::vector<std::string_view> lines = split_lines(text);
    if (lines.size() <= kMostLines) return indented(text, "  ");
    return indented(text.substr(0, lines[kMostLines].data() - text.data()), "  ") +
           fmt::format("  # and {}\n", counted(lines.size() - kMostLines, "more line"));
  }

  const RuleSet& rules_;
  const RuleTest& test_;
  std::vector<uint32_t> running_;
  Fixture before_;
  Fixture after_;
  Calibration calibration_;
  Report report_;
  std::optional<std::string> error_;
  std::string given_text_;
  Trial trial_;
};

}  // namespace

std::vector<uint32_t> rules_of(const RuleSet& rules, const RuleTest& test) {
  if (test.rules.empty()) return enabled_rules(rules);
  std::vector<uint32_t> named = test.rules;
  sort_unique(named);
  return named;
}

Trial run_trial(const RuleSet& rules, const RuleTest& test, RuleTest::Target target) {
  try {
    return TestRunner(rules, test, target).run();
  } catch (const Error& error) {
    return {.failure = fmt::format("{}\n", error.what())};
  }
}

}  // namespace rewrite
