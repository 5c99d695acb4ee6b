#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/regions.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/positions.h"
#include "passes/quantization/calibration.h"
#include "passes/quantization/layers.h"
#include "passes/quantization/lost_nans.h"
#include "passes/quantization/round_rows.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// The views from `from` to `view`, on another value.
Value through_views(Value view, Value from, Value other) {
  return view == from ? other
                      : view.graph().add(view.op(), {through_views(view.operand(0), from, other)});
}

class Quantizer {
 public:
  Quantizer(Graph& graph, const Narrowing& narrowing, std::vector<Layer> layers)
      : graph_(graph), narrowing_(narrowing), mode_(narrowing.mode.value()) {
    std::erase_if(layers, [&](const Layer& layer) { return !gains(layer); });
    if (layers.empty() &&
        std::ranges::none_of(graph.nodes(), [](Value x) { return x.as<Dequantize>(); }))
      spdlog::warn("no layer gains by --quantize {} on this target", to_string(mode_));
    if (narrowing.for_each_sample) take_statistics(layers);
    for (const Layer& layer : layers) layers_.emplace(layer.node.id(), layer);
  }

  void run() {
    if (narrowing_.take_layer_errors) narrowing_.take_layer_errors(with_layer_errors());
    rewrite_once(graph_, [&](Value node) -> std::optional<Value> {
      const auto layer = layers_.find(node.id());
      return layer != layers_.end() ? quantized(layer->second) : with_stored_addends(node);
    });
    std::set<int> bytes;
    for (const auto& [id, stored] : stored_) bytes.insert(stored.codes.id());
    show_lost_nans(graph_, bytes);
  }

 private:
  const NarrowKernels& kernels() const { return narrowing_.kernels; }
  bool is_integer_mode() const {
    return mode_ == Quantization::int8 || mode_ == Quantization::int4;
  }

  bool gains(const Layer& layer) const {
    if (mode_ == Quantization::f16 && layer.weights().dtype() != DType::f32) return false;
    return !layer.node.as<Conv>() || kernels().widens_weights;
  }

  /// Whether its whole input becomes bytes, rather than each block of a row.
  bool takes_bytes(const Layer& layer) const {
    if (!is_integer_mode() || !kernels().multiplies_bytes) return false;
    return layer.node.as<Conv>() || (layer.kind == Layer::Kind::convolution &&
                                     mode_ == Quantization::int8 && narrowing_.for_each_sample);
  }

  CodeFormat format_of(const Layer& layer) const {
    // Each entry of a small table counts for much, and a tied one also makes the model's answer.
    constexpr int64_t least_for_int4 = 1 << 20;
    if (mode_ == Quantization::fp8) return CodeFormat::fp8;
    if (takes_bytes(layer)) return CodeFormat::int8;
    const bool is_table = layer.kind == Layer::Kind::table;
    if (mode_ == Quantization::int4 && !layer.is_tied_table &&
        (!is_table || layer.rows.size() >= least_for_int4))
      return CodeFormat::int4;
    return kernels().multiplies_bytes && (!is_table || layer.is_tied_table) ? CodeFormat::int7
                                                                            : CodeFormat::int8;
  }

  /// Whether its weights may be fitted to its own inputs.
  bool is_fitted(const Layer& layer, CodeFormat format) const {
    return layer.kind != Layer::Kind::table && !layer.is_shared && format_of(layer) == format &&
           !is_replaceable(layer.rows, graph_);
  }

  void take_statistics(const std::vector<Layer>& layers) {
    std::vector<Value> sources;
    std::set<int> correlated;
    for (const Layer& layer : layers) {
      if (!is_integer_mode() || layer.kind == Layer::Kind::table) continue;
      sources.push_back(observed(layer));
      if (is_fitted(layer, CodeFormat::int4)) correlated.insert(sources.back().id());
    }
    statistics_ = calibrate(graph_, sources, correlated, narrowing_);
    for (const Layer& layer : layers) {
      if (const auto found = statistics_.find(observed(layer).id()); found != statistics_.end())
        statistics_by_layer_[layer.node.id()] = &found->second;
    }
  }

  Value observed(const Layer& layer) const {
    return takes_bytes(layer) ? layer.source() : layer.node.operand(0);
  }

  const Statistics* statistics_of(const Layer& layer) const {
    const auto found = statistics_by_layer_.find(layer.node.id());
    return found == statistics_by_layer_.end() ? nullptr : found->second;
  }

  /// The weights as codes, and what the input must be multiplied by for them.
  struct Rounded {
    std::optional<CodedWeight> weights;
    std::optional<Tensor> input_factors{};
  };

  Rounded round_weights(const Layer& layer) const {
    if (mode_ == Quantization::f16) return {rows_as_halves(layer.rows)};
    const CodeFormat format = format_of(layer);
    const Statistics* statistics = statistics_of(layer);
    if (statistics && is_fitted(layer, CodeFormat::int4))
      return {round_rows(format, layer.rows, statistics->correlations.value(), graph_)};
    if (!statistics || !is_fitted(layer, CodeFormat::int7))
      return {round_rows(format, layer.rows, graph_)};
    const Tensor factors = smoothing_factors(layer.rows, statistics->largest);
    Tensor inverses(DType::f32, factors.shape());
    std::ranges::transform(factors.values<float>(), inverses.values<float>().begin(),
                           [](float factor) { return 1 / factor; });
    return {round_rows(format, Recipe::call(Fn::mul, {layer.rows, factors}), graph_), inverses};
  }

