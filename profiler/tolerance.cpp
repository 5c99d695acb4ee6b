#include "profiler/tolerance.h"

#include <cmath>

namespace ingot {
namespace {

OutputCheck compare_integers(const std::string& name, const Tensor& got, const Tensor& want,
                             DType precision) {
  const std::vector<int64_t> actual = got.to_vector<int64_t>(),
                             expected = want.to_vector<int64_t>();
  int64_t wrong = 0;
  for (size_t i = 0; i < expected.size(); ++i) wrong += actual[i] != expected[i] ? 1 : 0;
  if (wrong == 0) return {name, true, "all values are equal"};
  const auto first = std::ranges::mismatch(actual, expected);
  const int64_t allowed = is_narrow_float(precision) ? want.size() / 50 : 0;
  return {name, wrong <= allowed,
          fmt::format("{} of {} values differ; element {} is {}, not {}", wrong, want.size(),
                      first.in1 - actual.begin(), *first.in1, *first.in2)};
}

OutputCheck compare_floats(const std::string& name, const Tensor& got, const Tensor& want,
                           DType precision) {
  const std::vector<double> actual = got.to_vector<double>(), expected = want.to_vector<double>();
  double largest = 0;
  for (const double value : expected)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const double l2_limit = precision == DType::bf16 ? 4e-2 : 5e-3;

  double worst = 0, error_squares = 0, value_squares = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double value = expected[i], error = std::abs(actual[i] - value);
    const double limit =
        is_narrow_float(precision) ? 3 * l2_limit * largest : 1e-4 * (std::abs(value) + largest);
    const bool is_close = std::isfinite(value)
                              ? error <= limit
                              : actual[i] == value || (std::isnan(value) && std::isnan(actual[i]));
    if (!is_close)
      return {name, false,
              fmt::format("element {} is {:.9g}, not {:.9g} (values up to {:.3g})", i, actual[i],
                          value, largest)};
    if (!std::isfinite(value)) continue;
    worst = std::max(worst, error);
    error_squares += error * error;
    value_squares += value * value;
  }
  if (is_narrow_float(precision) && error_squares > l2_limit * l2_limit * value_squares) {
    return {name, false,
            fmt::format("the relative L2 error is {:.3g}, above {}",
                        std::sqrt(error_squares / value_squares), l2_limit)};
  }
  return {name, true, fmt::format("largest error {:.3g} on values up to {:.3g}", worst, largest)};
}

OutputCheck compare_bits(const std::string& name, const Tensor& got, const Tensor& want) {
  const std::vector<double> actual = got.to_vector<double>(), expected = want.to_vector<double>();
  const auto [is, should] = std::ranges::mismatch(actual, expected, [](double x, double y) {
    return std::isnan(y) ? std::isnan(x) : x == y && std::signbit(x) == std::signbit(y);
  });
  if (is == actual.end()) return {name, true, "all values are equal"};
  return {
      name, false,
      fmt::format("element {} is {:.9g}, not exactly {:.9g}", is - actual.begin(), *is, *should)};
}

}  // namespace

OutputCheck compare_output(const std::string& name, const Tensor& got, const Tensor& want,
                           Precision precision) {
  if (got.type() != want.type())
    return {name, false, fmt::format("the type is {}, not {}", got.type(), want.type())};
  if (!is_float(want.dtype()))
    return compare_integers(name, got, want, precision.value_or(DType::f32));
  return precision ? compare_floats(name, got, want, *precision) : compare_bits(name, got, want);
}

}  // namespace ingot
