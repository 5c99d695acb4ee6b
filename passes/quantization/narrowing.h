// What the passes of this folder are told.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/interpreter.h"
#include "passes/quantization/mode.h"

namespace ingot {

/// The kernels for narrow operands that a target has.
struct NarrowKernels {
  /// `IntegerProduct`, and a `CodedGemm` that rounds its activations.
  bool multiplies_bytes = false;
  /// A few rows of such a product must fit a thread's scratch.
  static constexpr int64_t most_byte_terms = 49152, most_rounded_terms = 20480;
  /// `CodedGemm`, `Gemm` and `Conv` of narrow weights and any floats, and `Attention` of narrow
  /// keys.
  bool widens_weights = false;
  /// `CodedGemm` of 16-bit floats, in whole `code_block`s.
  bool decodes_for_halves = false;
  bool multiplies_fp8 = false;
};

using InputsVisitor = std::function<void(const NamedTensors& inputs)>;

struct Narrowing {
  NarrowKernels kernels{};
  std::optional<Quantization> mode{};
  std::vector<std::string> keep_float{};  ///< Names of the model's nodes.
  /// If set, it gives each sample of the calibration.
  std::function<void(const InputsVisitor&)> for_each_sample{};
  /// If set, it gets the float graph with other outputs: each layer's relative error, by its name.
  std::function<void(Graph)> take_layer_errors{};
};

/// The names of the nodes that are convolutions, since passes turn some of those into products.
std::set<std::string> convolution_names(const Graph& graph);

/// A weight that is another's transpose, as a tied embedding is, becomes a view of that.
void tie_weights(Graph& graph);

/// Replaces the float weights of the layers that gain by it with codes, as a quantised file has.
void quantize_weights(Graph& graph, const Narrowing& narrowing,
                      const std::set<std::string>& convolutions);

/// Gives the readers of coded weights the target's kernels for them, or else plain ops.
void lower_quantized(Graph& graph, const NarrowKernels& kernels);

/// Each run decodes the weights that are left. This comes after the last folding of constants.
void decode_remaining_weights(Graph& graph);

}  // namespace ingot
