// Operators that read images between their pixels.
#include "frontends/onnx/indices.h"
#include "frontends/onnx/operators.h"
#include "ops/constants.h"
#include "ops/elementwise.h"
#include "ops/flow.h"
#include "ops/resize.h"
#include "ops/window.h"

namespace ingot {
namespace {

using Mapping = Resampling::Mapping;

Resampling read_resampling(OnnxNode& node) {
  const Interpolation mode = parse_interpolation(node.text("mode", "nearest"));
  if (node.opset() < 11) return {mode, Mapping::asymmetric};
  return {mode,
          node.choice<Mapping>(
              "coordinate_transformation_mode",
              {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
               "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          node.choice<Resampling::Rounding>(
              "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          node.real("cubic_coeff_a", -0.75),
          node.flag("exclude_outside"),
          node.flag("antialias"),
          node.real("extrapolation_value", 0)};
}

std::optional<Value> unless_empty(const std::optional<Value>& x) {
  return x && element_count(x->shape()) != 0 ? x : std::nullopt;
}

void check_length(Value list, size_t length, std::string_view what) {
  if (element_count(list.shape()) != length)
    fail("{} must hold {} numbers, not {}", what, length, list.type());
}

/// Exporters join the ones of the batch and the channels to the scales that they compute.
Value scale_at(OnnxNode& node, Value scales, int64_t i) {
  return node.folded(cast(source_element(scales, i), DType::f32));
}

void apply_scales(OnnxNode& node, Value scales, std::vector<Resampling::Axis>& axes,
                  const Resampling& how) {
  check_length(scales, axes.size(), "the scales");
  for (int64_t i = 0; Resampling::Axis & along : axes) {
    const Dim size = node.input(0).size(along.axis);
    along.scale = scale_at(node, scales, i++);
    const std::optional<double> known = peek_number(*along.scale);
    if (known && !(*known > 0)) fail("a scale must be positive, not {}", *known);
    const Value exact = *along.scale * size;
    along.size = node.size_of(cast(floor(exact), DType::i64));
    const std::optional<double> length = peek_number(exact);
    if (how.mapping == Mapping::align_corners && length &&
        std::abs(*length - std::round(*length)) > 1e-3)
      fail(
          "align_corners with a scale that gives {:g} positions is not supported, since runtimes "
          "disagree on where the last corner lies; give sizes",
          *length);
  }
}

void apply_sizes(OnnxNode& node, std::vector<Resampling::Axis>& axes) {
  enum class Policy : uint8_t { stretch, not_larger, not_smaller };
  const auto policy =
      node.choice<Policy>("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  check_length(node.input(3), axes.size(), "the sizes");
  const Shape sizes = node.sizes(3);
  std::optional<Value> scale;
  for (size_t i = 0; Resampling::Axis & along : axes) {
    along.size = sizes[i++];
    const Value own =
        size_value(node.graph(), along.size, DType::f32) / node.input(0).size(along.axis);
    scale = !scale                         ? own
            : policy == Policy::not_larger ? minimum(*scale, own)
                                           : maximum(*scale, own);
  }
  for (Resampling::Axis& along : axes) {
    if (policy == Policy::stretch) break;
    along.scale = node.folded(scale.value());
    along.size =
        node.size_of(cast(floor(*along.scale * node.input(0).size(along.axis) + 0.5), DType::i64));
  }
}

std::vector<Resampling::Axis> resized_axes(OnnxNode& node) {
  const int rank = node.input(0).rank();
  const Axes all = axis_range(0, rank);
  std::vector<Resampling::Axis> axes;
  for (std::set<int> seen; const int64_t axis : node.attribute<Extents>("axes").value_or(
                               Extents(all.begin(), all.end()))) {
    if (!seen.insert(axes.emplace_back(normalize_axis(axis, rank)).axis).second)
      fail("axis {} is named twice", axis);
  }
  return axes;
}

Value import_resize(OnnxNode& node) {
  Resampling how = read_resampling(node);
  std::vector<Resampling::Axis> axes = resized_axes(node);
  if (node.opset() < 11) {
    const auto listed = node.attribute<std::vector<float>>("scales");
    apply_scales(
        node,
        listed ? node.graph().constant(Tensor::of({std::ssize(*listed)}, *listed)) : node.input(1),
        axes, how);
    // These opsets do not say how to round. ONNX Runtime goes up where an image shrinks.
    Value x = node.input(0);
    std::vector<Resampling::Axis> others;
    for (const Resampling::Axis& along : axes) {
      if (peek_number(along.scale.value()).value_or(1) < 1)
        x = resample(x, {along}, {how.mode, how.mapping, Resampling::Rounding::ceil});
      else
        others.push_back(along);
    }
    return resample(x, others, how);
  }
  const std::optional<Value> crop = node.optional_input(1),
                             scales = unless_empty(node.optional_input(2));
  if (scales.has_value() == unless_empty(node.optional_input(3)).has_value())
    fail("it needs either scales or sizes");
  node.ignore("keep_aspect_ratio_policy");
  scales ? apply_scales(node, *scales, axes, how) : apply_sizes(node, axes);
  for (int64_t i = 0; how.mapping == Mapping::crop && i < std::ssize(axes); ++i) {
    check_length(node.input(1), 2 * axes.size(), "the region");
    axes[i].crop_start = scale_at(node, crop.value(), i);
    axes[i].crop_end = scale_at(node, crop.value(), std::ssize(axes) + i);
  }
  return resample(node.input(0), axes, how);
}

Value import_grid_sample(OnnxNode& node) {
  return grid_sample(
      node.input(0), node.input(1),
      {parse_interpolation(node.text("mode", "linear")),
       parse_outside(node.text("padding_mode", "zeros")), node.flag("align_corners")});
}

Value import_affine_grid(OnnxNode& node) {
  const Value theta = node.input(0);
  const Shape size = node.sizes(1);
  const int rank = static_cast<int>(size.size()) - 2;
  if (rank < 2 || rank > 3) fail("the size must have 4 or 5 numbers, not {}", size);
  const Shape points = dims_between(size, 2, rank + 2);
  const Value matrices =
      reshape(widened(with_shape(theta, {size[0], rank, rank + 1}, "the shape of theta")),
              joined(joined({size[0]}, Shape(rank, 1)), {rank, rank + 1}));
  Value grid = select(matrices, -1, rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Value j = unsqueeze(cast(positions_along(node.graph(), points, axis), grid.dtype()), -1);
    const Value at = node.flag("align_corners") ? j * 2 / max(points[axis] - 1, 1) - 1
                                                : (j * 2 + 1) / points[axis] - 1;
    grid = grid + select(matrices, -1, rank - 1 - axis) * at;
  }
  return cast(grid, theta.dtype());
}

/// Where the bins of each region are sampled along one axis, as [regions, bins, samples].
struct RoiSamples {
  std::array<Value, 2> positions, weights;
  Value counts, is_used;  ///< A small region uses fewer samples than the largest.
};

RoiSamples sample_regions(OnnxNode& node, Value regions, int corner, int64_t bins,
                          const Dim& size) {
  const bool is_centred =
      !node.choice<bool>("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) &&
      node.opset() >= 16;
  const auto edge = [&](int i) {
    return reshape(select(regions, 1, i), {regions.size(0), 1, 1}) * node.real("spatial_scale", 1) -
           (is_centred ? 0.5 : 0);
  };
  const Value start = edge(corner), length = edge(corner + 2) - start,
              bin = (is_centred ? length : maximum(length, 1)) / bins;
  const int64_t ratio = node.integer("sampling_ratio", 0);
  const Value counts =
      ratio > 0 ? filled(node.graph(), bin.shape(), bin.dtype(), static_cast<double>(ratio))
                : ceil(bin);
  const Dim most = ratio > 0 ? ratio : node.size_of(cast(maximum(amax(counts), 1), DType::i64));
  const Value sample = cast(iota(node.graph(), most), bin.dtype());
  const Value at = start + cast(unsqueeze(iota(node.graph(), bins), 1), bin.dtype()) * bin +
                   (sample + 0.5) * bin / maximum(counts, 1);
  const Value is_used = less(sample, counts),
              counts_at_all =
                  logical_and(is_used, logical_and(greater_equal(at, -1), less_equal(at, size)));
  const Value inside = clamp(at, 0, size - 1), low = cast(inside, DType::i64),
              rest = inside - floor(inside);
  return {{low, minimum(low + 1, size - 1)},
          {where(counts_at_all, 1 - rest, 0), where(counts_at_all, rest, 0)},
          maximum(counts, 1),
          is_used};
}

Value import_roi_align(OnnxNode& node) {
  const Value x = node.input(0);
  if (x.rank() != 4 || node.input(1).rank() != 2)
    fail("takes images and regions [n, 4], not {} and {}", x.shape(), node.input(1).shape());
  const Dim count = node.input(1).size(0);
  const Value regions = widened(with_shape(node.input(1), {count, 4}, "the shape of the regions"));
  const RoiSamples rows = sample_regions(node, regions, 1, node.integer("output_height", 1),
                                         x.size(2)),
                   columns =
                       sample_regions(node, regions, 0, node.integer("output_width", 1), x.size(3));
  // The terms are [regions, rows, samples, columns, samples, channels].
  const auto down = [](Value y) { return reshape(y, joined(y.shape(), {1, 1})); };
  const auto across = [](Value y) { return reshape(y, {y.size(0), 1, 1, y.size(1), y.size(2)}); };
  const Value image =
      reshape(checked_positions(node, integer_input(node, 2), x.size(0)), {count, 1, 1, 1, 1});
  const Value pixels = flatten(to_channels_last(x), 0, 2);
  const bool takes_max = node.choice<bool>("mode", {"avg", "max"});
  std::optional<Value> terms;
  for (const int i : {0, 1}) {
    for (const int j : {0, 1}) {
      const Value position = (image * x.size(2) + down(rows.positions.at(i))) * x.size(3) +
                             across(columns.positions.at(j));
      const Value term = widened(gather(pixels, position)) *
                         unsqueeze(down(rows.weights.at(i)) * across(columns.weights.at(j)), -1);
      terms = !terms ? term : takes_max ? maximum(*terms, term) : *terms + term;
    }
  }
  if (!takes_max)
    return to_channels_first(
        cast(sum(terms.value(), {2, 4}) / unsqueeze(rows.counts * columns.counts, -1), x.dtype()));
  const Value largest =
      amax(where(unsqueeze(logical_and(down(rows.is_used), across(columns.is_used)), -1),
                 terms.value(), -HUGE_VAL),
           {2, 4});
  return to_channels_first(cast(where(equal(largest, -HUGE_VAL), 0, largest), x.dtype()));
}

}  // namespace

OnnxOperators sampling_operators() {
  return {
      {"AffineGrid", import_affine_grid}, {"GridSample", import_grid_sample},
      {"Resize", import_resize},          {"RoiAlign", import_roi_align},
      {"Upsample", import_resize},
  };
}

}  // namespace ingot
