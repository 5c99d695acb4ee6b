#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/format.h"

namespace ingot {

/// The largest size of a dimension, and the most elements in a tensor.
inline constexpr int64_t max_size = int64_t{1} << 48;

/// An interval with both ends included.
struct Range {
  int64_t min = 0;
  int64_t max = max_size;

  bool operator==(const Range&) const = default;
};

/// The value of each symbol.
using Sizes = std::map<std::string, int64_t>;

/// What the user says of symbols: `--dim NAME=MIN:MAX`.
using DimRanges = std::map<std::string, Range>;

/// An integer polynomial over named symbols, in a canonical form: `==` compares the formulas.
/// Arithmetic that overflows 64 bits throws.
class Dim {
 public:
  struct Atom;
  struct Term;

  Dim() = default;
  template <std::integral T>
  Dim(T value) : constant_(static_cast<int64_t>(value)) {}  // NOLINT(*-explicit-*)

  /// A range of one value gives that constant.
  static Dim symbol(std::string name, Range range = {});

  bool is_static() const { return !terms_; }
  /// Throws unless static.
  int64_t value() const;
  /// The symbol's name, if the formula is one symbol alone.
  std::optional<std::string> symbol_name() const;
  std::set<std::string> symbols() const;
  /// Holds every value that the formula can take; it may be wider.
  Range range() const;
  int64_t evaluate(const Sizes& sizes) const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a) { return a * -1; }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + -b; }
  Dim& operator+=(const Dim& other) { return *this = *this + other; }
  Dim& operator*=(const Dim& other) { return *this = *this * other; }
  friend bool operator==(const Dim& a, const Dim& b);

  // The canonical form, for the files that implement the algebra (see dim_terms.h).
  Dim(int64_t constant, std::vector<Term> terms);
  int64_t constant_term() const { return constant_; }
  const std::vector<Term>& terms() const;

 private:
  int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// Rounds toward minus infinity. A symbolic divisor that turns out to be 0 gives 0.
Dim floor_div(const Dim& a, const Dim& b);
/// For a positive `b`.
Dim ceil_div(const Dim& a, const Dim& b);
/// The polynomial `q` with `q * b == a`, if there is one.
std::optional<Dim> exact_div(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
/// `b` where `a` is 1, else `a`: the size of two dims that broadcast.
Dim broadcast_dim(const Dim& a, const Dim& b);

/// Whether `a <= b` for all values of the symbols. False may also mean "could not tell".
bool provably_le(const Dim& a, const Dim& b);
inline bool provably_lt(const Dim& a, const Dim& b) { return provably_le(a + 1, b); }

/// Prints the formula, which is also C++. `spell` spells each symbol, and each part (dim_parts.h).
std::string to_string(const Dim& dim, const std::function<std::string(const std::string&)>& spell);
/// Names that are no identifiers, as those of parts, stand in backquotes.
std::string to_string(const Dim& dim);

/// Reads what `to_string` prints, and also `/` for floor division and parentheses.
Dim parse_dim(std::string_view text, const std::function<Dim(const std::string&)>& find_symbol);

}  // namespace ingot

template <>
struct fmt::formatter<ingot::Dim> : ingot::FormatByToString {};
