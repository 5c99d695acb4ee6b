// The public functions that add ops to a graph. Each is defined in its op's file.
#pragma once

#include "ops/elementwise_builders.h"

namespace ingot {

// Products.

/// The storage order of A, B and the result: row-major or column-major. A column-major operand
/// has its last two sizes swapped, so `rcr` takes A[M, K] and B[N, K], as `Linear` stores them.
enum class Layout : uint8_t { rrr, rcr, crr, ccr };

Value gemm(Value a, Value b, Layout layout = Layout::rrr);
/// NumPy's `matmul`: either side may be 1-D, and integers work too.
Value matmul(Value a, Value b);

Value addmm(Value bias, Value a, Value b, double beta = 1, double alpha = 1,
            Layout layout = Layout::rrr);
/// PyTorch's `Linear`: the weight is [N, K].
inline Value linear(Value x, Value weight, Value bias) {
  return addmm(bias, x, weight, 1, 1, Layout::rcr);
}

/// Compiling picks this op by itself; call it to be sure of it.
Value gemm_rrr_small_nk(Value a, Value b);

Value dot(Value a, Value b);

// Reductions, sums and norms.

/// No axes means all of them. `dtype` is the type of the result, by default that of `x`.
Value sum(Value x, const std::vector<int64_t>& axes = {}, bool keepdim = false,
          std::optional<DType> dtype = std::nullopt);
Value mean(Value x, const std::vector<int64_t>& axes = {}, bool keepdim = false,
           std::optional<DType> dtype = std::nullopt);
Value prod(Value x, const std::vector<int64_t>& axes = {}, bool keepdim = false);
Value amax(Value x, const std::vector<int64_t>& axes = {}, bool keepdim = false);
Value amin(Value x, const std::vector<int64_t>& axes = {}, bool keepdim = false);
/// The mean over all axes after batch and channel, which stay with size 1.
Value global_avg_pool(Value x);

/// With no axis, the position among all elements in row-major order.
Value argmax(Value x, std::optional<int64_t> axis = std::nullopt, bool keepdim = false,
             bool last_wins = false);
Value argmin(Value x, std::optional<int64_t> axis = std::nullopt, bool keepdim = false,
             bool last_wins = false);

Value cumsum(Value x, int64_t axis, bool exclusive = false, bool reverse = false);

Value softmax(Value x, int64_t axis = -1);
Value log_softmax(Value x, int64_t axis = -1);

/// The scale and the bias broadcast to `x`.
Value layer_norm(Value x, std::optional<Value> scale = {}, std::optional<Value> bias = {},
                 double epsilon = 1e-5, int64_t first_axis = -1);
Value rms_norm(Value x, std::optional<Value> scale = {}, double epsilon = 1e-5,
               int64_t first_axis = -1);

struct AttentionOptions {
  /// Booleans that say which keys count, or floats to add. It broadcasts to [..., M, N].
  std::optional<Value> mask{};
  bool causal = false;            ///< Query i sees the keys up to i.
  std::optional<double> scale{};  ///< By default 1 / sqrt(D).
};

/// PyTorch's `scaled_dot_product_attention`. A query with no key left gives zeros. K and V may have
/// fewer heads (axis -3) than Q: each then serves a group of neighbours.
Value attention(Value q, Value k, Value v, const AttentionOptions& options = {});

struct TopK {
  Value values, indices;
};

/// The best first. Of equal elements the earlier comes first, and NaN counts as the largest.
TopK top_k(Value x, const Dim& k, int64_t axis = -1, bool largest = true);

/// For each image and class, keeps the best boxes that overlap no better one by more than the
/// threshold. `boxes` is [batch, n, 4] with two opposite corners, and `scores` [batch, classes, n].
/// Each row of the result is an image, a class and a box; their number depends on data.
Value non_max_suppression(Value boxes, Value scores, const Dim& most_per_class,
                          const Argument& iou_threshold,
                          const std::optional<Argument>& score_threshold = {});

// Recurrent layers, each one layer and one direction of PyTorch's. x is [time, batch, inputs], and
// the weights are [gates * hidden, inputs] and [gates * hidden, hidden].

struct RecurrentOptions {
  std::optional<Value> input_bias{}, hidden_bias{};
  std::optional<Value> hidden{}, cell{};  ///< The first states, [batch, hidden]. By default zeros.
  std::optional<Value> lengths{};         ///< Of each sequence. Beyond them the output is 0.
  bool backward = false;
};

struct Recurrent {
  Value sequence, hidden;
  Value cell;  ///< Only of an LSTM.
};

Recurrent rnn(Value x, Value input_weight, Value hidden_weight,
              const RecurrentOptions& options = {});
Recurrent gru(Value x, Value input_weight, Value hidden_weight,
              const RecurrentOptions& options = {});
Recurrent lstm(Value x, Value input_weight, Value hidden_weight,
               const RecurrentOptions& options = {});

// Windows. A list holds one number for each spatial axis, one for all, or none for the default.

struct ConvOptions {
  Extents stride{};
  Shape padding{};
  Extents dilation{};
  int64_t groups = 1;
};

/// PyTorch's `conv1d`, `conv2d` and `conv3d`: x is [batch, C, spatial...], the weight is
/// [O, C / groups, taps...], and the bias is [O].
Value conv(Value x, Value weight, std::optional<Value> bias = {}, const ConvOptions& options = {});

/// PyTorch's `conv_transpose1d` to `conv_transpose3d`: the weight is [C, O / groups, taps...].
Value conv_transpose(Value x, Value weight, std::optional<Value> bias = {},
                     const ConvOptions& options = {}, const Extents& output_padding = {});

/// Without a stride, windows lie side by side.
struct PoolOptions {
  Extents stride{};
  Shape padding{};
  Extents dilation{};
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< Of an average.
};

/// PyTorch's `max_pool1d` to `max_pool3d`: x is [batch, channels, spatial...].
Value max_pool(Value x, const Extents& kernel_size, const PoolOptions& options = {});
Value avg_pool(Value x, const Extents& kernel_size, const PoolOptions& options = {});

// Sampling.

enum class Interpolation : uint8_t { nearest, linear, cubic };

struct ResizeOptions {
  Interpolation mode = Interpolation::nearest;
  bool align_corners = false;
  bool antialias = false;
};

/// PyTorch's `interpolate`, to these sizes of the last axes.
Value resize(Value x, const Shape& sizes, const ResizeOptions& options = {});

struct GridSampleOptions {
  enum class Outside : uint8_t { zeros, border, reflection };

