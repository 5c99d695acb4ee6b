#include <algorithm>

#include "ops/coded_gemm.h"
#include "ops/constants.h"
#include "ops/integer_product.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/quantization/decode.h"
#include "passes/quantization/narrowing.h"
#include "passes/quantization/value_bounds.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

/// A product or a convolution whose weights are codes, with their outputs along the first axis.
struct CodedLayer {
  Value node, x;
  CodedWeight weights;
  const Conv* conv;
  Epilogue epilogue;
  std::vector<Value> epilogue_operands;

  static std::optional<CodedLayer> of(Value node) {
    const std::optional<Product> product = as_product(node);
    const auto* conv = node.as<Conv>();
    if (!product && !conv) return std::nullopt;
    const std::vector<Value> in = node.operands();
    const std::optional<CodedWeight> weights = as_coded_weight(in[1]);
    if (!weights || (product && in[1].rank() != 2)) return std::nullopt;
    if (conv) {
      return CodedLayer{node,
                        in[0],
                        *weights,
                        conv,
                        conv->epilogue.empty() ? Epilogue::identity(node.dtype()) : conv->epilogue,
                        {in.begin() + 2, in.end()}};
    }
    return CodedLayer{node,
                      a_is_column_major(product->layout) ? transpose(in[0]) : in[0],
                      b_is_column_major(product->layout) ? *weights : weights->transposed({1, 0}),
                      nullptr,
                      product->epilogue,
                      product->epilogue_operands};
  }

  Graph& graph() const { return node.graph(); }
  int64_t terms() const { return weights.codes.size() / weights.shape().front(); }

  /// Scales or zeros that are by channel, to broadcast against the sums.
  Value by_output(const Recipe& numbers) const {
    return add_constant(graph(), numbers.reshaped({numbers.size()}).cast(DType::f32));
  }

  /// The node's result, from f32 sums that are not rounded on the way.
  Value finished(Value sums) const {
    ScalarBuilder builder;
    std::vector<Register> inputs{builder.input(DType::f32)};
    if (epilogue.input_types().front() != DType::f32)
      inputs.front() = builder.cast(inputs.front(), epilogue.input_types().front());
    std::vector<Value> operands{sums};
    for (const Value operand : epilogue_operands) {
      inputs.push_back(builder.input(operand.dtype()));
      operands.push_back(operand);
    }
    return graph().add(Elementwise{builder.finish(builder.inline_program(epilogue, inputs))},
                       operands);
  }
};

Value without_float_casts(Value x) {
  for (const Elementwise* op; (op = x.as<Elementwise>()) && op->program.is_cast() &&
                              computed_type(x.operand(0).dtype()) == DType::f32 &&
                              x.shape() == x.operand(0).shape() && x.dtype() != DType::f8;)
    x = x.operand(0);
  return x;
}

/// Narrow groups leave most lanes of the integer kernel idle.
bool suits_integer_kernel(const Extents& weights, int64_t groups) {
  constexpr int64_t least_group_outputs = 8;
  return (groups == 1 || weights.front() / groups >= least_group_outputs) &&
         element_count(weights) / weights.front() <= NarrowKernels::most_byte_terms;
}

/// The largest code stands for the largest value, so the producer need not store floats.
std::optional<Value> pool_of_codes(Value node) {
  const Pool& op = *node.as<Pool>();
  if (op.kind != Pool::Kind::max || !op.epilogue.empty() || node.dtype() != DType::f32)
    return std::nullopt;
  const std::optional<CodedActivations> x = CodedActivations::behind(node.operand(0));
  if (!x || !is_byte(x->codes.dtype()) || element_count(x->zero.shape()) != 1 ||
      !(peek_number(x->scale).value_or(0) > 0))
    return std::nullopt;
  fix_weights_behind(x->scale);
  return (node.graph().add(op, {x->codes}) - cast(x->zero, DType::f32)) * x->scale;
}

