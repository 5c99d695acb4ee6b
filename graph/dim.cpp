// Polynomial arithmetic in canonical form.
#include "graph/dim.h"

#include <xxhash.h>

#include <algorithm>
#include <iterator>

#include "graph/dim_terms.h"
#include "graph/error.h"

namespace ingot {
namespace {

using Term = Dim::Term;
using Kind = Dim::Atom::Kind;

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size overflows 64 bits: {} + {}", a, b);
  return sum;
}

int64_t checked_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("a size overflows 64 bits: {} * {}", a, b);
  return product;
}

std::strong_ordering atom_order(const Dim::Atom& a, const Dim::Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  return std::tie(a.kind, a.key) <=> std::tie(b.kind, b.key);
}

constexpr auto atom_before = [](const auto& a, const auto& b) {
  return std::is_lt(atom_order(*a, *b));
};

bool term_before(const Term& a, const Term& b) { return std::is_lt(monomial_order(a, b)); }

/// The terms, led by the constant as a term of degree 0.
std::vector<Term> all_terms(const Dim& dim) {
  std::vector<Term> terms = dim.terms();
  if (dim.constant_term() != 0) terms.insert(terms.begin(), Term{dim.constant_term(), {}});
  return terms;
}

class Evaluator {
 public:
  explicit Evaluator(const Sizes& sizes) : sizes_(sizes) {}

  int64_t value_of(const Dim& dim) {
    int64_t sum = dim.constant_term();
    for (const Term& term : dim.terms()) {
      int64_t product = term.coefficient;
      for (const auto& atom : term.factors) product = checked_mul(product, value_of(*atom));
      sum = checked_add(sum, product);
    }
    return sum;
  }

 private:
  int64_t value_of(const Dim::Atom& atom) {
    if (atom.kind == Kind::symbol) {
      const auto found = sizes_.find(atom.key);
      if (found == sizes_.end()) fail("the size of {} is not known", in_quotes(atom.key));
      return found->second;
    }
    if (!atom.is_part) return apply(atom);
    const auto known = parts_.find(atom.key);
    return known != parts_.end() ? known->second : parts_[atom.key] = apply(atom);
  }

  int64_t apply(const Dim::Atom& atom) {
    const int64_t left = value_of(atom.left), right = value_of(atom.right);
    switch (atom.kind) {
      case Kind::floor_div: return floor_quotient(left, right);
      case Kind::min: return std::min(left, right);
      case Kind::max: return std::max(left, right);
      default: return left == 1 ? right : left;
    }
  }

  const Sizes& sizes_;
  std::map<std::string_view, int64_t> parts_;
};

int depth_of(const Dim& dim) {
  int depth = 0;
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors) depth = std::max(depth, atom->depth);
  }
  return depth;
}

}  // namespace

