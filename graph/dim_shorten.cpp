#include "graph/dim_shorten.h"

#include "graph/dim_terms.h"
#include "graph/error.h"

namespace ingot {
namespace {

using Term = Dim::Term;
using Kind = Dim::Atom::Kind;

/// A part counts as one.
int atom_count(const Dim& dim) {
  int count = 0;
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors)
      count += atom->is_part ? 1 : 1 + atom_count(atom->left) + atom_count(atom->right);
  }
  return count;
}

/// The atom, if the term is a multiple of one of this kind.
const Dim::Atom* lone_atom(const Term& term, Kind kind) {
  const Dim::Atom* atom = term.factors.front().get();
  return term.factors.size() == 1 && atom->kind == kind && !atom->is_part ? atom : nullptr;
}

const Dim::Atom* clamp_of(const Term& term) {
  const Dim::Atom* larger = lone_atom(term, Kind::max);
  return larger ? larger : lone_atom(term, Kind::min);
}

/// `x`, if the term is `max(x, 0)` or its negative.
std::optional<Dim> hinge_of(const Term& term) {
  const Dim::Atom* atom = lone_atom(term, Kind::max);
  if (!atom || std::abs(term.coefficient) != 1 || (atom->left != 0 && atom->right != 0))
    return std::nullopt;
  return atom->left + atom->right;
}

/// Spells min and max as sums of hinges `max(x, 0)`, with one sign for each `x` and, where signs
/// are known, none inside another. Clamps that bend at the same place then cancel.
class Hinges {
 public:
  Dim of(const Dim& dim) {
    Dim sum = dim.constant_term();
    for (const Term& term : dim.terms()) {
      const Dim::Atom* atom = clamp_of(term);
      if (!atom) {
        sum += Dim(0, {term});
        continue;
      }
      const Dim a = of(atom->left), b = of(atom->right), excess = hinge(a - b);
      sum += (atom->kind == Kind::max ? b + excess : a - excess) * term.coefficient;
    }
    return sum;
  }

 private:
  Dim hinge(const Dim& x) {
    if (--steps_left_ < 0) fail("the formula has too many clamps");
    if (provably_le(0, x)) return x;
    if (provably_le(x, 0)) return 0;
    for (const Term& term : x.terms()) {
      const std::optional<Dim> inner = hinge_of(term);
      if (!inner) continue;
      // x is rest + max(d, 0) or rest - max(d, 0), for either sign of d.
      const Dim others = x - Dim(0, {term});
      for (const auto& [rest, d] :
           {std::pair(others, *inner), {others + *inner * term.coefficient, -*inner}}) {
        if (term.coefficient > 0 && provably_le(rest, 0)) return hinge(rest + d);
        if (term.coefficient < 0 && provably_le(0, rest)) return rest - hinge(d) + hinge(d - rest);
      }
    }
    return x.terms().back().coefficient > 0 ? max(x, 0) : x + max(-x, 0);
  }

  int steps_left_ = 100;
};

/// A formula of clamps around one atom is a broken line, so its values at the bends give its hinges
/// exactly, whatever signs can be proved.
class BrokenLine {
 public:
  std::optional<Dim> hinges_of(const Dim& dim) {
    if (!find_variable(dim) || !variable_) return std::nullopt;
    const Range range = variable_->range;
    if (range.min < -max_size || range.max > max_size) return std::nullopt;
    std::set<int64_t> bends{range.min, range.max};
    add_bends(dim, bends);
    Dim sum = value_at(dim, range.min), slope;
    for (auto x = bends.begin(), next = std::next(x); next != bends.end(); x = next++) {
      const Dim steeper = floor_div(value_at(dim, *next) - value_at(dim, *x), *next - *x) - slope;
      if (steeper != 0) sum += steeper * max(alone(*variable_) - *x, 0);
      slope += steeper;
    }
    return sum;
  }

 private:
  bool find_variable(const Dim& dim) {
    return std::ranges::all_of(dim.terms(), [&](const Term& term) {
      if (const Dim::Atom* clamp = clamp_of(term))
        return find_variable(clamp->left) && find_variable(clamp->right);
      const Dim::Atom& atom = *term.factors.front();
      if (!variable_) variable_ = &atom;
      return term.factors.size() == 1 && atom.kind == variable_->kind && atom.key == variable_->key;
    });
  }

