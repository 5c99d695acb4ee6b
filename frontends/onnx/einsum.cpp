#include "frontends/onnx/einsum.h"

#include <cctype>

#include "ops/ops.h"

namespace ingot {
namespace {

/// One character per axis.
using Labels = std::string;

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <class Predicate>
Labels filtered(Labels labels, Predicate keeps) {
  std::erase_if(labels, std::not_fn(keeps));
  return labels;
}

/// Labels for the `count` axes that "..." stands for. They align at the end, as shapes broadcast.
Labels ellipsis_labels(int count) {
  Labels labels;
  for (int left = count; left > 0; --left) labels += static_cast<char>('0' + left);
  return labels;
}

/// `rest` gives the number of axes behind "...", from the number of letters.
Labels parse_term(std::string term, const std::function<int(int)>& rest) {
  const size_t dots = term.find("...");
  if (dots != std::string::npos) term.erase(dots, 3);
  if (!std::ranges::all_of(term, [](unsigned char c) { return std::isalpha(c) != 0; }))
    fail("the equation may hold only letters and one '...' per term, not {}", in_quotes(term));
  if (dots != std::string::npos)
    term.insert(dots, ellipsis_labels(rest(static_cast<int>(term.size()))));
  return term;
}

struct Factor {
  Value value;
  Labels labels;

  Axes axes_of(const Labels& some) const {
    Axes axes;
    for (const char label : some) axes.push_back(static_cast<int>(labels.find(label)));
    return axes;
  }
  Shape sizes_of(const Labels& some) const { return dims_at(value.shape(), axes_of(some)); }
  Value ordered(const Labels& order) const { return permute(value, axes_of(order)); }

  Labels long_labels() const {
    return filtered(labels, [&](char c) { return sizes_of({c})[0] != 1; });
  }

  /// Keeps the diagonal of each pair of axes with one label.
  Factor without_repeats() const {
    for (int second = 0; second < std::ssize(labels); ++second) {
      const auto first = static_cast<int>(labels.find(labels[second]));
      if (first == second) continue;
      const Dim size = value.size(first);
      if (!size.is_static() || size != value.size(second))
        fail("a diagonal needs two axes of one static size, not {}", value.shape());
      Axes order = other_axes({first, second}, value.rank());
      Labels kept;
      for (const int axis : order) kept += labels[axis];
      order.insert(order.end(), {first, second});
      const Value flat = flatten(permute(value, order), -2);
      return Factor{slice(flat, -1, 0, size * size, size.value() + 1), kept + labels[first]}
          .without_repeats();
    }
    return *this;
  }

  Factor summed_to(const Labels& needed) const {
    const Axes axes = axes_of(filtered(labels, [&](char c) { return !has(needed, c); }));
    if (axes.empty()) return *this;
    const Labels kept = filtered(labels, [&](char c) { return has(needed, c); });
    const bool is_one_term = element_count(dims_at(value.shape(), axes)) == 1;
    return {is_one_term ? reshape(value, sizes_of(kept)) : sum(value, {axes.begin(), axes.end()}),
            kept};
  }
};

/// The product of two factors, summed over the labels that are not `needed`.
Factor contract(Factor a, Factor b, const Labels& needed) {
  // An axis of size 1 broadcasts, so the other factor is summed over that label by itself.
  const Labels in_a = a.long_labels(), in_b = b.long_labels();
  a = a.summed_to(needed + filtered(in_a, [&](char c) { return has(in_b, c); }));
  b = b.summed_to(needed + a.labels);
  const Labels batch =
      filtered(a.labels, [&](char c) { return has(b.labels, c) && has(needed, c); });
  const Labels inner = filtered(a.labels, [&](char c) { return !has(needed, c); });
  const Labels rows = filtered(a.labels, [&](char c) { return !has(b.labels, c); });
  const Labels columns = filtered(b.labels, [&](char c) { return !has(a.labels, c); });
  Validity validity;
  for (const char label : inner) {
    const Dim left = a.sizes_of({label})[0], right = b.sizes_of({label})[0];
    validity.require_any({equals(left, right)}, "'{}' has the sizes {} and {}", label, left, right);
  }
  a.value.graph().require(validity);

  const auto matrices = [&](const Factor& x, const Labels& down, const Labels& across) {
    return reshape(x.ordered(batch + down + across),
                   joined(x.sizes_of(batch),
                          {element_count(x.sizes_of(down)), element_count(x.sizes_of(across))}));
  };
  const Value left = matrices(a, rows, inner), right = matrices(b, inner, columns);
  const Value product = inner.empty() ? left * right : matmul(left, right);
  const Shape leading = dims_between(product.shape(), 0, product.rank() - 2);
  return {reshape(product, joined(joined(leading, a.sizes_of(rows)), b.sizes_of(columns))),
          batch + rows + columns};
}

std::vector<Factor> parse_factors(const std::string& terms, const std::vector<Value>& operands) {
  const size_t count = std::ranges::count(terms, ',') + 1;
  if (count != operands.size())
    fail("the equation has {} terms for {} inputs", count, operands.size());
  std::vector<Factor> factors;
  for (size_t begin = 0; const Value operand : operands) {
    const std::string term = terms.substr(begin, terms.find(',', begin) - begin);
    begin += term.size() + 1;
    factors.push_back(
        {operand, parse_term(term, [&](int named) { return operand.rank() - named; })});
    if (std::ssize(factors.back().labels) != operand.rank())
      fail("the term {} does not fit {}", in_quotes(term), operand.type());
  }
  return factors;
}

/// With no term, the result has the "..." and then, sorted, the letters that appear once.
Labels result_labels(const std::optional<std::string>& term, Labels all) {
  std::ranges::sort(all);
  int unnamed = 0;
  while (unnamed < max_rank && has(all, ellipsis_labels(unnamed + 1).front())) ++unnamed;
  const Labels once =
      filtered(all, [&](char c) { return c >= 'A' && std::ranges::count(all, c) == 1; });
  Labels result = parse_term(term.value_or("..." + once), [&](int /*named*/) { return unnamed; });
  for (const char label : result) {
    if (!has(all, label) || std::ranges::count(result, label) > 1)
      fail("'{}' of the result must appear there once, and in an input", label);
  }
  return result;
}

}  // namespace

Value einsum(std::string equation, const std::vector<Value>& operands) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<Factor> factors = parse_factors(equation.substr(0, arrow), operands);
  Labels pending;
  for (const Factor& factor : factors) pending += factor.labels;
  const Labels result = result_labels(
      arrow == std::string::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)),
      pending);

  Factor product = factors.front().without_repeats();
  pending.erase(0, factors.front().labels.size());
  for (const Factor& factor : std::span(factors).subspan(1)) {
    pending.erase(0, factor.labels.size());
    product = contract(product, factor.without_repeats(), result + pending);
  }
  return product.summed_to(result).ordered(result);
}

}  // namespace ingot
