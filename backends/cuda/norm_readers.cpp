#include "backends/cuda/norm_readers.h"

namespace ingot::cuda {
namespace {

/// For each instruction, whether it depends on the program's first input.
std::vector<bool> dependents(const ScalarProgram& program) {
  std::vector<bool> depends;
  for (const Instruction& step : program.instructions()) {
    depends.push_back(
        step.kind == Instruction::Kind::input
            ? step.input == 0
            : std::ranges::any_of(step.arguments, [&](Register x) { return depends[x]; }));
  }
  return depends;
}

/// What an affine epilogue multiplies each column by, or what it adds, without its roundings.
Recipe affine_part(const RowTask& norm, bool is_slope, const Plan& plan) {
  const int64_t length = norm.length.value();
  ScalarBuilder builder;
  std::vector inputs{builder.constant(is_slope ? 1.0 : 0.0, DType::f32)};
  std::vector<Recipe> operands;
  for (const Access& operand : norm.sink.operands) {
    inputs.push_back(builder.input(operand.dtype));
    operands.push_back(plan.read_constant(operand, {1, 1, length}).value().reshaped({length}));
  }
  const std::vector<bool> depends = dependents(norm.sink.epilogue);
  const auto substitute = [&](const Instruction& step,
                              const std::vector<Register>& copies) -> std::optional<Register> {
    if (!depends[copies.size()] || step.arguments.empty()) return std::nullopt;
    if (step.kind == Instruction::Kind::cast || (is_slope && step.fn == Fn::add))
      return copies[depends[step.arguments.front()] ? step.arguments.front()
                                                    : step.arguments.back()];
    return builder.call(step.fn, {builder.cast(copies[step.arguments[0]], DType::f32),
                                  builder.cast(copies[step.arguments[1]], DType::f32)});
  };
  const Register result = builder.inline_program(norm.sink.epilogue, inputs, substitute);
  return Recipe::map(builder.finish(result), operands, {length});
}

Recipe row_sums(const Recipe& matrix) {
  return {Recipe::Fold{Reduce::Kind::sum}, DType::f32, {matrix.shape()[0]}, {matrix}};
}

/// The largest size among the factors, and never 0.
Recipe largest_of(const Recipe& factors) {
  const Recipe least(Tensor::of({1}, std::vector{std::numeric_limits<float>::min()}));
  const Recipe sizes = Recipe::join({Recipe::call(Fn::abs, {factors}), least}, 0);
  return {Recipe::Fold{Reduce::Kind::max}, DType::f32, {1}, {sizes.reshaped({1, sizes.size()})}};
}

class Rewriter {
 public:
  Rewriter(const RowTask& norm, BufferId moments, ProductTask product, Plan& plan)
      : norm_(norm), moments_(moments), product_(std::move(product)), plan_(plan) {}

  ProductTask rewrite() && {
    const Access& result = norm_.sink.output;
    const Register sums = builder_.input(DType::f32);
    std::vector inputs{product_.a == result ? with_norm_of_a(sums) : sums};
    for (const Access& operand : product_.sink.operands)
      inputs.push_back(operand == result ? normed_element() : load(operand));
    product_.sink.epilogue =
        builder_.finish(builder_.inline_program(product_.sink.epilogue, inputs));
    product_.sink.operands = operands_;
    product_.norm_before = {moments_, norm_.length.value(), norm_.epsilon, is_centred()};
    return std::move(product_);
  }

 private:
  bool is_centred() const { return norm_.kind == RowTask::Kind::layer_norm; }

  Register load(const Access& operand) {
    operands_.push_back(operand);
    return builder_.input(operand.dtype);
  }
  Register load_for_columns(const Recipe& vector) {
    return load(
        {plan_.add_constant(vector), DType::f32, 0, {}, {}, map_over({{vector.size(), 1}})});
  }
  Register mean() { return load({moments_, DType::f32, 0, {}, {}, {}}); }
  Register scale() { return load({moments_, DType::f32, 1, {}, {}, {}}); }

  Register normed_element() {
    Register x = builder_.cast(load(norm_.input), DType::f32);
    if (is_centred()) x = builder_.call(Fn::sub, {x, mean()});
    std::vector inputs{builder_.call(Fn::mul, {x, scale()})};
    for (const Access& operand : norm_.sink.operands) inputs.push_back(load(operand));
    return builder_.inline_program(norm_.sink.epilogue, inputs);
  }

  /// Moves the norm's factors into the weights, and returns what the sums were before.
  Register with_norm_of_a(Register sums) {
    const int64_t n = product_.n.value(), k = product_.k.value();
    Access b = product_.b;
    std::swap(b.rows, b.columns);
    const Recipe weights =
        plan_.read_constant(b, {1, n, k}).value().reshaped({n, k}).cast(DType::f32);
    // Relative to the largest, the factors move no weight out of the range of its type.
    const Recipe slope = affine_part(norm_, true, plan_), largest = largest_of(slope);
    const Recipe scaled =
        Recipe::call(Fn::mul, {weights, Recipe::call(Fn::div, {slope, largest})}).cast(b.dtype);
    product_.a = norm_.input;
    product_.b = {plan_.add_constant(scaled), b.dtype, 0, {}, {{{k, 1}}}, {{{n, k}}}};

    if (is_centred()) {
      // These are sums of the rounded weights, so that a large mean cancels.
      const Register totals = load_for_columns(row_sums(scaled.cast(DType::f32)));
      sums = builder_.call(Fn::sub, {sums, builder_.call(Fn::mul, {totals, mean()})});
    }
    const Register of_weights = load_for_columns(largest);
    sums = builder_.call(Fn::mul, {sums, builder_.call(Fn::mul, {of_weights, scale()})});
    if (std::ranges::count(norm_.sink.epilogue.function_names(), describe(Fn::add).name) == 0)
      return sums;
    const Recipe shift =
        row_sums(Recipe::call(Fn::mul, {weights, affine_part(norm_, false, plan_)}));
    return builder_.call(Fn::add, {sums, load_for_columns(shift)});
  }

  const RowTask& norm_;
  BufferId moments_;
  ProductTask product_;
  Plan& plan_;
  ScalarBuilder builder_;
  std::vector<Access> operands_;
};

}  // namespace

bool is_affine(const RowTask& norm, const Plan& plan) {
  const ScalarProgram& program = norm.sink.epilogue;
  const std::vector<bool> depends = dependents(program);
  for (size_t i = 0; const Instruction& step : program.instructions()) {
    if (!depends[i++] || step.arguments.empty()) continue;
    const bool is_linear = step.kind == Instruction::Kind::cast
                               ? is_float(step.dtype) && size_of(step.dtype) >= 2
                               : (step.fn == Fn::add || step.fn == Fn::mul) &&
                                     depends[step.arguments[0]] != depends[step.arguments[1]];
    if (!is_linear) return false;
  }
  return depends.back() && !program.reads_sizes() &&
         std::ranges::all_of(norm.sink.operands, [&](const Access& operand) {
           return operand.rows.is_constant() && plan.is_constant(operand);
         });
}

ProductTask reading_through(const RowTask& norm, BufferId moments, ProductTask product,
                            Plan& plan) {
  return Rewriter(norm, moments, std::move(product), plan).rewrite();
}

}  // namespace ingot::cuda
