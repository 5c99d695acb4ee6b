#include "backends/cuda/norm_readers.h"
#include "backends/cuda/product_problem.h"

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

Recipe over_rows(Reduce::Kind kind, const Recipe& matrix) {
  return {Recipe::Fold{kind}, DType::f32, {matrix.shape()[0]}, {matrix}};
}

/// The largest size among the factors, and never 0.
Recipe largest_of(const Recipe& factors) {
  const Recipe least(Tensor::of({1}, std::vector{std::numeric_limits<float>::min()}));
  const Recipe sizes = Recipe::join({Recipe::call(Fn::abs, {factors}), least}, 0);
  return over_rows(Reduce::Kind::max, sizes.reshaped({1, sizes.size()}));
}

/// Whether all that the epilogue does with the sums and its first operand is to add them.
bool starts_with_bias(const Sink& sink, const Plan& plan) {
  const std::vector<Instruction>& all = sink.epilogue.instructions();
  const auto is_input = [&](Register x) {
    return all[x].kind == Instruction::Kind::input && all[x].input < 2;
  };
  const auto reads_one = [&](const Instruction& step) {
    return std::ranges::any_of(step.arguments, is_input);
  };
  const auto first = std::ranges::find_if(all, reads_one);
  return std::ranges::count_if(all, reads_one) == 1 && first->kind == Instruction::Kind::call &&
         first->fn == Fn::add && std::ranges::all_of(first->arguments, is_input) &&
         first->arguments[0] != first->arguments[1] && sink.operands.front().rows.is_constant() &&
         plan.is_constant(sink.operands.front());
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
  Access for_columns(const Recipe& vector) {
    return {plan_.add_constant(vector), vector.dtype(), 0, {}, {}, map_over({{vector.size(), 1}})};
  }
  /// An epilogue's loads are what a large tile waits for, so they have the type of the rows.
  Register load_narrow(const Recipe& vector) {
    return builder_.cast(load(for_columns(vector.cast(norm_.input.dtype))), DType::f32);
  }
  bool has_shift() const {
    return std::ranges::count(norm_.sink.epilogue.function_names(), describe(Fn::add).name) > 0;
  }
  Register mean() { return load({moments_, DType::f32, 0, {}, {}, {}}); }
  Register scale() { return load({moments_, DType::f32, 1, {}, {}, {}}); }

  Register normed_element() {
    Register x = builder_.cast(load(norm_.input), DType::f32);
    if (is_centred()) x = builder_.call(Fn::sub, {x, mean()});
    x = builder_.call(Fn::mul, {builder_.call(Fn::mul, {x, scale()}),
                                load_narrow(affine_part(norm_, true, plan_))});
    return has_shift() ? builder_.call(Fn::add, {x, load_narrow(affine_part(norm_, false, plan_))})
                       : x;
  }

  /// Moves the norm's factors into the weights, and returns what the sums were before.
  Register with_norm_of_a(Register sums) {
    const int64_t n = product_.n.value(), k = product_.k.value();
    const Access b = transposed(product_.b);
    const Recipe weights =
        plan_.read_constant(b, {1, n, k}).value().reshaped({n, k}).cast(DType::f32);
    // Relative to the largest, the factors make no weight overflow.
    const Recipe slope = affine_part(norm_, true, plan_), largest = largest_of(slope);
    Recipe scaled = Recipe::call(Fn::mul, {weights, Recipe::call(Fn::div, {slope, largest})});
    if (is_centred())
      scaled =
          Recipe::call(Fn::sub, {scaled, over_rows(Reduce::Kind::mean, scaled).reshaped({n, 1})});
    product_.a = norm_.input;
    scaled = scaled.cast(b.dtype);
    product_.b = {plan_.add_constant(scaled), b.dtype, 0, {}, {{{k, 1}}}, {{{n, k}}}};
    if (is_centred()) {
      // Rounding has left the weights a sum. It is small, so 16 bits are enough for it.
      const Register rest = load_narrow(over_rows(Reduce::Kind::sum, scaled.cast(DType::f32)));
      sums = builder_.call(Fn::sub, {sums, builder_.call(Fn::mul, {rest, mean()})});
    }
    sums = builder_.call(Fn::mul,
                         {sums, builder_.call(Fn::mul, {load(for_columns(largest)), scale()})});
    if (!has_shift()) return sums;

    const Recipe shift = over_rows(
        Reduce::Kind::sum, Recipe::call(Fn::mul, {weights, affine_part(norm_, false, plan_)}));
    if (!starts_with_bias(product_.sink, plan_))
      return builder_.call(Fn::add, {sums, load_narrow(shift)});
    Access& bias = product_.sink.operands.front();
    const Recipe given =
        plan_.read_constant(bias, {1, 1, n}).value().reshaped({n}).cast(DType::f32);
    bias = for_columns(Recipe::call(Fn::add, {given, shift}).cast(bias.dtype));
    return sums;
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