int64_t floor_quotient(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return checked_mul(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::strong_ordering monomial_order(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() <=> b.factors.size();
  for (size_t i = 0; i < a.factors.size(); ++i) {
    if (const auto order = atom_order(*a.factors[i], *b.factors[i]); std::is_neq(order))
      return order;
  }
  return std::strong_ordering::equal;
}

Dim make_atom(Kind kind, const Dim& left, const Dim& right, Range range) {
  if (range.min == range.max) return range.min;
  Dim::Atom atom{kind, fmt::format("{}, {}", left, right), range, left, right};
  constexpr int deepest = 4096;  // Formulas are walked by recursion.
  atom.depth = std::max(depth_of(left), depth_of(right)) + 1;
  if (atom.depth > deepest)
    fail(
        "the formula of a size is nested more than {} deep; fix dynamic dimensions with --dim "
        "NAME=N",
        deepest);
  constexpr size_t longest_key = 300;
  if (atom.key.size() > longest_key) {
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(atom.key.data(), atom.key.size(), static_cast<uint64_t>(kind));
    atom.key = fmt::format("#{:016x}{:016x}", hash.high64, hash.low64);
    atom.is_part = true;
  }
  return alone(std::move(atom));
}

Dim alone(Dim::Atom atom) {
  return {0, {Term{1, {std::make_shared<const Dim::Atom>(std::move(atom))}}}};
}

const Dim::Atom* as_atom(const Dim& dim) {
  if (dim.constant_term() != 0 || dim.terms().size() != 1) return nullptr;
  const Term& term = dim.terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

void visit_atoms(const Dim& dim, std::set<std::string>& parts,
                 const std::function<void(const Dim::Atom&)>& visit) {
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      if (atom->is_part && !parts.insert(atom->key).second) continue;
      visit_atoms(atom->left, parts, visit);
      visit_atoms(atom->right, parts, visit);
      visit(*atom);
    }
  }
}

void narrow_symbol(const Dim& symbol, Range range) {
  expect(symbol.symbol_name() && range.min < range.max, "a symbol that stays dynamic");
  as_atom(symbol)->range = range;
}

Dim::Dim(int64_t constant, std::vector<Term> terms) : constant_(constant) {
  if (!std::ranges::is_sorted(terms, term_before)) std::ranges::sort(terms, term_before);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      constant_ = checked_add(constant_, term.coefficient);
    } else if (!merged.empty() && std::is_eq(monomial_order(merged.back(), term))) {
      merged.back().coefficient = checked_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (!merged.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Dim Dim::symbol(std::string name, Range range) {
  if (name.empty()) fail("a dimension needs a name");
  if (range.min < 0 || range.min > range.max || range.max > max_size) {
    fail("dimension {}: {}:{} is no range within 0:2^48", in_quotes(name), range.min, range.max);
  }
  if (range.min == range.max) return range.min;
  return alone({Kind::symbol, std::move(name), range, {}, {}});
}

const std::vector<Term>& Dim::terms() const {
  static const std::vector<Term> none;
  return terms_ ? *terms_ : none;
}

int64_t Dim::value() const {
  if (!is_static()) fail("{} is not known until the model runs, but must be static here", *this);
  return constant_;
}

std::optional<std::string> Dim::symbol_name() const {
  const Atom* atom = as_atom(*this);
  if (!atom || atom->kind != Kind::symbol) return std::nullopt;
  return atom->key;
}

std::set<std::string> Dim::symbols() const {
  std::set<std::string> names, parts;
  visit_atoms(*this, parts, [&](const Atom& atom) {
    if (atom.kind == Kind::symbol) names.insert(atom.key);
  });
  return names;
}

int64_t Dim::evaluate(const Sizes& sizes) const { return Evaluator(sizes).value_of(*this); }

Dim operator+(const Dim& a, const Dim& b) {
  Dim sum = a.is_static() ? b : a;
  if (!a.is_static() && !b.is_static()) {
    std::vector<Term> terms;
    terms.reserve(a.terms().size() + b.terms().size());
    std::ranges::merge(a.terms(), b.terms(), std::back_inserter(terms), term_before);
    sum = {0, std::move(terms)};
  }
  sum.constant_ = checked_add(a.constant_, b.constant_);
  return sum;
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_static() && b.is_static()) return checked_mul(a.constant_, b.constant_);
  if (a == 1 || b == 1) return a == 1 ? b : a;
  constexpr size_t most_terms = 100'000;
  if (a.terms().size() * b.terms().size() > most_terms)
    fail("the formula of a size has more than {} terms", most_terms);
  std::vector<Term> terms;
  const std::vector<Term> right_terms = all_terms(b);
  for (const Term& left : all_terms(a)) {
    for (const Term& right : right_terms) {
      Term product{checked_mul(left.coefficient, right.coefficient), {}};
      std::ranges::merge(left.factors, right.factors, std::back_inserter(product.factors),
                         atom_before);
      terms.push_back(std::move(product));
    }
  }
  return {0, std::move(terms)};
}

bool operator==(const Dim& a, const Dim& b) {
  return a.constant_ == b.constant_ &&
         std::ranges::equal(a.terms(), b.terms(), [](const Term& x, const Term& y) {
           return x.coefficient == y.coefficient && std::is_eq(monomial_order(x, y));
         });
}

std::optional<Dim> exact_div(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  const Term divisor = all_terms(b).back();
  Dim quotient, rest = a;
  while (rest != 0) {  // Long division: each round cancels the leading term.
    const Term lead = all_terms(rest).back();
    Term part{floor_quotient(lead.coefficient, divisor.coefficient), {}};
    if (checked_mul(part.coefficient, divisor.coefficient) != lead.coefficient ||
        !std::ranges::includes(lead.factors, divisor.factors, atom_before)) {
      return std::nullopt;
    }
    std::ranges::set_difference(lead.factors, divisor.factors, std::back_inserter(part.factors),
                                atom_before);
    const Dim step(0, {part});
    quotient += step;
    rest = rest - step * b;
  }
  return quotient;
}

}  // namespace ingot
