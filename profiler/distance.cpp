#include "profiler/distance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/tolerance.h"

namespace ingot {

OutputCheck compare_rounded(const std::string& name, const Tensor& got, const Tensor& want,
                            Precision precision, bool is_average) {
  OutputCheck strict = compare_output(name, got, want, precision);
  if (strict.passed || got.type() != want.type()) return strict;
  const std::vector<double> actual = got.to_vector<double>(), expected = want.to_vector<double>();
  const auto count_beyond = [&](const rt::Tolerance& tolerance) {
    return rt::compare_floats(
               actual.size(), [&](size_t i) { return actual[i]; },
               [&](size_t i) { return expected[i]; }, tolerance)
        .count;
  };
  // The coarser the sums, the more of them lie near enough to a tie. Averages of codes often lie on
  // one.
  const bool is_coarse = is_narrow_float(precision.value_or(DType::f32));
  const size_t allowed = 1 + actual.size() / (is_average ? 4 : is_coarse ? 16 : 256);
  // One code of an 8-bit float is an eighth; a later rounding may magnify one of an integer.
  constexpr double most_codes = 3;
  const double largest =
      std::abs(std::ranges::max(expected, {}, [](double x) { return std::abs(x); }));
  const rt::Tolerance flip =
      is_narrow_integer(want.dtype()) ? rt::Tolerance{0, most_codes / std::max(largest, 1.0)}
      : is_float(want.dtype())        ? rt::Tolerance{0.15, 0.04}
                                      : rt::Tolerance{0, 1 / std::max(largest, 1.0)};
  const size_t differing =
      count_beyond(rt::tolerance_of(static_cast<int>(precision.value_or(DType::f32))));
  if (differing > allowed || count_beyond(flip) > 0) return strict;
  return {name, true,
          fmt::format("{} of {} values are rounded the other way", differing, actual.size())};
}

std::string describe_distance(const Tensor& got, const Tensor& want) {
  if (got.shape() != want.shape())
    return fmt::format("the shape is {}, not {}", got.shape(), want.shape());
  if (got.size() == 0) return "there are no values";
  const std::vector<double> x = got.to_vector<double>(), y = want.to_vector<double>();
  const auto share = [](size_t part, size_t all) {
    return 100.0 * static_cast<double>(part) / static_cast<double>(all);
  };
  if (!is_float(want.dtype())) {
    const size_t same = std::transform_reduce(x.begin(), x.end(), y.begin(), size_t{0}, std::plus(),
                                              std::equal_to());
    return fmt::format("{:.1f}% of the values are the same", share(same, x.size()));
  }
  double xx = 0, xy = 0, yy = 0, largest_error = 0, largest_value = 0;
  size_t unlike = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!std::isfinite(x[i]) || !std::isfinite(y[i])) {
      unlike += std::isfinite(x[i]) != std::isfinite(y[i]) ? 1 : 0;
      continue;
    }
    xx += x[i] * x[i];
    xy += x[i] * y[i];
    yy += y[i] * y[i];
    largest_error = std::max(largest_error, std::abs(x[i] - y[i]));
    largest_value = std::max(largest_value, std::abs(y[i]));
  }
  const double cosine = xx == 0 || yy == 0 ? (xx == yy ? 1 : 0) : xy / std::sqrt(xx * yy);
  std::string text = fmt::format("cosine {:.5f}, largest error {:.3g} on values up to {:.3g}",
                                 cosine, largest_error, largest_value);
  if (const size_t width = want.rank() == 0 ? 1 : want.shape().back(); width > 1) {
    size_t same = 0;
    for (size_t first = 0; first < x.size(); first += width) {
      const auto top = [&](std::span<const double> all) {
        return std::ranges::max_element(all.subspan(first, width)) - all.begin();
      };
      same += top(x) == top(y) ? 1 : 0;
    }
    text += fmt::format(", top-1 agreement {:.1f}%", share(same, x.size() / width));
  }
  return unlike == 0 ? text
                     : text + fmt::format("; {} values are finite in only one of the two", unlike);
}

}  // namespace ingot
