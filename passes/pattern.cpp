#include "passes/pattern.h"

#include <cmath>
#include <numeric>

namespace ingot::pattern {

struct Pattern::Form {
  enum class Kind : uint8_t { value, any_number, number, call, product, node, either };

  Kind kind;
  std::vector<Pattern> parts{};
  double number = 1;  ///< Also a product's constant factor.
  Fn fn{};
  std::function<bool(Value)> test{};

  /// The same formula as a constant times other parts.
  static Form as_product(const Pattern& pattern) {
    const Form& form = *pattern.form_;
    if (form.kind == Kind::product) return form;
    if (form.kind == Kind::number) return {Kind::product, {}, form.number};
    return {Kind::product, {pattern}};
  }
};

Pattern::Pattern(Form form) : form_(std::make_shared<const Form>(std::move(form))) {}
Pattern::Pattern(double number) : Pattern(Form{Form::Kind::number, {}, number}) {}
Pattern Pattern::value() { return Pattern(Form{Form::Kind::value}); }
Pattern Pattern::number() { return Pattern(Form{Form::Kind::any_number}); }

Pattern Pattern::call(Fn fn, std::vector<Pattern> arguments) {
  return Pattern(Form{.kind = Form::Kind::call, .parts = std::move(arguments), .fn = fn});
}

Pattern Pattern::node(std::function<bool(Value)> test, Pattern operand) {
  return Pattern(
      Form{.kind = Form::Kind::node, .parts = {std::move(operand)}, .test = std::move(test)});
}

Pattern operator*(const Pattern& a, const Pattern& b) {
  Pattern::Form product = Pattern::Form::as_product(a);
  const Pattern::Form other = Pattern::Form::as_product(b);
  product.parts.insert(product.parts.end(), other.parts.begin(), other.parts.end());
  product.number *= other.number;
  return Pattern(product);
}

Pattern operator/(const Pattern& a, const Pattern& b) {
  const bool is_by_number = b.form_->kind == Pattern::Form::Kind::number;
  return is_by_number ? a * (1 / b.form_->number) : Pattern::call(Fn::div, {a, b});
}

Pattern operator|(const Pattern& a, const Pattern& b) {
  return Pattern(Pattern::Form{Pattern::Form::Kind::either, {a, b}});
}

/// Each function gives all the ways in which a match can go on.
class Matcher {
 public:
  using Matches = std::vector<Match>;

  explicit Matcher(DType dtype) : dtype_(dtype) {}

  Matches extend(Match match, const Pattern& pattern, const Expression& x) const {
    const Pattern::Form& form = *pattern.form_;
    if (const auto [known, is_new] = match.parts_.try_emplace(&form, x); !is_new)
      return only_if(known->second == x, match);
    using enum Pattern::Form::Kind;
    if (form.kind == any_number || form.kind == number) match.numbers_.push_back(x);
    switch (form.kind) {
      case value: return only_if(x.value().has_value(), match);
      case any_number: return only_if(x.number().has_value(), match);
      case number: return only_if(x.number() && is_near(*x.number(), form.number), match);
      case call: return extend_all(match, form.parts, x.arguments(form.fn), form.fn == Fn::add);
      case product: return extend_product(match, form, x);
      case node:
        if (!x.value() || !form.test(*x.value())) return {};
        return extend(match, form.parts[0], x.value()->operand(0));
      case either: break;
    }
    Matches both = extend(match, form.parts[0], x);
    std::ranges::copy(extend(match, form.parts[1], x), std::back_inserter(both));
    return both;
  }

 private:
  struct Factors {
    double constant = 1;
    std::vector<Expression> others{}, numbers{};
  };

  static Matches only_if(bool holds, const Match& match) {
    return holds ? Matches{match} : Matches{};
  }

  /// Each way to read `x` as a product, at most `depth` operations deep.
  static std::vector<Factors> factorings(const Expression& x, int depth) {
    if (const std::optional<double> number = x.number()) return {{*number, {}, {x}}};
    std::vector<Factors> all{{1, {x}}};
    if (depth == 0) return all;
    const std::vector<Expression> product = x.arguments(Fn::mul), quotient = x.arguments(Fn::div);
    if (!quotient.empty() && quotient[1].number()) {
      for (Factors dividend : factorings(quotient[0], depth - 1)) {
        dividend.constant /= *quotient[1].number();
        dividend.numbers.push_back(quotient[1]);
        all.push_back(dividend);
      }
    }
    if (product.empty()) return all;
    for (const Factors& left : factorings(product[0], depth - 1)) {
      for (Factors both : factorings(product[1], depth - 1)) {
        both.constant *= left.constant;
        std::ranges::copy(left.others, std::back_inserter(both.others));
        std::ranges::copy(left.numbers, std::back_inserter(both.numbers));
        all.push_back(both);
      }
    }
    return all;
  }

  bool is_near(double found, double wanted) const {
    if (static_cast<float>(wanted) == wanted) return found == wanted;
    const double rounding = dtype_ == DType::f32   ? 0x1p-23
                            : dtype_ == DType::f16 ? 0x1p-11
                                                   : 0x1p-8;
    return std::abs(found / wanted - 1) <= rounding;
  }

  Matches extend_all(const Match& match, const std::vector<Pattern>& patterns,
                     const std::vector<Expression>& xs, bool in_any_order) const {
    Matches all;
    if (xs.size() != patterns.size()) return all;
    Axes order = axis_range(0, static_cast<int>(xs.size()));
    do {
      Matches so_far{match};
      for (size_t i = 0; i < patterns.size(); ++i) {
        for (const Match& one : std::exchange(so_far, {}))
          std::ranges::copy(extend(one, patterns[i], xs[order[i]]), std::back_inserter(so_far));
      }
      std::ranges::copy(so_far, std::back_inserter(all));
    } while (in_any_order && std::ranges::next_permutation(order).found);
    return all;
  }

  Matches extend_product(const Match& match, const Pattern::Form& form, const Expression& x) const {
    Matches all;
    const int operations = static_cast<int>(form.parts.size()) - (form.number == 1 ? 1 : 0);
    for (const Factors& factors : factorings(x, operations)) {
      if (!is_near(factors.constant, form.number)) continue;
      Match scaled = match;
      std::ranges::copy(factors.numbers, std::back_inserter(scaled.numbers_));
      std::ranges::copy(extend_all(scaled, form.parts, factors.others, true),
                        std::back_inserter(all));
    }
    return all;
  }

  DType dtype_;
};

std::optional<Match> Pattern::claim(Value node) const {
  if (node.dtype() == DType::f64) return std::nullopt;  // The kernels that formulas become lack it.
  const Matcher::Matches all = Matcher(node.dtype()).extend({}, *this, node);
  if (all.empty()) return std::nullopt;
  for (const Expression& number : all.front().numbers_) number.fix_number();
  return all.front();
}

}  // namespace ingot::pattern