class Lowering {
 public:
  Lowering(const Graph& graph, const NarrowKernels& kernels) : kernels_(kernels) {
    if (!kernels.multiplies_fp8) return;
    const std::vector<Value> nodes = graph.nodes();
    if (std::ranges::count(nodes, DType::f8, &Value::dtype) == 0) return;
    const auto bounds = value_bounds(graph);
    for (const Value node : nodes) {
      if (as_product(node)) input_bounds_[node.id()] = bounds.at(node.operand(0).id()).element;
    }
  }

  std::optional<Value> visit(Value node) const {
    if (const auto* op = node.as<IntegerProduct>()) {
      const Value weights = node.operand(1);
      const bool has_kernel = kernels_.multiplies_bytes && weights.is_constant() &&
                              suits_integer_kernel(evaluate(weights.shape(), {}), op->groups);
      return has_kernel ? std::nullopt : std::optional(without_integer_kernel(node));
    }
    if (const auto* op = node.as<Gather>()) {
      const std::optional<CodedWeight> table = as_coded_weight(node.operand(0));
      if (!table || op->axis != 0 || table->codes.rank() != 2) return std::nullopt;
      return decoded_rows(*table, node.graph(), node.dtype(), node.operand(1));
    }
    if (node.as<Pool>() && kernels_.multiplies_bytes) return pool_of_codes(node);
    const std::optional<CodedLayer> layer = CodedLayer::of(node);
    if (!layer) return std::nullopt;
    for (const auto form : {&Lowering::of_bytes, &Lowering::of_fp8, &Lowering::of_codes,
                            &Lowering::of_widened_weights}) {
      if (const std::optional<Value> sums = (this->*form)(*layer)) return layer->finished(*sums);
    }
    return std::nullopt;
  }

 private:
  std::optional<Value> of_bytes(const CodedLayer& layer) const {
    const CodedWeight& weights = layer.weights;
    const IntegerProduct op =
        layer.conv ? IntegerProduct{layer.conv->window, layer.conv->groups} : IntegerProduct{};
    if (!kernels_.multiplies_bytes || !is_byte(weights.codes.dtype()) || !weights.is_by_channel() ||
        (weights.encoding.bits < 8 && !layer.conv) ||
        !suits_integer_kernel(weights.shape(), op.groups) || !has_whole_zeros(weights))
      return std::nullopt;
    const std::optional<CodedActivations> x = CodedActivations::behind(layer.x);
    if (!x || !is_byte(x->codes.dtype())) return std::nullopt;
    for (const Value parameter : {x->zero, x->scale}) {
      const Shape shape = padded_to_rank(parameter.shape(), layer.x.rank());
      if (element_count(dims_between(shape, layer.conv ? 1 : layer.x.rank() - 1, layer.x.rank())) !=
          1)
        return std::nullopt;
    }
    const Value sums =
        integer_product(op, x->codes, cast(x->zero, x->codes.dtype()),
                        add_constant(layer.graph(), weights.codes), layer.by_output(weights.zeros));
    return cast(sums, DType::f32) * (x->scale * layer.by_output(weights.scales));
  }

  /// Activations that have a bound take one fixed scale, so that their producer writes them.
  std::optional<Value> of_fp8(const CodedLayer& layer) const {
    constexpr int64_t vector_bytes = 16, least_terms = 64, most_terms = 65536;
    const CodedWeight& weights = layer.weights;
    if (!kernels_.multiplies_fp8 || layer.conv || weights.codes.dtype() != DType::f8 ||
        !weights.is_by_channel() || layer.terms() % vector_bytes != 0 ||
        layer.terms() < least_terms || layer.terms() > most_terms ||
        !weights.encoding.rounds_activations || !claim_zeros(weights, 0, layer.graph()))
      return std::nullopt;
    const Value x = as_real(without_float_casts(layer.x));
    Value scale, codes;
    if (const double bound = input_bounds_.at(layer.node.id()); std::isfinite(bound) && bound > 0) {
      const float step =
          std::exp2(std::ceil(std::log2(static_cast<float>(bound) / largest_float8)));
      scale = layer.graph().constant(Tensor::of<float>({}, {step}));
      codes = cast(x * (1 / step), DType::f8);
    } else {
      scale = maximum(amax(abs(as_real(without_float_casts(layer.x))), {-1}, true), 0x1p-100) /
              largest_float8;
      codes = cast(x / scale, DType::f8);
    }
    const Value sums = layer.graph().add(Gemm{Layout::rcr, Epilogue::identity(DType::f32)},
                                         {codes, add_constant(layer.graph(), weights.codes)});
    return sums * layer.by_output(weights.scales) * scale;
  }

