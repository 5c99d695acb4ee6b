// The kernels of floats times coded weights, and the packing of those.
#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/packing.h"
#include "backends/cpu/write_dots.h"
#include "backends/cpu/write_kernels.h"
#include "backends/cpu/write_product.h"
#include "backends/source/cpp_text.h"
#include "ops/coded_gemm.h"

namespace ingot::cpu {
namespace {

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

/// Less the middle code, as the bits of signed bytes. It is one step, which a library can take too.
Recipe as_signed(const Recipe& codes) {
  ScalarBuilder builder;
  const Register code = builder.cast(builder.input(DType::u8), DType::f32),
                 middle = builder.constant(static_cast<double>(middle_code(8)), DType::f32);
  const Extents flat{codes.size()};
  const Recipe bytes =
      Recipe::map(builder.finish(builder.cast(builder.call(Fn::sub, {code, middle}), DType::i8)),
                  {codes.reshaped(flat)}, flat);
  return Recipe(Recipe::Reinterpret{}, DType::u8, flat, {bytes}).reshaped(codes.shape());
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
  if (is_signed) codes = as_signed(codes);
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
  write_dot_product(out,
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

}  // namespace ingot::cpu
