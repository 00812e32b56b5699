// The Matcher's patterns for single values, constants and lists.
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/expr/builtins.h"
#include "engine/expr/convert.h"
#include "engine/expr/equality.h"
#include "engine/graph/quantization.h"
#include "engine/graph/queries.h"
#include "engine/match/matcher.h"
#include "engine/match/selections.h"

namespace rewrite {
namespace {

using Kind = Pattern::Kind;

/// A constant's tensor in place of its value.
Datum constant_content(const Graph& graph, const Datum& datum) {
  const auto* value = datum.as<ValueId>();
  return value != nullptr && graph[*value].constant ? Datum(graph[*value].constant) : datum;
}

/// The `x` of `x?`, with or without constraints; null for any other alternatives.
const Pattern* optional_variable(const Pattern& alternatives) {
  const std::vector<Pattern>& sides = alternatives.children;
  if (sides.size() != 2 || (sides[0].kind != Kind::none && sides[1].kind != Kind::none)) return nullptr;
  const Pattern* present = &sides[sides[0].kind == Kind::none ? 1 : 0];
  if (present->kind == Kind::constrained) present = &present->children[0];
  return present->kind == Kind::variable ? present : nullptr;
}

}  // namespace

bool Matcher::match(const Pattern& pattern, const Subject& subject, Next next) {
  in_.spend();
  switch (pattern.kind) {
    case Kind::any:
      return subject.datum.is<None>() && !subject.may_be_none && !subject.whole ? miss(pattern, subject, "this is {}")
                                                                                : next();
    case Kind::variable: return match_variable(pattern, subject, next);
    case Kind::none: return subject.datum.is<None>() ? next() : miss(pattern, subject, "this is {}");
    case Kind::equal:
    case Kind::near: return match_equal(pattern, subject, next);
    case Kind::list: return match_list(pattern, subject, next);
    case Kind::constrained: return match_constrained(pattern, subject, next);
    case Kind::alternatives: return match_alternatives(pattern, subject, next);
    case Kind::op:
    case Kind::any_op: return match_op(pattern, subject, next);
    case Kind::expansion:
    case Kind::computed: return match_wrapped(pattern, subject, next);
    case Kind::body: return match_body(pattern, subject, next);
    case Kind::run:
    case Kind::rest: return match(pattern.children[0], subject, next);
  }
  return false;
}

bool Matcher::match_equal(const Pattern& pattern, const Subject& subject, Next next) {
  const Expr::Kind kind = pattern.exprs[0].kind;
  if (kind == Expr::Kind::literal || kind == Expr::Kind::param) return equals_literal(pattern, subject) && next();
  deferred_.push_back({&pattern, subject});  // It may read variables that are not bound yet.
  const bool done = next();
  deferred_.pop_back();
  return done;
}

bool Matcher::match_alternatives(const Pattern& pattern, const Subject& subject, Next next) {
  // Where `x?` is repeated, absence in one place must not agree with a value in another.
  if (const Pattern* name = subject.datum.is<None>() ? optional_variable(pattern) : nullptr) {
    Subject absent = subject;
    absent.may_be_none = true;
    if (plan_->triggers[name->slot].empty()) return match_variable(*name, absent, next);
  }
  return std::ranges::any_of(pattern.children, [&](const Pattern& child) { return match(child, subject, next); });
}

bool Matcher::match_wrapped(const Pattern& pattern, const Subject& subject, Next next) {
  return match(pattern.children[0], subject, [&] {
    return pattern.kind == Kind::expansion ? match_expansion(pattern, 0, next) : match_computed(pattern, subject, next);
  });
}

bool Matcher::match_variable(const Pattern& pattern, const Subject& subject, Next next) {
  const bool is_usual = plan_->match.selections.empty() && rest_of_match_ == nullptr && !subject.datum.is<None>();
  if (!is_usual && !admits(pattern, subject)) return false;
  if (bound_[pattern.slot] == 0) return bind(pattern.slot, subject, next);
  return agrees_with_bound(pattern, subject) && next();
}

bool Matcher::admits(const Pattern& variable, const Subject& subject) {
  if (subject.datum.is<None>() && !subject.may_be_none)
    return miss(variable, subject, "this is absent; a `?` after the name would accept that");
  for (const Selection& selection : plan_->match.selections) {
    if (selection.slot != variable.slot || subject.datum.is<None>()) continue;
    const auto* value = subject.datum.as<ValueId>();
    if (value == nullptr || !is_selected_by(graph_, *value, selection.name))
      return miss(variable, subject, "this is {}");
  }
  if (rest_of_match_ != nullptr && !axis_option(subject).empty() && std::ranges::count(axis_slots_, variable.slot) == 0)
    axis_slots_.push_back(variable.slot);
  return true;
}

bool Matcher::agrees_with_bound(const Pattern& variable, const Subject& subject) {
  const Datum& bound = frame[variable.slot];
  return agree(bound, subject.datum) || same_axes(bound, subject) || miss(variable.span, subject.user, [&] {
           return fmt::format("this is {} here, and {} elsewhere", show(subject.datum), show(bound));
         });
}

bool Matcher::bind(Slot slot, const Subject& subject, Next next) {
  frame[slot] = subject.datum;
  bound_[slot] = 1;
  ++progress_;
  const bool done =
      next_trigger(slot, 0) == plan_->triggers[slot].size() ? next() : match_triggered(slot, 0, subject, next);
  --progress_;
  bound_[slot] = 0;
  frame[slot] = None{};
  return done;
}

bool Matcher::agree(const Datum& a, const Datum& b) {
  if (a.is<ValueId>() && b.is<ValueId>()) {
    const Value& left = graph_[*a.as<ValueId>()];
    const Value& right = graph_[*b.as<ValueId>()];
    return &left == &right || (left.constant && right.constant && left.constant.identical(right.constant) &&
                               same_quantization(graph_, *a.as<ValueId>(), *b.as<ValueId>()));
  }
  if (a.is<List>() && b.is<List>()) {
    return std::ranges::equal(*a.as<List>()->items, *b.as<List>()->items,
                              [&](const Datum& x, const Datum& y) { return agree(x, y); });
  }
  return is_true(in_.same(a, b));
}

bool Matcher::match_expansion(const Pattern& pattern, size_t argument, Next next) {
  while (argument < pattern.arguments.size() && bound_[pattern.arguments[argument]] != 0) ++argument;
  if (argument < pattern.arguments.size()) {
    return bind(pattern.arguments[argument], {.may_be_none = true},
                [&] { return match_expansion(pattern, argument + 1, next); });
  }
  if (pattern.conditions.empty()) return next();
  if (rest_of_match_ == nullptr && !pattern.reads.empty() && are_bound(pattern.reads)) {
    const int progress = progress_;
    const bool done = holds(pattern.conditions) && next();
    progress_ = progress;
    return done;
  }
  deferred_.push_back({&pattern, {}});
  const bool done = next();
  deferred_.pop_back();
  return done;
}

bool Matcher::match_computed(const Pattern& pattern, const Subject& subject, Next next) {
  const Expr& expr = pattern.exprs[0];
  if (!are_bound(pattern.reads)) {
    needs_rest_of_match_ = true;
    return miss(expr.span, subject.user, [] { return std::string("this reads a name that is not bound yet"); });
  }
  Subject computed{.datum = in_.evaluate(expr, frame), .user = subject.user, .may_be_none = true};
  if (const auto* unknown = computed.datum.as<Unknown>()) {
    cause = unknown->cause;
    return miss(cause->span, subject.user, [&] { return cause->text; });
  }
  // A real that comes from a narrow type is compared with a literal as that type's numbers are.
  const auto* value = subject.datum.as<ValueId>();
  if (computed.datum.is<double>() && value != nullptr && is_float(in_.fact(*value).type.dtype)) {
    computed.dtype = in_.fact(*value).type.dtype;
  }
  return match(pattern.children[1], computed, next);
}

bool Matcher::match_constrained(const Pattern& pattern, const Subject& subject, Next next) {
  static const Builtin& is_const = *find_builtin("is_const");
  static const Builtin& dtype_of = *find_builtin("dtype");
  static const Builtin& shape_of = *find_builtin("shape");
  const auto ask = [&](const Builtin& builtin) { return builtin.run(in_, {&subject.datum, 1}); };
  const auto refuse = [&](const Datum& answer, std::string_view what) {
    if (answer.is<Unknown>() && subject.datum.is<ValueId>()) cause = answer.as<Unknown>()->cause;
    return miss(pattern.span, subject.user, [&] {
      if (answer.is<Unknown>() && !subject.datum.is<None>()) return answer.as<Unknown>()->cause->text;
      return subject.datum.is<None>() ? "this is absent" : fmt::format("{} {}", show(subject.datum), what);
    });
  };
  if (subject.datum.is<None>() || (pattern.constant && !is_true(ask(is_const))))
    return refuse(false, "is not a constant");
  if (pattern.types || !pattern.exprs.empty()) {
    const Datum dtype = ask(dtype_of);
    if (!dtype.is<DType>()) return refuse(dtype, "");
    const bool allowed = (!pattern.types || pattern.types->contains(*dtype.as<DType>())) &&
                         (pattern.exprs.empty() || is_true(equals(dtype, in_.evaluate(pattern.exprs[0], frame))));
    if (!allowed) return refuse(dtype, nearest != nullptr ? "has the type " + show(dtype) : "");
  }
  if (pattern.children.size() < 2) return match(pattern.children[0], subject, next);
  const Datum shape = ask(shape_of);
  if (!shape.is<List>()) return refuse(shape, "");
  return match(pattern.children[1], {shape, subject.user}, [&] { return match(pattern.children[0], subject, next); });
}

bool Matcher::match_list(const Pattern& pattern, const Subject& subject, Next next) {
  const Datum whole = constant_content(graph_, subject.datum);
  const auto* tensor = whole.as<Tensor>();
  const auto runs = static_cast<size_t>(std::ranges::count(pattern.children, Kind::run, &Pattern::kind));
  const auto fits = [&](size_t length) {
    return runs > 0 ? length + runs >= pattern.children.size() : length == pattern.children.size();
  };
  // The length is checked first, so that a weight is not read in vain.
  const bool possible = tensor == nullptr || (tensor->rank() > 0 && fits(tensor->sizes()[0]));
  const std::optional<List> list = possible ? as_list(whole) : std::nullopt;
  if (!list || !fits(list->items->size()))
    return miss(pattern, subject, whole.is<ValueId>() ? "{} is not a constant" : "this is {}");
  return match_items(pattern.children, *list->items,
                     {.user = subject.user,
                      .dtype = tensor != nullptr ? tensor->dtype() : DType::unknown,
                      .option = axis_option(subject)},
                     next);
}

bool Matcher::match_items(std::span<const Pattern> patterns, std::span<const Datum> items, const Subject& like,
                          Next next) {
  if (patterns.empty()) {
    if (std::ranges::all_of(items, &Datum::is<None>)) return next();
    return miss({}, like.user, [&] { return fmt::format("the pattern leaves out {}", show(items[0])); });
  }
  if (patterns[0].kind == Kind::run) return match_run(patterns, items, like, next);
  Subject subject = like;
  if (!items.empty()) subject.datum = items[0];
  if (patterns.size() == 1 && items.size() <= 1) return match(patterns[0], subject, next);
  return match(patterns[0], subject, [&] {
    Subject following = like;
    following.position += like.position >= 0 ? 1 : 0;
    return match_items(patterns.subspan(1), items.subspan(items.empty() ? 0 : 1), following, next);
  });
}

bool Matcher::match_run(std::span<const Pattern> patterns, std::span<const Datum> items, const Subject& like,
                        Next next) {
  const Pattern& name = patterns[0].children[0];
  const std::span<const Pattern> rest = patterns.subspan(1);
  const bool is_last_run = std::ranges::count(rest, Kind::run, &Pattern::kind) == 0;
  size_t length = is_last_run && items.size() > rest.size() ? items.size() - rest.size() : 0;
  for (; length <= items.size(); ++length) {
    in_.spend();
    Subject following = like;
    following.position += like.position >= 0 ? static_cast<int>(length) : 0;
    // The run's list is made only once all after it has matched, or a long one would take quadratic time.
    const bool done = match_items(rest, items.subspan(length), following, [&] {
      if (name.kind == Kind::any) return next();
      constexpr size_t kItemsPerStep = 32;
      in_.spend(length / kItemsPerStep);
      return match(name, {make_list({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(length)}), like.user},
                   next);
    });
    if (done) return true;
  }
  return false;
}

bool Matcher::match_body(const Pattern& pattern, const Subject& subject, Next next) {
  const auto* sealed = subject.datum.as<Sealed>();
  const auto* body = sealed != nullptr ? std::get_if<ScopeId>(sealed->value.get()) : nullptr;
  if (body == nullptr) return miss(pattern, subject, "this is not a body");
  const Scope& scope = graph_[*body];
  return match(pattern.children[0], {make_list({scope.inputs.begin(), scope.inputs.end()}), subject.user}, [&] {
    return match(pattern.children[1], {make_list({scope.outputs.begin(), scope.outputs.end()}), subject.user}, next);
  });
}

bool Matcher::equals_literal(const Pattern& pattern, const Subject& subject) {
  const Expr& expr = pattern.exprs[0];
  const Datum wanted = expr.kind == Expr::Kind::literal ? expr.value : in_.content(in_.evaluate(expr, frame));
  const Datum found = constant_content(graph_, subject.datum);
  const auto refuse = [&](std::string_view why) { return miss(pattern, subject, why); };
  if (found.is<ValueId>()) return refuse("{} is not a constant");
  if (same_axes(wanted, subject)) return true;
  const bool near = pattern.kind == Kind::near;
  const std::optional<double> number = as_real(wanted);
  if (const auto* tensor = found.as<Tensor>(); tensor != nullptr && number) {
    if (tensor->rank() > 0 && (subject.position < 0 || !subject.user)) return refuse("this is {}, not a scalar");
    if (!is_full_of(*tensor, wanted, near)) return refuse("this is {}");
    return tensor->rank() == 0 || broadcasts_unnoticed(*tensor, subject) ||
           refuse("{} is no scalar, and may enlarge the result");
  }
  if (const std::optional<double> real = as_real(found); real && number && (near || is_float(subject.dtype))) {
    const DType dtype = subject.dtype != DType::unknown ? subject.dtype : DType::f32;
    const bool equal =
        near ? is_near(*real, *number, dtype) : is_full_of(Tensor::from_reals(dtype, {}, {&*real, 1}), wanted, false);
    return equal || refuse("this is {}");
  }
  return is_true(equals(found, wanted)) || refuse("this is {}");
}

bool Matcher::broadcasts_unnoticed(const Tensor& tensor, const Subject& subject) {
  const Node& user = graph_[subject.user];
  const Schema* schema = in_.environment.schema(user);
  if (schema == nullptr || !schema->broadcasts) return false;
  const Sizes& sizes = tensor.sizes();
  for (size_t back = 1; back <= sizes.size(); ++back) {
    const int64_t size = sizes[sizes.size() - back];
    const auto gives_size = [&](ValueId other) {
      if (!other) return false;
      const std::optional<Dims>& shape = in_.fact(other).type.shape;
      return shape && shape->size() >= back && (size == 1 || (*shape)[shape->size() - back].is(size));
    };
    // The constant itself is one of the inputs that give the size.
    if (std::ranges::count_if(user.inputs, gives_size) < 2) return false;
  }
  return true;
}

}  // namespace rewrite
