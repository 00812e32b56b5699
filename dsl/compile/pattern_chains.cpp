// Repetitions and associative chains, written out as alternatives. Each operand is compiled once, and shared.
#include <algorithm>
#include <bit>
#include <charconv>

#include "dsl/compile/op_sets.h"
#include "dsl/compile/pattern_forms.h"

namespace rewrite::dsl {
namespace {

constexpr unsigned kMostSteps = 16;
constexpr size_t kMostOperands = 5;

/// The call of `parts[0]` on the rest, in which the first `count` arguments stand for what `operand` gives.
Pattern call_on(const PatternContext& at, Span span, std::span<const Syntax> parts, size_t count,
                FunctionRef<Pattern(size_t)> operand) {
  const auto stand_in = [&](const Syntax& term) -> std::optional<Pattern> {
    for (size_t i = 0; i < count; ++i) {
      if (&term == &parts[i + 1]) return operand(i);
    }
    return std::nullopt;
  };
  const PatternContext::StandIn hook(stand_in);
  PatternContext inside = at;
  inside.stand_in = &hook;
  return compile_pattern(
      inside, {.kind = Kind::call, .size = static_cast<uint32_t>(parts.size()), .first = parts.data(), .span = span});
}

/// Whether the callee matches a node, and its first `count` arguments are patterns. If not, that is reported.
bool check_step(const Context& context, const Syntax& name, size_t count) {
  if (find_op_variable(context, name) != nullptr || trait_as_callee(context, name)) return true;
  const Callee callee = resolve_callee(context, name);
  if (callee.kind == Callee::Kind::unknown) return false;
  if (callee.kind == Callee::Kind::op || callee.kind == Callee::Kind::any_op) return true;
  if (callee.kind != Callee::Kind::definition || !callee.definition->is_pattern()) {
    context.reporter().error(name.span, "{} is a function; this takes an op, a trait or a named pattern",
                             quote(name.text));
    return false;
  }
  if (!check_pattern(context.program, *callee.definition, name.span)) return false;
  const std::vector<bool>& matches = callee.definition->matches_parameter;
  for (size_t i = 0; i < count; ++i) {
    if (i < matches.size() && matches[i]) continue;
    context.reporter().error(name.span, "{} must match a value with its {}", quote(name.text),
                             count == 1 ? "first parameter" : "first two parameters");
    return false;
  }
  return true;
}

/// After an error the operands still bind their names.
Pattern bind_names_only(const PatternContext& at, std::span<const Syntax> operands) {
  for (const Syntax& operand : operands) {
    const bool wraps = operand.is(Kind::keyword) || operand.is(Kind::splat) || operand.is(Kind::spread);
    compile_pattern(at, wraps ? operand.children().back() : operand);
  }
  return {};
}

class Repetition {
 public:
  Repetition(const PatternContext& at, const Syntax& term, unsigned least)
      : at_(at),
        span_(term.span),
        least_(least),
        keeps_path_(find_op_variable(at.context, term[0]) != nullptr),
        parts_{term[0]},
        start_(shared_pattern(at, compile_pattern(at, term[3]))) {
    parts_.insert(parts_.end(), term.children().begin() + 3, term.children().end());
  }

  /// The steps after the `taken` that are nearest to the root. `path` is the slot for their values, if one is kept.
  Pattern steps(unsigned taken, unsigned most, Slot path) {
    if (taken == most) return end(path);
    const Slot inner_path = keeps_path_ ? at_.context.scope.add_slot() : 0;
    Pattern step = call_on(at_, span_, parts_, 1, [&](size_t) { return steps(taken + 1, most, inner_path); });
    if (keeps_path_) {
      Pattern result = shared_pattern(at_, std::move(step));
      Expr values = operation(Expr::Kind::list, span_,
                              {operation(Expr::Kind::splat, span_, {read(inner_path)}), read(result.slot)});
      step = with_value(std::move(result), variable_pattern(path, span_), std::move(values));
    }
    if (taken < least_) return step;
    Pattern either = around(Pattern::Kind::alternatives, span_, std::move(step));
    either.children.push_back(end(path));
    return either;
  }

 private:
  Expr read(Slot slot) const { return {.kind = Expr::Kind::variable, .slot = slot, .span = span_}; }

