// The canonical form behind Dim.
#pragma once

#include "graph/dim.h"

namespace ingot {

/// What the polynomial treats as one variable.
struct Dim::Atom {
  enum class Kind : uint8_t { symbol, floor_div, min, max, broadcast };

  Kind kind;
  /// Identifies and orders atoms: the name of a symbol or a part, else the text of the two sides.
  std::string key;
  mutable Range range;  ///< Only `narrow_symbol` changes it.
  Dim left, right;
  bool is_part = false;  ///< See dim_parts.h.
  int depth = 0;         ///< Of the atoms nested in it.
};

/// Terms are sorted by `monomial_order`, and no coefficient is 0.
struct Dim::Term {
  int64_t coefficient;
  std::vector<std::shared_ptr<const Atom>> factors;  ///< Sorted; a power repeats its atom.
};

/// By degree, then by the factors. Multiplying both sides by a term keeps the order.
std::strong_ordering monomial_order(const Dim::Term& a, const Dim::Term& b);

/// An atom as it is, with no simplification.
Dim make_atom(Dim::Atom::Kind kind, const Dim& left, const Dim& right, Range range);

/// The formula that is this atom alone.
Dim alone(Dim::Atom atom);

/// The atom, if the formula is one atom alone.
const Dim::Atom* as_atom(const Dim& dim);

/// The function that an atom other than a symbol is printed as.
std::string_view function_name(Dim::Atom::Kind kind);

/// The sum of products, with each atom spelt by `spell`.
std::string polynomial_text(const Dim& dim,
                            const std::function<std::string(const Dim::Atom&)>& spell);

/// Visits the atoms at any depth, each after those inside it. A part is skipped if `parts` has its
/// name already, and else added to them.
void visit_atoms(const Dim& dim, std::set<std::string>& parts,
                 const std::function<void(const Dim::Atom&)>& visit);

/// Narrows the range in all formulas that were made from this very `symbol`. They keep their form,
/// but what is made from them later simplifies by the new range.
void narrow_symbol(const Dim& symbol, Range range);

int64_t floor_quotient(int64_t a, int64_t b);

}  // namespace ingot