  static Dim value_at(const Dim& dim, int64_t x) {
    Dim sum = dim.constant_term();
    for (const Term& term : dim.terms()) {
      int64_t value = x;
      if (const Dim::Atom* clamp = clamp_of(term)) {
        const int64_t a = value_at(clamp->left, x).value(), b = value_at(clamp->right, x).value();
        value = clamp->kind == Kind::max ? std::max(a, b) : std::min(a, b);
      }
      sum += Dim(value) * term.coefficient;
    }
    return sum;
  }

  /// Afterwards the formula is linear between any two neighbours of `bends`.
  static void add_bends(const Dim& dim, std::set<int64_t>& bends) {
    for (const Term& term : dim.terms()) {
      const Dim::Atom* clamp = clamp_of(term);
      if (!clamp) continue;
      const Dim gap = clamp->left - clamp->right;
      add_bends(gap, bends);
      const std::vector<int64_t> known(bends.begin(), bends.end());
      for (size_t i = 1; i < known.size(); ++i) {
        const Dim here = value_at(gap, known[i - 1]), there = value_at(gap, known[i]);
        if ((here.value() < 0) == (there.value() < 0)) continue;
        const Dim slope = floor_div(there - here, known[i] - known[i - 1]);
        const int64_t crossing = known[i - 1] + floor_div(-here, slope).value();
        bends.insert({crossing, std::min(crossing + 1, known[i])});
      }
    }
  }

  const Dim::Atom* variable_ = nullptr;
};

/// A lone hinge takes the rest of the sum in: `n - max(n - 2, 0)` is `min(n, 2)`.
Dim as_one_clamp(const Dim& dim) {
  const auto is_hinge = [](const Term& term) { return hinge_of(term).has_value(); };
  if (std::ranges::count_if(dim.terms(), is_hinge) != 1) return dim;
  const Term& term = *std::ranges::find_if(dim.terms(), is_hinge);
  const Dim rest = dim - Dim(0, {term}), x = hinge_of(term).value_or(0);
  const Dim clamp = term.coefficient > 0 ? max(rest + x, rest) : min(rest, rest - x);
  return atom_count(clamp) <= atom_count(dim) ? clamp : dim;
}

/// floor(x / m) is the sum of floor((x + i * m) / (p * m)) over i < p, as every p-th element from
/// each of p starts makes the whole. Trades one of those quotients for the others, if that is
/// shorter.
Dim with_quotients_joined(const Dim& dim) {
  constexpr int64_t most_phases = 8;
  for (const Term& term : dim.terms()) {
    const Dim::Atom* atom = lone_atom(term, Kind::floor_div);
    if (!atom || !atom->right.is_static()) continue;
    const int64_t k = atom->right.value();
    for (int64_t phases = 2; phases <= std::min(k, most_phases); ++phases) {
      if (k % phases != 0) continue;
      const int64_t m = k / phases;
      // Any of the phases may be the first.
      for (int64_t own = 0; own < phases; ++own) {
        const Dim x = atom->left - own * m;
        Dim zero = floor_div(x, m);
        for (int64_t i = 0; i < phases; ++i) zero = zero - floor_div(x + i * m, k);
        const Dim traded = dim + zero * term.coefficient;
        if (atom_count(traded) < atom_count(dim)) return with_quotients_joined(traded);
      }
    }
  }
  return dim;
}

}  // namespace

Dim shortened(const Dim& dim) try {
  constexpr size_t most_terms = 32;
  if (dim.terms().size() > most_terms || atom_count(dim) <= 2) return dim;
  const std::optional<Dim> line = BrokenLine().hinges_of(dim);
  Dim hinges = line ? *line : Hinges().of(dim);
  if (hinges.terms().size() > 1) hinges = with_quotients_joined(hinges);
  const Dim shorter = as_one_clamp(hinges);
  return atom_count(shorter) < atom_count(dim) ? shorter : dim;
} catch (const Error&) {
  return dim;  // An overflow, or too long a search.
}

}  // namespace ingot
