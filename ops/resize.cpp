// Resizing is gathers and weights, one axis at a time. With static sizes those are constants.
#include "ops/resize.h"

#include <ranges>

#include "ops/constants.h"
#include "ops/elementwise.h"
#include "ops/positions.h"

namespace ingot {
namespace {

using Mapping = Resampling::Mapping;
using Rounding = Resampling::Rounding;

/// How often each element is repeated, if that is all that happens.
std::optional<int64_t> repeat_factor(const Dim& size, const Resampling::Axis& along,
                                     const Resampling& how) {
  const std::optional<Dim> factor = size == along.size ? 1
                                    : size == 0        ? std::nullopt
                                                       : exact_div(along.size, size);
  if (!factor || !factor->is_static() || how.mapping >= Mapping::tf_half_pixel_for_nn)
    return std::nullopt;
  if (along.scale && peek_number(*along.scale) != factor->value()) return std::nullopt;
  const bool floors = how.mapping == Mapping::asymmetric && how.rounding == Rounding::floor;
  const bool centres =
      how.mapping <= Mapping::pytorch_half_pixel && how.rounding <= Rounding::half_up;
  if (*factor != 1 && (how.mode != Interpolation::nearest || (!floors && !centres)))
    return std::nullopt;
  if (along.scale) fix_weights_behind(*along.scale);
  return factor->value();
}

Value repeated(Value x, const std::map<int, int64_t>& factors) {
  Shape single, split, merged = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    single.push_back(x.size(axis));
    split.push_back(x.size(axis));
    const auto factor = factors.find(axis);
    if (factor == factors.end() || factor->second == 1) continue;
    single.emplace_back(1);
    split.emplace_back(factor->second);
    merged[axis] *= factor->second;
  }
  return merged == x.shape() ? x : reshape(broadcast_to(reshape(x, single), split), merged);
}

Value scale_of(Value x, const Resampling::Axis& along) {
  return along.scale ? *along.scale
                     : size_value(x.graph(), along.size, DType::f32) / x.size(along.axis);
}

/// In f32 and in this order of operations, so that ties fall as in ONNX Runtime.
Value coordinates(Value x, const Resampling::Axis& along, const Resampling& how) {
  const Dim &before = x.size(along.axis), &after = along.size;
  const Value j = cast(iota(x.graph(), after), DType::f32), scale = scale_of(x, along);
  const Value is_single = less_equal(size_value(x.graph(), after), 1);
  switch (how.mapping) {
    case Mapping::half_pixel: return (j + 0.5) / scale - 0.5;
    case Mapping::half_pixel_symmetric:
      return (1 - after / (scale * before)) * before / 2 + (j + 0.5) / scale - 0.5;
    case Mapping::pytorch_half_pixel: return where(is_single, 0, (j + 0.5) / scale - 0.5);
    case Mapping::align_corners: return j * (before - 1) / max(after - 1, 1);
    case Mapping::asymmetric: return j / scale;
    case Mapping::tf_half_pixel_for_nn: return (j + 0.5) / scale;
    case Mapping::crop: break;
  }
  const Value start = along.crop_start, end = along.crop_end;
  return where(is_single, (start + end) * 0.5 * (before - 1),
               start * (before - 1) + j * (end - start) * (before - 1) / max(after - 1, 1));
}

Value rounded(Value at, Rounding rounding) {
  if (rounding >= Rounding::floor) return rounding == Rounding::floor ? floor(at) : ceil(at);
  return rounding == Rounding::half_down ? ceil(at - 0.5) : floor(at + 0.5);
}

Value inside(Value position, const Dim& size) {
  return cast(clamp(position, 0, size - 1), DType::i32);
}

/// The first axis of `x` becomes that axis of a tensor of that rank.
Value lying_along(Value x, int axis, int rank) {
  return reshape(x, joined(x.shape(), Shape(rank - axis - x.rank(), 1)));
}

Value weight_at(Value position, Value distance, const Dim& size, const Resampling& how) {
  const Value weight = tap_weight(distance, how.mode, how.cubic_a);
  return how.excludes_outside
             ? where(logical_or(less(position, 0), greater(position, size - 1)), 0, weight)
             : weight;
}

Value interpolated(Value x, Value at, int axis, const Resampling& how) {
  std::vector<Value> positions, weights;
  for (int tap = 1 - radius_of(how.mode); tap <= radius_of(how.mode); ++tap) {
    const Value position = positions.emplace_back(floor(at) + tap);
    weights.push_back(weight_at(position, position - at, x.size(axis), how));
  }
  const Value total = sum(stack(weights, 0), {0});
  std::optional<Value> y;
  for (size_t tap = 0; tap < positions.size(); ++tap) {
    const Value weight =
        cast(how.excludes_outside ? weights[tap] / total : weights[tap], computed_type(x.dtype()));
    const Value term = widened(gather(x, inside(positions[tap], x.size(axis)), axis)) *
                       lying_along(weight, axis, x.rank());
    y = y ? *y + term : term;
  }
  return cast(y.value(), x.dtype());
}

/// The filter widens as the image shrinks, so its taps are an axis, whose size may be dynamic.
Value filtered(Value x, Value at, const Resampling::Axis& along, const Resampling& how) {
  const int axis = along.axis;
  const Dim reach =
      max(ceil_div(x.size(axis) * radius_of(how.mode), max(along.size, 1)), radius_of(how.mode)) +
      1;
  const Value centres = unsqueeze(at, 1),
              positions =
                  floor(centres) + cast(iota(x.graph(), 2 * reach) - (reach - 1), DType::f32);
  const Value weights = weight_at(positions, (positions - centres) * minimum(scale_of(x, along), 1),
                                  x.size(axis), how);
  const Value shares = cast(weights / sum(weights, {1}, true), computed_type(x.dtype()));
  const Value terms = widened(gather(x, inside(positions, x.size(axis)), axis)) *
                      lying_along(shares, axis, x.rank() + 1);
  return sum(terms, {axis + 1}, false, x.dtype());
}

}  // namespace

