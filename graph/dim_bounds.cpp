// What the symbols' ranges prove, and the atoms that simplify by it.
#include <algorithm>
#include <limits>
#include <numeric>

#include "graph/dim_terms.h"
#include "graph/error.h"

namespace ingot {
namespace {

using Term = Dim::Term;
using Kind = Dim::Atom::Kind;

/// In a Range, this and its negative mean "no bound".
constexpr int64_t unbounded = std::numeric_limits<int64_t>::max();

bool is_unbounded(int64_t bound) { return bound >= unbounded || bound <= -unbounded; }

int64_t saturating_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return std::max(product, -unbounded);
  return (a < 0) == (b < 0) ? unbounded : -unbounded;
}

/// `give_up` is the safe side: -unbounded for lower bounds, unbounded for upper ones.
int64_t add_bounds(int64_t a, int64_t b, int64_t give_up) {
  int64_t sum = 0;
  if (a == give_up || b == give_up) return give_up;
  if (__builtin_add_overflow(a, b, &sum)) return a < 0 ? -unbounded : unbounded;
  return std::max(sum, -unbounded);
}

Range interval_of(const Dim& dim) {
  Range sum{dim.constant_term(), dim.constant_term()};
  for (const Term& term : dim.terms()) {
    Range product{term.coefficient, term.coefficient};
    for (const auto& atom : term.factors) {
      const auto [low, high] = std::minmax({saturating_mul(product.min, atom->range.min),
                                            saturating_mul(product.min, atom->range.max),
                                            saturating_mul(product.max, atom->range.min),
                                            saturating_mul(product.max, atom->range.max)});
      product = {low, high};
    }
    sum = {add_bounds(sum.min, product.min, -unbounded),
           add_bounds(sum.max, product.max, unbounded)};
  }
  return sum;
}

/// Intervals forget that `n` and `min(n, 3)` move together, so up to `depth` atoms are opened.
/// Each attempt costs its terms from the `budget`, since a long sum has too many ways to open it.
bool is_nonnegative(const Dim& dim, int depth, int64_t& budget) {
  if (interval_of(dim).min >= 0) return true;
  if (depth == 0) return false;
  return std::ranges::any_of(dim.terms(), [&](const Term& term) {
    const Dim::Atom& atom = *term.factors.front();
    if (term.factors.size() != 1 || atom.kind == Kind::symbol || atom.kind == Kind::broadcast)
      return false;
    budget -= std::ssize(dim.terms());
    if (budget < 0) return false;
    const int64_t scale = term.coefficient;
    const Dim rest = dim - Dim(0, {term});
    const auto holds_at = [&](const Dim& x) {
      return is_nonnegative(rest + x * scale, depth - 1, budget);
    };
    if (atom.kind == Kind::min || atom.kind == Kind::max) {
      const bool takes_the_larger = (atom.kind == Kind::max) == (scale > 0);
      return takes_the_larger ? holds_at(atom.left) || holds_at(atom.right)
                              : holds_at(atom.left) && holds_at(atom.right);
    }
    if (atom.kind == Kind::floor_div && atom.right.is_static()) {
      // x - k + 1 <= k * floor(x / k) <= x, and an integer above -1 is at least 0.
      const Dim& k = atom.right;
      const Dim worst = scale > 0 ? atom.left - k + 1 : atom.left;
      return is_nonnegative(rest * k + worst * scale + k - 1, depth - 1, budget);
    }
    return false;
  });
}

Dim floor_div_by_constant(const Dim& a, int64_t k) {
  // Multiples of k leave the atom; a factor common to k and the other terms cancels.
  std::vector<Term> whole, partial;
  int64_t common = k;
  for (Term term : a.terms()) {
    if (term.coefficient % k == 0) {
      term.coefficient /= k;
      whole.push_back(term);
    } else {
      common = std::gcd(common, term.coefficient);
      partial.push_back(term);
    }
  }
  Dim quotient(floor_quotient(a.constant_term(), k), whole);
  if (partial.empty()) return quotient;
  // One spelling for a quotient that is rounded up: -floor(-x / k) is floor((x + k - 1) / k).
  if (partial.back().coefficient < 0)
    return Dim(0, whole) - floor_div_by_constant(k - 1 - Dim(a.constant_term(), partial), k);
  for (Term& term : partial) term.coefficient /= common;
  const int64_t remainder = (a.constant_term() % k + k) % k / common;
  const Dim variable(0, partial);
  k /= common;

  const Dim::Atom* inner = as_atom(variable);
  if (inner && inner->kind == Kind::floor_div && inner->right.is_static()) {
    return quotient + floor_div(inner->left + inner->right * remainder, inner->right * k);
  }
  // A clamp moves outward, where it merges with the next one.
  if (inner && (inner->kind == Kind::min || inner->kind == Kind::max) &&
      (inner->left.is_static() || inner->right.is_static()) && !inner->is_part) {
    const Dim left = floor_div(inner->left + remainder, k),
              right = floor_div(inner->right + remainder, k);
    return quotient + (inner->kind == Kind::min ? min(left, right) : max(left, right));
  }
  const auto divide = [&](int64_t bound) {
    return is_unbounded(bound) ? bound : floor_quotient(bound, k);
  };
  const Range range = (variable + remainder).range();
  return quotient + make_atom(Kind::floor_div, variable + remainder, k,
                              {divide(range.min), divide(range.max)});
}

Dim make_symmetric_atom(Kind kind, const Dim& a, const Dim& b, Range range) {
  return to_string(a) < to_string(b) ? make_atom(kind, a, b, range) : make_atom(kind, b, a, range);
}

/// Looks only `depth` atoms down, so that a chain over many inputs takes linear time.
bool already_broadcasts(const Dim& whole, const Dim& part, int depth = 32) {
  if (whole == part || part == 1) return true;
  const Dim::Atom *atom = as_atom(whole), *sought = as_atom(part);
  if (!atom || atom->kind != Kind::broadcast || depth == 0) return false;
  // Only the deeper side is followed far, since the two may share what is inside them.
  const Dim::Atom *left = as_atom(atom->left), *right = as_atom(atom->right);
  const bool left_is_deeper = !right || (left && left->depth >= right->depth);
  return (!sought || sought->depth < atom->depth) &&
         (already_broadcasts(atom->left, part, left_is_deeper ? depth - 1 : depth / 2) ||
          already_broadcasts(atom->right, part, left_is_deeper ? depth / 2 : depth - 1));
}

/// Whether `part` is 1 wherever `whole` is, so that `whole` is the size of both if they broadcast.
bool follows_to_one(const Dim& whole, const Dim& part) {
  if (const auto name = whole.symbol_name(); name && part.symbols() == std::set{*name}) {
    if (part.evaluate({{*name, 1}}) == 1) return true;
  }
  return provably_le(min(whole, 1), part) && provably_le(part, max(whole, 1));
}

/// `max(0, max(0, n) - 1)` is `max(0, n - 1)`: `x` without a side of its own min or max that can
/// never pass `bound`. This keeps the formulas of chained slices short.
Dim without_idle_side(Kind kind, const Dim& x, const Dim& bound) {
  const Dim variable = x - x.constant_term();
  const Dim::Atom* atom = as_atom(variable);
  if (!atom || atom->kind != kind) return x;
  for (const auto& [idle, other] :
       {std::pair(atom->left, atom->right), {atom->right, atom->left}}) {
    const Dim side = idle + x.constant_term();
    if (kind == Kind::max ? provably_le(side, bound) : provably_le(bound, side))
      return other + x.constant_term();
  }
  return x;
}

Dim extreme(Kind kind, const Dim& a, const Dim& b) {
  const bool is_max = kind == Kind::max;
  if (provably_le(a, b)) return is_max ? b : a;
  if (provably_le(b, a)) return is_max ? a : b;
  if (const Dim shorter = without_idle_side(kind, a, b); shorter != a)
    return extreme(kind, shorter, b);
  if (const Dim shorter = without_idle_side(kind, b, a); shorter != b)
    return extreme(kind, a, shorter);
  const auto pick = [&](int64_t x, int64_t y) { return is_max ? std::max(x, y) : std::min(x, y); };
  const Range x = a.range(), y = b.range();
  return make_symmetric_atom(kind, a, b, {pick(x.min, y.min), pick(x.max, y.max)});
}

}  // namespace