  std::optional<Value> of_codes(const CodedLayer& layer) const {
    if (layer.conv || !is_byte(layer.weights.codes.dtype()) || is_by_column(layer.weights))
      return std::nullopt;
    CodedWeight weights = with_unsigned_codes(layer.weights).spread_along(0);
    const bool has_whole_blocks =
        weights.is_by_channel() || weights.encoding.block[1] % code_block == 0;
    const bool suits_halves = kernels_.decodes_for_halves && is_narrow_float(layer.x.dtype()) &&
                              has_whole_blocks && layer.terms() % code_block == 0;
    if (!kernels_.widens_weights && !suits_halves) return std::nullopt;
    weights.encoding.rounds_activations &= kernels_.multiplies_bytes && has_whole_blocks &&
                                           layer.terms() <= NarrowKernels::most_rounded_terms;
    Graph& graph = layer.graph();
    std::vector<Value> operands{layer.x, add_constant(graph, weights.codes),
                                add_constant(graph, weights.scales)};
    if (!claim_zeros(weights, middle_code(weights.encoding.bits), graph))
      operands.push_back(add_constant(graph, weights.zeros.cast(DType::f32)));
    return graph.add(CodedGemm{weights.encoding}, operands);
  }

  std::optional<Value> of_widened_weights(const CodedLayer& layer) const {
    const CodedWeight& weights = layer.weights;
    Graph& graph = layer.graph();
    if (!kernels_.widens_weights || !weights.is_by_channel() ||
        size_of(weights.codes.dtype()) > 2 || CodedActivations::behind(layer.x) ||
        !claim_zeros(weights, 0, graph))
      return std::nullopt;
    const Op op = layer.conv ? Op(Conv{layer.conv->window, layer.conv->groups, false, {}, true})
                             : Op(Gemm{Layout::rcr, {}, true});
    const Value sums = graph.add(op, {as_real(layer.x), add_constant(graph, weights.codes)});
    const Value scales = layer.by_output(weights.scales);
    return scales.constant() && peek_number(scales) == 1 ? sums : sums * scales;
  }

  const NarrowKernels& kernels_;
  std::map<int, double> input_bounds_;  // By the id of the product.
};

/// Whether only products of plain floats read it. Those are large, and worth a decoding in each
/// run.
bool stays_narrow(Value weights) {
  return weights.rank() == 2 && !weights.is_output() &&
         std::ranges::all_of(weights.users(), [&](Value user) {
           if (is_weight(user)) return stays_narrow(user);
           return as_product(user) && user.operand(0) != weights &&
                  !CodedActivations::behind(user.operand(0));
         });
}

std::optional<Value> as_float_weights(Value node) {
  const auto* op = node.as<Dequantize>();
  if (!op) return std::nullopt;
  const std::optional<CodedWeight> weights = as_coded_weight(node);
  if (!weights) return op->in_plain_ops(node.operands());
  if (stays_narrow(node)) return std::nullopt;
  return add_constant(node.graph(), weights->decoded().cast(node.dtype()));
}

}  // namespace

void lower_quantized(Graph& graph, const NarrowKernels& kernels) {
  const Lowering lowering(graph, kernels);
  rewrite_once(graph, [&](Value node) { return lowering.visit(node); });
  rewrite_once(graph, as_float_weights);
  graph.erase_unused();
}

}  // namespace ingot
