// The kernels of products whose weights are codes, and the packing of those.
#include <cmath>

#include "backends/cpu/dot_configs.h"
#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/packing.h"
#include "backends/cpu/write_images.h"
#include "backends/cpu/write_kernels.h"
#include "backends/cpu/write_product.h"
#include "backends/source/cpp_text.h"
#include "ops/coded_gemm.h"
#include "ops/partial_evaluation.h"

namespace ingot::cpu {
namespace {

Recipe matrix_of(const Plan& plan, const Access& access, int64_t rows, int64_t columns) {
  return plan.read_constant(access, {1, rows, columns}).value().reshaped({rows, columns});
}

std::string constant(KernelWriter& out, const std::string& name, const Recipe& recipe) {
  return out.input_pointer(name, out.plan().add_constant(recipe));
}

/// Two runs of `depth` codes of each row share their bytes.
Recipe in_nibbles(const Recipe& rows, int64_t depth) {
  const Recipe whole = padded_to_multiple(rows, 1, 2 * depth);
  return whole.reshaped({whole.size() / (2 * depth), 2, depth})
      .transposed({0, 2, 1})
      .packed(4)
      .reshaped({whole.shape()[0], whole.shape()[1] / 2});
}

Recipe less(const Recipe& x, int number) {
  return Recipe::call(Fn::sub,
                      {x.cast(DType::f32), Tensor::of<float>({}, {static_cast<float>(number)})});
}

/// Requantising divides by a constant scale and rounds. Sums that have been scaled carry an error
/// as large as that of a reciprocal, and a division takes longer than all the rest.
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

void write_call(KernelWriter& out, const std::string& engine, const DotConfig& config,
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

Written write_rounding(KernelWriter& out, const CodedProductTask& task,
                       const DeviceProfile& profile, const ProductEnds& ends) {
  const DotProduct& dot = dot_product_of(profile);
  const int bits = task.encoding.bits;
  const DotConfig config = block_config(task.k, bits, profile);
  const auto by_block = [&](const Recipe& numbers) {
    return in_panels_of_runs(numbers, config.columns, 1);
  };
  Recipe codes =
      padded_to_multiple(matrix_of(out.plan(), task.codes, task.n, task.k), 1, code_block);
  const bool is_signed = bits == 8 && (!dot.mixes_signs || dot.sums_pairs());
  if (is_signed) {
    const Recipe bytes = less(codes, middle_code(bits)).cast(DType::i8).reshaped({codes.size()});
    codes =
        Recipe(Recipe::Reinterpret{}, DType::u8, bytes.shape(), {bytes}).reshaped(codes.shape());
  }
  const BufferId packed = out.plan().add_constant(in_panels_of_runs(
      bits == 4 ? in_nibbles(codes, dot.depth) : codes, config.columns, dot.depth));
  if (bits != 4 && !is_signed)
    note_panels(out.plan(), task.codes, packed, config.columns, dot.depth);
  const Recipe scales = matrix_of(out.plan(), task.scales, task.n, task.blocks());
  const BufferId packed_scales = out.plan().add_constant(by_block(scales));
  note_panels(out.plan(), task.scales, packed_scales, config.columns, 1);
  std::string offsets = "nullptr";
  if (task.zeros) {
    const Recipe zeros =
        less(matrix_of(out.plan(), *task.zeros, task.n, task.blocks()), middle_code(bits));
    offsets = constant(
        out, "offsets",
        by_block(Recipe::call(Fn::neg, {Recipe::call(Fn::mul, {zeros, scales.cast(DType::f32)})})));
  }
  const std::string code_data = out.input_pointer("codes", packed),
                    scale_data = out.input_pointer("scales", packed_scales);
  out.declare("weights",
              fmt::format("BlockWeights<{}>{{{}, {}, {}, {}, {}, {}}}", cpp_type(scales.dtype()),
                          code_data, scale_data, offsets, config.chunks, task.blocks(),
                          rt::ceil_div(task.block(), code_block)));
  out.declare("rows", !ends.rows.empty() ? ends.rows
                                         : fmt::format("matrix_rows<float>({}, {})",
                                                       out.input_view("a", task.a), task.k));
  out.line(
      "constexpr BlockFormat format{{.tile = {{{}, {}}}, .bits = {}, .middle = {}, .norm_limit = "
      "{}, .has_offsets = {}, .is_one_block = {}}};",
      config.rows, config.vectors, bits, is_signed ? 0 : middle_code(bits),
      bits == bits_of(CodeFormat::int7) ? activation_norm_limit : 0, task.zeros.has_value(),
      task.blocks() == 1);
  write_call(out,
             fmt::format("{}BlockEngine<format, {}>", config.is_tiled ? "Tiled" : "",
                         cpp_type(scales.dtype())),
             config, 1, task.m, task.n, ends.sink_of(out, task.sink));
  return {{config.is_tiled ? "tiled_block_engine.h" : "block_engine.h"},
          fmt::format("{} bits by blocks; {}", bits, describe(config, profile))};
}

Written write_decoding(KernelWriter& out, const CodedProductTask& task,
                       const DeviceProfile& profile, const ProductEnds& ends) {
  const ProductTask product{false, 1, task.m, task.n, task.k, task.a, task.codes, task.sink};
  const GemmBlocking blocking = usual_blocking(product, profile);
  const auto panels = [&](const std::string& name, const Recipe& rows) {
    return constant(out, name, in_panels_of_runs(rows, blocking.tile_n, 1));
  };
  const auto parameters = [&](const std::string& name, const Access& access) {
    return panels(name, matrix_of(out.plan(), access, task.n, task.blocks()));
  };
  const Recipe rows = matrix_of(out.plan(), task.codes, task.n, task.k);
  const std::string codes = panels("codes", task.encoding.bits == 4 ? in_nibbles(rows, 1) : rows),
                    scales = parameters("scales", task.scales),
                    zeros = task.zeros ? parameters("zeros", *task.zeros) : "nullptr";
  out.declare("b",
              fmt::format("DecodedPanels<{}, {}>{{{}, {}, {}, {}, {}}}", task.encoding.bits,
                          cpp_type(task.scales.dtype), codes, scales, zeros, task.k, task.block()));
  const std::string a = declare_a(out, product), sink = ends.sink_of(out, task.sink);
  out.line("{}, 1_c, {}, {}, b, {});", blocked_call("gemm", blocking, task.k),
           out.sizes({task.m, task.n, task.k}), a, sink);
  return {{"decoded_panels.h", "gemm.h", "map_tiles.h"},
          fmt::format("{} bits, decoded to floats; {}", task.encoding.bits, to_string(blocking))};
}

}  // namespace

Written write_kernel(KernelWriter& out, const CodedProductTask& task,
                     const DeviceProfile& profile) {
  return write_product(out, task, profile, {});
}

Written write_product(KernelWriter& out, const CodedProductTask& task, const DeviceProfile& profile,
                      const ProductEnds& ends) {
  return (task.encoding.rounds_activations ? write_rounding : write_decoding)(out, task, profile,
                                                                              ends);
}

Written write_kernel(KernelWriter& out, const IntegerProductTask& task,
                     const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  DotConfig config = byte_config(task.k, profile);
  // Rows that only one span reads need not wait in L2.
  if (config.is_tiled && task.n <= config.span) config.block_tiles = 1;
  const int64_t panels = rt::ceil_div(task.n, config.columns),
                outputs = task.groups * panels * config.columns;
  const Recipe rows = matrix_of(out.plan(), task.weights, task.groups * task.n, task.k)
                          .reshaped({task.groups, task.n, task.k})
                          .padded(1, panels * config.columns)
                          .padded(2, config.chunks * code_block)
                          .reshaped({outputs, config.chunks * code_block});
  const std::string codes =
      constant(out, "codes", in_panels_of_runs(rows, config.columns, dot.depth));
  const std::string sums = constant(
      out, "sums",
      Recipe(Recipe::Fold{Reduce::Kind::sum}, DType::i32, {outputs}, {rows.cast(DType::i32)}));
  const std::string limits =
      dot.sums_pairs() ? constant(out, "windows", activation_windows(rows)) : "nullptr";
  const std::string zeros = out.input("zeros", task.zero);
  out.declare("weights", fmt::format("with_zeros({{{}, {}, {}, {}, {}}}, {})", codes, sums, panels,
                                     config.chunks, limits, zeros));
  if (task.window) {
    const int64_t inputs = task.k / task.window->taps();
    const std::string images =
        declare_dense_images(out, *task.window, inputs * task.groups, task.a.dtype);
    out.declare("rows", fmt::format("byte_patches<{}>({}, {})", inputs, images, zeros));
  } else {
    out.declare("rows", fmt::format("matrix_rows<uint8_t>(as_bits({}), {})",
                                    out.input_view("a", task.a), task.k));
  }
  const std::string bytes =
      config.is_tiled ? fmt::format("TiledBytes<{}>", task.a.dtype == DType::i8)
                      : fmt::format("VectorBytes<DotTile{{{}, {}}}>", config.rows, config.vectors);
  write_call(out, fmt::format("ByteEngine<{}, decltype(zeros)>", bytes), config, task.groups,
             task.m, task.n, out.sink(with_reciprocals(task.sink)));
  return {
      {config.is_tiled ? "tiled_byte_engine.h" : "byte_engine.h", "byte_patches.h", "map_tiles.h"},
      describe(config, profile)};
}

}  // namespace ingot::cpu
