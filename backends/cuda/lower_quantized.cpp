// Products whose weights are codes.
#include "backends/cuda/config_text.h"
#include "backends/cuda/lowering.h"
#include "backends/cuda/product_choices.h"
#include "backends/cuda/vectors.h"
#include "backends/source/cpp_text.h"

namespace ingot::cuda {
namespace {

Launch in_registers(const CodedProductTask& task, int tile_m, KernelWriter& writer) {
  constexpr int most_warps = 8, most_in_flight = 4;
  const int64_t steps =
      rt::ceil_div(task.k * task.encoding.bits, int64_t{4} * 8 * rt::vector_bytes);
  const int warps = covering(steps, 2, most_warps);
  const rt::CodedProductConfig config{
      tile_m, warps, covering(ceil_div(steps, warps), 1, tile_m > 8 ? 2 : most_in_flight)};
  return {"coded_product.cuh",
          fmt::format("CodedProductConfig{{.tile_m = {}, .warps = {}, .unroll = {}}}", tile_m,
                      warps, config.unroll),
          fmt::format("coded_product<config>({{{}}}, a, weights, y, sink)",
                      writer.sizes({task.m, task.n, task.k})),
          config.threads(), ceil_div(task.m, tile_m) * ceil_div(task.n, config.tile_n)};
}

/// The kernels of many rows.
LoweredTask decoded_first(const CodedProductTask& task, KernelWriter& writer,
                          const DeviceProfile& profile) {
  constexpr int threads = 256;
  const BufferId room = writer.plan().add_workspace(task.a.dtype, task.n * task.k);
  const int64_t vectors = task.n * task.k * task.encoding.bits / (8 * rt::vector_bytes);
  const Launch decode{
      "coded_product.cuh", "0",
      fmt::format("decode_rows({}, weights, {})", task.n, writer.output_pointer("decoded", room)),
      threads, ceil_div(vectors, threads)};
  const Access b{room, task.a.dtype, 0, {}, {{{task.k, 1}}}, {{{task.n, task.k}}}};
  // One size of tile will do, and one for misaligned tensors: each is a kernel to compile.
  const ProductProblem problem = as_problem(
      ProductTask{false, 1, task.m, task.n, task.k, task.a, b, task.sink}, writer.plan(), profile);
  const auto declines = [](const Alternative& one) { return one.launches.back().needs_maps; };
  const std::vector<Alternative> all = lower_product(problem, writer, profile).alternatives;
  std::vector kept{all.front()};
  if (declines(all.front())) kept.push_back(*std::ranges::find_if_not(all, declines));
  for (Alternative& one : kept) {
    one.when = {};
    one.launches.insert(one.launches.begin(), decode);
  }
  return {kept};
}

}  // namespace

std::string coded_rows(const CodedProductTask& task, KernelWriter& writer) {
  Plan& plan = writer.plan();
  const auto matrix = [&](const Access& access, int64_t width) {
    return plan.read_constant(access, {1, task.n, width}).value();
  };
  const auto pointer = [&](const std::string& name, const Recipe& recipe) {
    return writer.input_pointer(name, plan.add_constant(recipe));
  };
  Recipe rows = matrix(task.codes, task.k);
  if (task.encoding.bits == 4)
    rows = rows.reshaped({rows.size() / 8, 4, 2}).transposed({0, 2, 1}).packed(4);
  const std::string codes = pointer("codes", rows),
                    scales = pointer("scales", matrix(task.scales, task.blocks())),
                    zeros = task.zeros ? pointer("zeros", matrix(*task.zeros, task.blocks()))
                                       : "nullptr";
  return fmt::format("CodedRows<{}, {}>{{{}, {}, {}, {}, {}}}", task.encoding.bits,
                     cpp_type(task.scales.dtype), codes, scales, zeros, task.k, task.block());
}

LoweredTask lower(const IntegerProductTask& /*task*/, KernelWriter& /*writer*/,
                  const DeviceProfile& /*profile*/) {
  bug("the passes spell a product of bytes with others for a GPU");
}

LoweredTask lower(const CodedProductTask& task, KernelWriter& writer,
                  const DeviceProfile& profile) {
  constexpr int64_t few_rows = 8, some_rows = 128;
  writer.input("a", task.a);
  writer.declare("weights", coded_rows(task, writer));
  LoweredTask lowered;
  if (provably_le(task.m, some_rows))
    writer.sink(task.sink);
  else
    lowered = decoded_first(task, writer, profile);
  const Range rows = task.m.range();
  for (const auto& [tile_m, least, most] :
       {std::array<int64_t, 3>{32, few_rows + 1, some_rows}, {8, 0, few_rows}}) {
    if (rows.min > most || rows.max < least) continue;
    const Condition when = lowered.alternatives.empty() ? Condition{} : Condition{task.m, 0, most};
    lowered.alternatives.insert(lowered.alternatives.begin(),
                                {when, {in_registers(task, static_cast<int>(tile_m), writer)}});
  }
  return lowered;
}

}  // namespace ingot::cuda