Value resample(Value x, const std::vector<Resampling::Axis>& axes, const Resampling& how) {
  Value y = how.mode == Interpolation::nearest || is_float(x.dtype()) ? x : cast(x, DType::f32);
  std::map<int, int64_t> repeats;
  std::optional<Value> is_outside;
  for (const Resampling::Axis& along : std::views::reverse(axes)) {
    if (const std::optional<int64_t> factor = repeat_factor(x.size(along.axis), along, how)) {
      repeats[along.axis] = *factor;
      continue;
    }
    const Value at = coordinates(x, along, how);
    if (how.mode == Interpolation::nearest)
      y = gather(y, inside(rounded(at, how.rounding), x.size(along.axis)), along.axis);
    else
      y = how.antialias ? filtered(y, at, along, how) : interpolated(y, at, along.axis, how);
    if (how.mapping != Mapping::crop) continue;
    const Value own = lying_along(logical_or(less(at, 0), greater(at, x.size(along.axis) - 1)),
                                  along.axis, x.rank());
    is_outside = is_outside ? logical_or(*is_outside, own) : own;
  }
  y = repeated(y, repeats);
  if (is_outside) y = where(*is_outside, filled(x.graph(), {}, y.dtype(), how.outside_crop), y);
  return y.dtype() == x.dtype() ? y : cast(round(y), x.dtype());
}

Value resize(Value x, const Shape& sizes, const ResizeOptions& options) {
  if (std::ssize(sizes) > x.rank()) fail("{} has fewer axes than the sizes {}", x.shape(), sizes);
  const bool is_nearest = options.mode == Interpolation::nearest;
  if (is_nearest && (options.align_corners || options.antialias))
    fail("the nearest mode neither aligns corners nor antialiases");
  std::vector<Resampling::Axis> axes;
  for (int axis = x.rank() - static_cast<int>(sizes.size()); const Dim& size : sizes)
    axes.push_back({axis++, size});
  return resample(x, axes,
                  {.mode = options.mode,
                   .mapping = is_nearest              ? Mapping::asymmetric
                              : options.align_corners ? Mapping::align_corners
                                                      : Mapping::half_pixel,
                   .cubic_a = options.antialias ? -0.5 : -0.75,
                   .excludes_outside = options.antialias,
                   .antialias = options.antialias});
}

}  // namespace ingot
