// Comparisons of Dims: by bounds, then by cases. A search that runs out of effort proves nothing.
#include <algorithm>
#include <array>

#include "engine/tensor/dim_expression.h"

namespace rewrite {
namespace {

using namespace dims;

/// Proofs simplify, and simplifying proves. All the steps under one outermost question share one allowance.
class Effort {
 public:
  Effort() {
    if (depth_++ == 0) left_ = kSteps;
  }
  ~Effort() { --depth_; }
  Effort(const Effort&) = delete;
  Effort& operator=(const Effort&) = delete;
  static bool is_under_way() { return depth_ > 0; }
  bool spend() const { return left_-- > 0; }

 private:
  static constexpr int kSteps = 48;
  static inline thread_local int depth_ = 0;
  static inline thread_local int left_ = 0;
};

/// The operands of which an atom always equals one.
std::span<const Dim> choices_of(Dim atom) {
  const DimExpression& form = DimExpression::of(atom);
  if (form.kind == Kind::quotient) return {};
  return std::span(form.operands).subspan(form.kind == Kind::condition ? 1 : 0);
}

/// A polynomial as `factor * atom + rest`.
struct Linear {
  Polynomial factor;
  Polynomial rest;

  Linear(const Polynomial& polynomial, Dim atom) {
    factor.reserve(polynomial.size());
    rest.reserve(polynomial.size());
    for (const DimTerm& term : polynomial) {
      if (!term.atoms.contains(atom)) {
        rest.push_back(term);
        continue;
      }
      // Dividing by the same atom keeps the terms in order.
      auto& atoms = factor.emplace_back(term).atoms;
      Dim* place = std::ranges::find(atoms, atom);
      std::copy(place + 1, atoms.end(), place);
      atoms.pop_back();
    }
  }
};

bool never_negative(const Polynomial& polynomial);

/// Whether `factor * value + scale * rest` is never negative.
bool never_negative_at(const Linear& linear, Dim value, int64_t scale = 1) {
  constexpr size_t kUsualTerms = 6;
  Polynomial sum;
  sum.reserve(kUsualTerms);
  if (value.is_unknown() || !add_product(sum, {scale}, linear.rest)) return false;
  for (const DimTerm& term : terms_of(value)) {
    if (!add_product(sum, term, linear.factor)) return false;
  }
  return never_negative(sum);
}

bool never_negative_by_cases(const Polynomial& polynomial, Dim atom) {
  const DimExpression& form = DimExpression::of(atom);
  if (form.operands.empty()) return false;
  const Linear linear(polynomial, atom);
  if (linear.factor.empty()) return false;
  const Interval slope = bounds_of(linear.factor);
  if (form.kind == Kind::quotient) {
    const Dim dividend = form.operands[0];
    const Dim divisor = form.operands[1];
    if (!divisor.is_number() || (slope.low < 0 && slope.high > 0)) return false;
    // k * (x // k) lies in [x - k + 1, x]. Scaled by k, a value above -k was at least 0.
    Linear rounded = linear;
    const int64_t k = divisor.number();
    rounded.rest.clear();
    return add_product(rounded.rest, {k}, linear.rest) && add_product(rounded.rest, {k - 1}, {{1}}) &&
           never_negative_at(rounded, slope.low >= 0 ? dividend - (k - 1) : dividend);
  }
  const auto holds_at = [&](Dim choice) { return never_negative_at(linear, choice); };
  const bool one_will_do =
      (form.kind == Kind::minimum && slope.high <= 0) || (form.kind == Kind::maximum && slope.low >= 0);
  return one_will_do ? std::ranges::any_of(choices_of(atom), holds_at)
                     : std::ranges::all_of(choices_of(atom), holds_at);
}

bool never_negative(const Polynomial& polynomial) {
  const Interval bounds = bounds_of(polynomial);
  if (bounds.low >= 0) return true;
  const Effort effort;
  if (bounds.high < 0 || !effort.spend()) return false;
  for (const DimTerm& term : polynomial) {
    for (const Dim atom : term.atoms) {
      if (never_negative_by_cases(polynomial, atom)) return true;
    }
  }
  return false;
}

bool proves_at_most(Dim a, int64_t gap, Dim b) {
  Polynomial slack = terms_of(b);
  return add_product(slack, {-1}, terms_of(a)) && add_product(slack, {-gap}, {{1}}) && never_negative(slack);
}

/// Each layer of a model asks what the one before it did. Only an outermost question has the whole allowance, and so
/// the same answer every time.
bool remembered_at_most(Dim a, int64_t gap, Dim b) {
  struct Proof {
    Dim a, b;
    int64_t gap = -1;
    bool holds = false;
  };
  thread_local std::array<Proof, 509> proofs;
  const auto hash_of = [](Dim dim) { return dim.number() + (dim.is_number() ? 0 : DimExpression::of(dim).hash); };
  Proof& proof = proofs[(hash_of(a) * 31 + hash_of(b) * 2 + gap) % proofs.size()];
  if (proof.gap != gap || proof.a != a || proof.b != b) proof = {a, b, gap, proves_at_most(a, gap, b)};
  return proof.holds;
}

/// Whether `a + gap <= b` always.
bool at_most(Dim a, int64_t gap, Dim b) {
  if (a.is_unknown() || b.is_unknown()) return false;
  const int64_t high = bounds_of(a).high;
  const int64_t low = bounds_of(b).low;
  if (high != Interval::kEndless && low != -Interval::kEndless && high + gap <= low) return true;
  // Against a number, bounds are all that there is to know of a lone symbol.
  if (std::max(kind_of(a), kind_of(b)) <= Kind::fresh && a != b) return false;
  return Effort::is_under_way() ? proves_at_most(a, gap, b) : remembered_at_most(a, gap, b);
}

/// Whether `claim` is 0, or else is not, as `answer` says, wherever `zero` is 0.
bool follows(Dim zero, Dim claim, bool answer) {
  if (equal(zero, 0) == false || equal(claim, 0) == answer) return true;
  const Effort effort;
  if (zero.is_number() || zero.is_unknown() || claim.is_unknown() || !effort.spend()) return false;
  const Polynomial terms = terms_of(zero);
  if (answer && divide_exactly(terms_of(claim), terms)) return true;

  const auto follows_at = [&](Dim atom, Dim value) {
    const Dim rest = substitute(claim, atom, value);
    const auto follows_for = [&](Dim choice) { return follows(choice - value, rest, answer); };
    return equal(rest, 0) == answer ||
           (!choices_of(atom).empty() && std::ranges::all_of(choices_of(atom), follows_for));
  };
  // A product is 0 where one of its factors is.
  if (terms.size() == 1) return std::ranges::all_of(terms[0].atoms, [&](Dim atom) { return follows_at(atom, 0); });
  // A sum of what is never negative is 0 where every term is.
  if (std::ranges::all_of(terms, [](const DimTerm& term) { return bounds_of(term).low >= 0; })) {
    Dim rest = claim;
    for (const DimTerm& term : terms) {
      if (term.atoms.size() == 1) rest = substitute(rest, term.atoms[0], 0);
    }
    if (equal(rest, 0) == answer) return true;
  }
  return std::ranges::any_of(terms, [&](const DimTerm& term) {
    return term.atoms.size() == 1 && (term.coefficient == 1 || term.coefficient == -1) &&
           follows_at(term.atoms[0], term.atoms[0] - zero * term.coefficient);
  });
}

}  // namespace

bool provably_at_most(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return a.number() <= b.number();
  // Every Dim stands for a 64-bit integer, even a product whose bounds say less.
  if (b.is(std::numeric_limits<int64_t>::max()) || a.is(std::numeric_limits<int64_t>::min())) return true;
  return at_most(a, 0, b);
}

std::optional<bool> less(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return a.number() < b.number();
  if (at_most(a, 1, b)) return true;
  if (provably_at_most(b, a)) return false;
  return std::nullopt;
}

std::optional<bool> equal(Dim a, Dim b) {
  if (a.is_number() && b.is_number()) return a == b;
  if (a.is_unknown() || b.is_unknown()) return std::nullopt;
  if (a == b) return true;
  if (at_most(a, 1, b) || at_most(b, 1, a)) return false;
  if (at_most(a, 0, b) && at_most(b, 0, a)) return true;
  if (kind_of(a) != Kind::sum && kind_of(b) != Kind::sum) return std::nullopt;
  // 2*n is never 2*m + 1.
  Polynomial difference = terms_of(a);
  if (add_product(difference, {-1}, terms_of(b)) && difference.size() > 1 && difference.back().atoms.empty() &&
      difference.back().coefficient % static_cast<__int128>(common_divisor(difference)) != 0) {
    return false;
  }
  return std::nullopt;
}

Dim dims::given_nonzero(Dim dim, Dim nonzero) {
  if (kind_of(dim) == Kind::condition) {
    const std::vector<Dim>& operands = DimExpression::of(dim).operands;
    if (provably_at_most(0, operands[0]) && follows(operands[0], nonzero, true))
      return given_nonzero(operands[1], nonzero);
  }
  return rebuild(dim, [&](Dim part) { return given_nonzero(part, nonzero); });
}

bool follows_from_zero(Dim zero, Dim a, Dim b, bool answer) { return follows(zero, a - b, answer); }

}  // namespace rewrite
