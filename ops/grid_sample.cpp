// Sampling at coordinates is a weighted sum of lookups in a table of pixels.
#include "ops/elementwise.h"
#include "ops/flow.h"
#include "ops/interpolation.h"
#include "ops/positions.h"
#include "ops/window.h"

namespace ingot {
namespace {

using Outside = GridSampleOptions::Outside;

struct Tap {
  Value position, weight;
};

Value reflected(Value position, const Dim& size, bool align_corners) {
  const Dim period = align_corners ? 2 * (size - 1) : 2 * size;
  const Value within = mod(position, period);
  return minimum(within, (align_corners ? period : period - 1) - within);
}

std::vector<Tap> taps_along(Value coordinate, const Dim& size, const GridSampleOptions& options) {
  constexpr double far = 1e9;
  const Value at = clamp(
      options.align_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2,
      -far, far);
  const bool is_nearest = options.mode == Interpolation::nearest;
  const Value base = is_nearest ? round(at) : floor(at);
  std::vector<Tap> taps;
  for (int tap = 1 - radius_of(options.mode); tap <= (is_nearest ? 0 : radius_of(options.mode));
       ++tap) {
    const Value position = cast(base, DType::i64) + tap, inside = clamp(position, 0, size - 1);
    const Value weight = is_nearest ? filled(at.graph(), at.shape(), at.dtype(), 1)
                                    : tap_weight(at - base - tap, options.mode);
    taps.push_back(
        {options.padding == Outside::reflection ? reflected(position, size, options.align_corners)
                                                : inside,
         options.padding == Outside::zeros ? where(equal(position, inside), weight, 0) : weight});
  }
  return taps;
}

}  // namespace

GridSampleOptions::Outside parse_outside(std::string_view name) {
  if (name == "zeros") return Outside::zeros;
  if (name == "border") return Outside::border;
  if (name == "reflection") return Outside::reflection;
  fail("the padding {} is none of zeros, border and reflection", in_quotes(name));
}

Value grid_sample(Value x, Value grid, const GridSampleOptions& options) {
  const int rank = x.rank() - 2;
  if (rank < 1 || rank > max_spatial_rank || grid.rank() != x.rank() || !is_float(grid.dtype()))
    fail("the grid {} does not suit the input {}", grid.type(), x.type());
  const Shape points = joined({x.size(0)}, dims_between(grid.shape(), 1, rank + 1));
  grid = widened(with_shape(grid, joined(points, {rank}), "the shape of the grid"));

  std::vector<Tap> corners{
      {positions_along(x.graph(), points, 0), filled(x.graph(), {}, grid.dtype(), 1)}};
  for (int axis = 0; axis < rank; ++axis) {
    const Dim& size = x.size(2 + axis);
    const std::vector<Tap> taps = taps_along(select(grid, -1, rank - 1 - axis), size, options);
    for (const Tap& outer : std::exchange(corners, {})) {
      for (const Tap& inner : taps)
        corners.push_back({outer.position * size + inner.position, outer.weight * inner.weight});
    }
  }
  const Value pixels = flatten(to_channels_last(x), 0, rank);
  std::optional<Value> y;
  for (const auto& [position, weight] : corners) {
    Value term = gather(pixels, position);
    if (options.mode != Interpolation::nearest)
      term = as_real(term) * cast(unsqueeze(weight, -1), as_real(term).dtype());
    // What lies outside is 0, even if the nearest pixel is infinite.
    if (options.padding == Outside::zeros) term = where(equal(unsqueeze(weight, -1), 0), 0, term);
    y = y ? *y + term : term;
  }
  return to_channels_first(cast(y.value(), x.dtype()));
}

}  // namespace ingot
