#include "backends/source/size_table.h"

namespace ingot {

SizeTable::SizeTable(const Plan& plan) : symbol_count_(static_cast<int>(plan.symbols.size())) {
  for (int i = 0; const Symbol& symbol : plan.symbols) symbols_[symbol.name] = i++;
}

int SizeTable::row(std::string_view kind, int64_t left, int64_t right) {
  const auto [entry, is_new] =
      numbers_.try_emplace({kind, left, right}, symbol_count_ + static_cast<int>(rows_.size()));
  if (is_new) {
    operands_.push_back(kind == "constant" ? Extents{} : Extents{left, right});
    rows_.push_back(fmt::format("/* {} */ {{Formula::{}, {}, {}}}", entry->second, kind,
                                left == INT64_MIN ? "INT64_MIN" : std::to_string(left), right));
  }
  return entry->second;
}

std::vector<int> SizeTable::dependents(const std::vector<int>& sizes) const {
  std::vector<bool> changes(symbol_count_ + rows_.size());
  for (const int size : sizes) changes[size] = true;
  std::vector<int> found;
  for (int size = symbol_count_; const Extents& operands : operands_) {
    changes[size] =
        std::ranges::any_of(operands, [&](int64_t operand) { return changes[operand]; });
    if (changes[size]) found.push_back(size);
    ++size;
  }
  return found;
}

int SizeTable::number_of(const Dim::Atom& atom) {
  if (atom.kind == Dim::Atom::Kind::symbol) {
    const auto symbol = symbols_.find(atom.key);
    if (symbol == symbols_.end())
      fail("dimension {} is used, but is the size of no input", in_quotes(atom.key));
    return symbol->second;
  }
  if (atom.is_part && parts_.contains(atom.key)) return parts_.at(atom.key);
  const int left = number_of(atom.left), right = number_of(atom.right);
  const int number = row(function_name(atom.kind), left, right);
  if (atom.is_part) parts_[atom.key] = number;
  return number;
}

int SizeTable::number_of(const Dim& dim) {
  std::vector<int> terms;
  for (const Dim::Term& term : dim.terms()) {
    int product = term.coefficient == 1 ? -1 : row("constant", term.coefficient);
    for (const auto& atom : term.factors) {
      const int factor = number_of(*atom);
      product = product < 0 ? factor : row("multiply", product, factor);
    }
    terms.push_back(product);
  }
  // In the order of their first use, so that a running total builds on the last one.
  std::ranges::sort(terms);
  if (dim.constant_term() != 0 || terms.empty())
    terms.push_back(row("constant", dim.constant_term()));
  int sum = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) sum = row("add", sum, terms[i]);
  return sum;
}

int SizeTable::number_of(const ShapeCheck& check) {
  int any = -1;
  for (const Comparison& comparison : check.any_of) {
    const int left = number_of(comparison.left), right = number_of(comparison.right);
    const int holds = row(comparison.or_less ? "at_most" : "equal", left, right);
    any = any < 0 ? holds : row("max", any, holds);
  }
  return any;
}

}  // namespace ingot