  Pattern end(Slot path) const {
    if (!keeps_path_) return start_;
    return with_value(start_, variable_pattern(path, span_), operation(Expr::Kind::list, span_, {read(start_.slot)}));
  }

  const PatternContext& at_;
  Span span_;
  unsigned least_;
  bool keeps_path_;
  std::vector<Syntax> parts_;
  Pattern start_;
};

/// Every grouping of the operands whose bits are set. The callee tries both orders of its two by itself.
Pattern groupings(const PatternContext& at, const Syntax& chain, std::span<const Pattern> operands, unsigned chosen) {
  if (std::has_single_bit(chosen)) return operands[std::countr_zero(chosen)];
  Pattern all{.kind = Pattern::Kind::alternatives, .span = chain.span};
  const unsigned first = 1U << std::countr_zero(chosen);
  for (unsigned right = chosen - first; right != 0; right = (right - 1) & (chosen - first)) {
    const std::array sides{chosen - right, right};
    all.children.push_back(call_on(at, chain.span, chain.children().first(3), 2,
                                   [&](size_t side) { return groupings(at, chain, operands, sides[side]); }));
  }
  return all.children.size() == 1 ? std::move(all.children[0]) : std::move(all);
}

/// A named pattern is taken at its word.
void check_regroups(const Context& context, const Syntax& name) {
  const Binding* variable = find_op_variable(context, name);
  const std::optional<Trait> trait = trait_as_callee(context, name);
  const Callee callee = find_callee(context, name);
  if (variable == nullptr && callee.kind == Callee::Kind::definition) return;
  const auto regroups = [&](Op op) {
    return !op || (ops_having(context.program, Trait::associative)->contains(op) &&
                   ops_having(context.program, Trait::commutative)->contains(op));
  };
  const OpSet among = variable != nullptr ? variable->op_variable->among : nullptr;
  if (variable != nullptr ? among != nullptr && std::ranges::all_of(*among, regroups)
                          : callee.kind == Callee::Kind::op &&
                                std::ranges::any_of(callee.ops, [&](Op op) { return op && regroups(op); }))
    return;
  context.reporter()
      .error(name.span, "{} is not one associative and commutative op, so its grouping matters",
             quote(name.span.text()))
      .help(trait ? "bind one op of the trait first: `for F in associative`"
                  : "write the grouping out, in parentheses");
}

}  // namespace

Pattern compile_repetition(const PatternContext& at, const Syntax& term) {
  Reporter& reporter = at.context.reporter();
  const auto bound = [](const Syntax& digits) {
    unsigned number = kMostSteps + 1;
    std::from_chars(digits.text.data(), digits.text.data() + digits.text.size(), number);
    return number;
  };
  const unsigned least = bound(term[1]);
  const unsigned most = bound(term[2]);
  const size_t failures = reporter.failures();
  if (most > kMostSteps || most == 0 || least > most) {
    reporter.error({term.span.file, term[1].span.begin, term[2].span.end},
                   "a repetition goes from its least to its most steps, which is 1 to {}", kMostSteps);
  } else if (term.size == 3 || term[3].is(Kind::keyword) || term[3].is(Kind::splat) || term[3].is(Kind::spread)) {
    reporter.error(term.span, "a repetition's first argument is the value that goes through the steps");
  }
  if (!check_step(at.context, term[0], 1) || reporter.failures() > failures) {
    return bind_names_only(at, term.children().subspan(3));
  }
  const Binding* variable = find_op_variable(at.context, term[0]);
  const Slot path = variable != nullptr ? variable->op_variable->slot : 0;
  if (variable != nullptr) at.mentions->push_back({path, false});
  return Repetition(at, term, least).steps(0, most, path);
}

Pattern compile_chain(const PatternContext& at, const Syntax& term) {
  const std::span<const Syntax> written = term.children().subspan(1);
  if (written.size() < 2 || written.size() > kMostOperands) {
    at.context.reporter().error(term.span, "a chain has 2 to {} operands", kMostOperands);
    return bind_names_only(at, written);
  }
  if (!check_step(at.context, term[0], 2)) return bind_names_only(at, written);
  check_regroups(at.context, term[0]);
  std::vector<Pattern> operands;
  operands.reserve(written.size());
  for (const Syntax& operand : written) operands.push_back(shared_pattern(at, compile_pattern(at, operand)));
  return groupings(at, term, operands, (1U << operands.size()) - 1);
}

}  // namespace rewrite::dsl