Range Dim::range() const { return interval_of(*this); }

bool provably_le(const Dim& a, const Dim& b) {
  const Range left = a.range(), right = b.range();
  if (left.max <= right.min && ((a.is_static() && b.is_static()) || !is_unbounded(left.max)))
    return true;
  if (left.min > right.max) return false;
  constexpr int atoms_to_open = 4;
  int64_t budget = 2000;
  try {
    return is_nonnegative(b - a, atoms_to_open, budget);
  } catch (const Error&) {
    return false;  // The proof overflowed.
  }
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (b == 0) fail("a size is divided by zero: {} / 0", a);
  if (b.is_static()) {
    return b.value() > 0 ? floor_div_by_constant(a, b.value())
                         : floor_div_by_constant(-a, (-b).value());
  }
  if (const std::optional<Dim> quotient = exact_div(a, b)) return *quotient;
  const bool natural = provably_le(0, a) && provably_le(0, b);
  return make_atom(Kind::floor_div, a, b,
                   natural ? Range{0, a.range().max} : Range{-unbounded, unbounded});
}

Dim ceil_div(const Dim& a, const Dim& b) { return floor_div(a + b - 1, b); }

Dim min(const Dim& a, const Dim& b) { return extreme(Kind::min, a, b); }
Dim max(const Dim& a, const Dim& b) { return extreme(Kind::max, a, b); }

Dim broadcast_dim(const Dim& a, const Dim& b) {
  if (already_broadcasts(a, b)) return a;
  if (already_broadcasts(b, a)) return b;
  if (a.is_static()) return a;
  if (b.is_static()) return b;
  if (provably_lt(1, a) || follows_to_one(a, b)) return a;
  if (provably_lt(1, b) || follows_to_one(b, a)) return b;
  const Range x = a.range(), y = b.range();
  return make_symmetric_atom(Kind::broadcast, a, b,
                             {std::min(x.min, y.min), std::max(x.max, y.max)});
}

}  // namespace ingot