  Value quantized(const Layer& layer) {
    const auto key =
        std::tuple(layer.weights().id(), layer.has_transposed_weights(), format_of(layer));
    if (!rounded_.contains(key)) rounded_.emplace(key, round_weights(layer));
    auto [weights, input_factors] = rounded_.at(key);
    std::vector<Value> operands = layer.node.operands();
    graph_.set_origins(layer.node.origins());
    if (weights) {
      weights->encoding.rounds_activations = mode_ != Quantization::f16;
      if (layer.has_transposed_weights()) weights = weights->transposed({1, 0});
      Value& own = operands[layer.weight_operand()];
      own = reshape(weights->add_to(graph_, own.dtype()), own.shape());
    }
    Value& x = operands[0];
    if (input_factors) x = cast(as_real(x) * graph_.constant(*input_factors), x.dtype());
    if (takes_bytes(layer)) x = as_bytes(layer);
    return graph_.add(layer.node.op(), operands);
  }

  /// Without statistics each image has a range of its own, so that it does not depend on others.
  Value as_bytes(const Layer& layer) {
    const Value x = layer.node.operand(0), source = layer.source();
    const Statistics* statistics = statistics_of(layer);
    if (!statistics) {
      std::vector<int64_t> axes(layer.node.as<Conv>() ? x.rank() - 1 : 1);
      std::iota(axes.begin(), axes.end(), x.rank() - std::ssize(axes));
      return cast(quantized_by_range(as_real(x), axes).decoded(), x.dtype());
    }
    if (!stored_.contains(source.id())) {
      const float range = statistics->most - statistics->least;
      const float scale = range > 0x1p-100F ? range / UINT8_MAX : 1;
      const Value zero = filled(graph_, {}, DType::f32, std::nearbyint(-statistics->least / scale));
      stored_.emplace(source.id(), CodedActivations{nearest_codes(as_real(source) * (1 / scale),
                                                                  zero, DType::u8),
                                                    zero, filled(graph_, {}, DType::f32, scale)});
    }
    return through_views(x, source, cast(stored_.at(source.id()).decoded(), x.dtype()));
  }

  /// A residual that a layer reads as bytes is added from those, and its floats are never stored.
  std::optional<Value> with_stored_addends(Value node) const {
    const auto* op = node.as<Elementwise>();
    if (!op || !op->program.is_call(Fn::add)) return std::nullopt;
    std::vector<Value> operands = node.operands();
    for (Value& operand : operands) {
      if (const auto stored = stored_.find(operand.id()); stored != stored_.end())
        operand = cast(stored->second.decoded(), operand.dtype());
    }
    return operands == node.operands() ? std::nullopt : std::optional(graph_.add(*op, operands));
  }

  Graph with_layer_errors() {
    const Regions regions(graph_);
    const std::vector<NamedValue> outputs = graph_.take_outputs();
    for (std::set<std::string> names; const auto& [id, layer] : layers_) {
      const Region& region = regions.of(layer.node);
      if (region.loop >= 0 || region.guard() != 1 || !names.insert(layer.name()).second) continue;
      const Value exact = as_real(layer.node), error = as_real(quantized(layer)) - exact;
      graph_.output(layer.name(), sqrt(sum(error * error) / sum(exact * exact)));
    }
    Graph measuring = graph_;
    graph_.take_outputs();
    for (const auto& [name, value] : outputs) graph_.output(name, value);
    stored_.clear();
    graph_.erase_unused();
    return measuring;
  }

  Graph& graph_;
  const Narrowing& narrowing_;
  const Quantization mode_;
  std::map<int, Layer> layers_;
  std::map<int, Statistics> statistics_;
  std::map<int, const Statistics*> statistics_by_layer_;
  std::map<std::tuple<int, bool, CodeFormat>, Rounded> rounded_;
  std::map<int, CodedActivations> stored_;  // By the id of their floats.
};

/// Weights that came as integers may then round their activations too.
std::optional<Value> allowed_to_round(Value node) {
  const auto* op = node.as<Dequantize>();
  if (!op || op->encoding.rounds_activations || !is_byte(node.operand(0).dtype()))
    return std::nullopt;
  Dequantize rounding = *op;
  rounding.encoding.rounds_activations = true;
  return node.graph().add(rounding, node.operands());
}

}  // namespace

void quantize_weights(Graph& graph, const Narrowing& narrowing,
                      const std::set<std::string>& convolutions) {
  if (!narrowing.mode) return;
  if (narrowing.mode == Quantization::int8 || narrowing.mode == Quantization::int4)
    rewrite_once(graph, allowed_to_round);
  Quantizer(graph, narrowing, find_layers(graph, convolutions, narrowing.keep_float)).run();
}

}  // namespace ingot
