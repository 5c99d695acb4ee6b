#include "profiler/tolerance.h"

#include <cmath>

#include "runtime/tolerance.h"

namespace ingot {
namespace {

template <class T>
auto elements_of(const Tensor& tensor) {
  return [values = tensor.to_vector<T>()](size_t i) { return values[i]; };
}

OutputCheck compare_integers(const std::string& name, const Tensor& got, const Tensor& want,
                             const rt::Tolerance& tolerance) {
  const auto actual = elements_of<int64_t>(got), expected = elements_of<int64_t>(want);
  const rt::Differences found =
      rt::compare_integers(want.size(), std::cref(actual), std::cref(expected), tolerance);
  if (found.count == 0) return {name, true, "all values are equal"};
  return {name, found.is_tolerated,
          fmt::format("{} of {} values differ; element {} is {}, not {}", found.count, want.size(),
                      found.first, actual(found.first), expected(found.first))};
}

OutputCheck compare_floats(const std::string& name, const Tensor& got, const Tensor& want,
                           const rt::Tolerance& tolerance) {
  const auto actual = elements_of<double>(got), expected = elements_of<double>(want);
  const rt::Differences found =
      rt::compare_floats(want.size(), std::cref(actual), std::cref(expected), tolerance);
  if (found.count > 0) {
    return {name, false,
            fmt::format("element {} is {:.9g}, not {:.9g} (values up to {:.3g})", found.first,
                        actual(found.first), expected(found.first), found.largest_value)};
  }
  if (!found.is_tolerated) {
    return {name, false,
            fmt::format("the relative L2 error is {:.3g}, above {}", found.relative_l2,
                        tolerance.relative_l2)};
  }
  return {name, true,
          fmt::format("largest error {:.3g} on values up to {:.3g}", found.largest_error,
                      found.largest_value)};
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
  const rt::Tolerance tolerance =
      rt::tolerance_of(static_cast<int>(precision.value_or(DType::f32)));
  if (!is_float(want.dtype())) return compare_integers(name, got, want, tolerance);
  return precision ? compare_floats(name, got, want, tolerance) : compare_bits(name, got, want);
}

}  // namespace ingot
