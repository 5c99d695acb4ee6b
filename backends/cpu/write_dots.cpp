#include "backends/cpu/write_dots.h"

#include <cmath>

#include "ops/partial_evaluation.h"

namespace ingot::cpu {

Recipe matrix_of(const Plan& plan, const Access& access, int64_t rows, int64_t columns) {
  return plan.read_constant(access, {1, rows, columns}).value().reshaped({rows, columns});
}

std::string constant(KernelWriter& out, const std::string& name, const Recipe& recipe) {
  return out.input_pointer(name, out.plan().add_constant(recipe));
}

void write_dot_product(KernelWriter& out, const std::string& engine, const DotConfig& config,
                       int64_t groups, const Dim& m, int64_t n, const std::string& sink) {
  out.line(
      "dot_product<{}>(executor.pool, {{.tiles = {}, .span = {}}}, {}, {}, {}, rows, weights, {});",
      engine, config.block_tiles, config.span, groups, out.size(m), out.size(n), sink);
}

std::string describe(const DotConfig& config, const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  return fmt::format("{}, tile {}x{}, block {}x{}",
                     config.is_tiled || !dot.has_tiles() ? dot.file : "vnni", config.rows,
                     config.columns, config.block_tiles * config.rows, config.span);
}

Sink with_reciprocals(Sink sink) {
  const std::vector<Instruction> steps = sink.epilogue.instructions();
  ScalarBuilder builder;
  std::vector<Register> inputs;
  for (const DType dtype : sink.epilogue.input_types()) inputs.push_back(builder.input(dtype));
  const auto rewrite = [&](const Instruction& step,
                           const std::vector<Register>& copies) -> std::optional<Register> {
    if (step.kind != Instruction::Kind::call || step.fn != Fn::round || step.dtype != DType::f32)
      return std::nullopt;
    const Instruction& quotient = steps[step.arguments[0]];
    if (quotient.kind != Instruction::Kind::call || quotient.fn != Fn::div) return std::nullopt;
    const Instruction& scale = steps[quotient.arguments[1]];
    if (steps[quotient.arguments[0]].kind != Instruction::Kind::call ||
        scale.kind != Instruction::Kind::constant)
      return std::nullopt;
    const auto reciprocal = static_cast<float>(1 / as_double(scale.number));
    if (!std::isnormal(reciprocal)) return std::nullopt;
    return builder.call(
        Fn::round, {builder.call(Fn::mul, {copies[quotient.arguments[0]],
                                           builder.constant(double{reciprocal}, DType::f32)})});
  };
  sink.epilogue = builder.finish(builder.inline_program(sink.epilogue, inputs, rewrite));
  return sink;
}

}  // namespace ingot::cpu