  Interpolation mode = Interpolation::linear;
  Outside padding = Outside::zeros;
  bool align_corners = false;
};

/// PyTorch's `grid_sample`: x is [batch, channels, spatial...], and the grid is
/// [batch, spatial..., axes], with coordinates from -1 to 1 and the last axis's first.
Value grid_sample(Value x, Value grid, const GridSampleOptions& options = {});

// Moving elements.

/// One size may be -1: what the others leave.
Value reshape(Value x, Shape shape);
/// Merges the axes from `first` to `last`, both included.
Value flatten(Value x, int64_t first = 0, int64_t last = -1);
/// Adds an axis of size 1, which is `axis` of the result.
Value unsqueeze(Value x, int64_t axis);
/// Removes an axis, which must have size 1.
Value squeeze(Value x, int64_t axis);

Value permute(Value x, Axes order);
/// Swaps two axes.
Value transpose(Value x, int64_t first = -2, int64_t second = -1);

/// Python's `x[start:end:step]` on one axis: negative positions count from the end, and positions
/// beyond either end are clamped.
Value slice(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step = 1);
/// One position of an axis, without that axis. A negative one counts from the end.
Value select(Value x, int64_t axis, const Dim& position);

Value broadcast_to(Value x, const Shape& shape);

Value concat(const std::vector<Value>& parts, int64_t axis);
/// Joins along a new axis.
Value stack(std::vector<Value> parts, int64_t axis);

Value gather(Value data, Value indices, int64_t axis = 0);

enum class Combine : uint8_t { replace, add, mul, max, min };

/// PyTorch's `scatter` and `scatter_reduce`: each update goes to its own position, but for `axis`,
/// where it goes to its index.
Value scatter(Value data, Value indices, Value updates, int64_t axis = 0,
              Combine combine = Combine::replace);

struct Pad {
  /// Two elements in front of `a b c d` are: the fill twice; `c b`; `a a`; `c d`.
  enum class Mode : uint8_t { constant, reflect, edge, wrap };
};

/// `before` and `after` have one size per axis. A negative one cuts elements off, before any are
/// added. `fill` is a number or a value with one element.
Value pad(Value x, const Shape& before, const Shape& after, Pad::Mode mode = Pad::Mode::constant,
          const Argument& fill = 0);

/// 0, 1, ... up to `count`, as i64.
Value iota(Graph& graph, const Dim& count);

}  // namespace ingot
