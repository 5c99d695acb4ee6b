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
