#include "backends/cpu/write_product.h"

#include "backends/cpu/gemm_configs.h"
#include "backends/cpu/kernels/sum_limits.h"
#include "backends/cpu/packing.h"
#include "backends/cpu/write_copy.h"
#include "backends/cpu/write_kernels.h"
#include "backends/search/candidates.h"

namespace ingot::cpu {
namespace {

/// B packed now, if it can be; or a view to pack as it runs.
std::string declare_panels(KernelWriter& out, const ProductTask& task, int tile_n) {
  const std::string name = fmt::format("b{}", tile_n);
  if (!has_constant_b(task, out.plan()))
    return out.declare(name, fmt::format("panels_of({})", out.input_view(name, task.b)));
  const Recipe b =
      out.plan().read_constant(task.b, evaluate({task.batch, task.k, task.n}, {})).value();
  const BufferId packed = out.plan().add_constant(in_panels(b, tile_n));
  Access rows = task.b;
  std::swap(rows.rows, rows.columns);
  note_panels(out.plan(), rows, packed, tile_n, 1);
  const std::string data = out.input_pointer(name + "_data", packed);
  return out.declare(name, fmt::format("packed_panels({}, {}, {})", data, out.size(task.k),
                                       out.size(ceil_div(task.n, tile_n) * tile_n * task.k)));
}

/// Declares `name` as a dense copy of [batches, rows, columns].
std::string declare_copy(KernelWriter& out, const std::string& name, const Access& from,
                         const Shape& sizes, DType dtype) {
  const std::string room = write_dense_copy(out, name, from, sizes, dtype);
  return out.declare(name, fmt::format("view({}, {}, {}, 1_c)", room, out.size(sizes[1] * sizes[2]),
                                       out.size(sizes[2])));
}

Written write_integer_product(KernelWriter& out, const ProductTask& task,
                              const DeviceProfile& profile) {
  const std::string a = out.input("a", task.a);
  const std::string b =
      task.b.columns.is_dense()
          ? out.input("b", task.b)
          : declare_copy(out, "b", task.b, {task.batch, task.k, task.n}, task.b.dtype);
  const Dim floats =
      provably_le(task.m, rt::most_rows_in_place) ? 1 : task.batch * (task.m + task.n) * task.k;
  const std::string room = out.scratch("room", DType::f32, floats), sink = out.sink(task.sink);
  out.line("{}, {}, {}, {}, {}, {}, {}, {}, {});",
           blocked_call("gemm_integers", usual_blocking(task, profile), task.k),
           out.size(task.batch), out.size(task.m), out.size(task.n), out.size(task.k), a, b, room,
           sink);
  return {{"gemm_integers.h", "map_tiles.h"}, "as floats where that is exact"};
}

Written write_small_nk(KernelWriter& out, const ProductTask& task) {
  const std::string a = out.input("a", task.a), b = out.input("b", task.b);
  const std::string sink = out.sink(task.sink, [&](const std::string& name, const Access& operand) {
    if (!operand.rows.is_constant()) return out.input(name, operand);
    return out.declare(name,
                       fmt::format("same_rows<{}>({})", task.n, out.input_view(name, operand)));
  });
  out.line("small_nk<{}, {}>(executor.pool, {}, {}, {}, {});", task.k, task.n, out.size(task.m), a,
           b, sink);
  return {{"small_nk.h"}, "B in registers"};
}

/// Whether B is A transposed, and the epilogue keeps the symmetry.
bool is_symmetric(const ProductTask& task) {
  const Access &a = task.a, &b = task.b;
  return a.buffer == b.buffer && a.offset == b.offset && a.batches == b.batches &&
         a.rows == b.columns && a.columns == b.rows && task.m == task.n &&
         task.sink.operands.empty() && task.sink.output.dtype == DType::f32;
}

/// Writes one call for each entry of a ranking.
class GemmCalls {
 public:
  GemmCalls(KernelWriter& out, const ProductTask& task, const ProductEnds& ends)
      : out_(out), task_(task), a_(declare_a(out, task)), sink_(ends.sink_of(out, task.sink)) {}

  void add(const GemmConfig& config, const Condition& when) {
    const std::string call =
        std::visit([&](const auto& any) { return call_of(any, when); }, config);
    if (when.always_holds()) {
      out_.line("{};", call);
      configs_.push_back(candidate_name(config));
      return;
    }
    out_.line("if ({})\n    return {};", to_string(when, out_.size(when.size)), call);
    configs_.push_back(fmt::format(
        "{}: {}", range_label(when.size == task_.m ? "M" : to_string(when.size), when.range()),
        candidate_name(config)));
  }

  Written written() const {
    std::string config = fmt::format("{}", fmt::join(configs_, "; "));
    if (!panels_.empty())
      config += has_constant_b(task_, out_.plan()) ? "; B packed ahead" : "; B packed at run time";
    return {headers_, config};
  }

 private:
  std::string sizes(const Dim& m) {
    return fmt::format("{}, {}, {}", out_.size(m), out_.size(task_.n), out_.size(task_.k));
  }

  std::string call_of(const GemmBlocking& b, const Condition& when) {
    if (!panels_.contains(b.tile_n)) panels_[b.tile_n] = declare_panels(out_, task_, b.tile_n);
    const bool is_one_row = when.size == task_.m && when.range() == Range{1, 1};
    return fmt::format("{}, {}, {}, {}, {}, {})", blocked_call("gemm", b, task_.k),
                       out_.size(task_.batch), sizes(is_one_row ? 1 : task_.m), a_,
                       panels_[b.tile_n], is_symmetric(task_) ? sink_ + ", symmetric(y)" : sink_);
  }

  std::string call_of(InPlace /*config*/, const Condition& /*when*/) {
    headers_.insert("gemm_in_place.h");
    return fmt::format("{}(executor.pool, {}, {}, {}, {}, {})",
                       task_.b.columns.stride() == 1 ? "gemm_in_place" : "gemm_by_dots",
                       out_.size(task_.batch), sizes(task_.m), a_, out_.input_view("b", task_.b),
                       sink_);
  }

  std::string call_of(Blas /*config*/, const Condition& /*when*/) {
    headers_.insert("blas.h");
    return fmt::format("blas_gemm(executor.pool, {}, {}, {}, {}, {})", sizes(task_.m), a_,
                       out_.input_view("b", task_.b),
                       out_.scratch("product", DType::f32, task_.m * task_.n), sink_);
  }

  KernelWriter& out_;
  const ProductTask& task_;
  std::string a_, sink_;
  std::map<int, std::string> panels_;  // By tile_n.
  std::set<std::string> headers_{"gemm.h", "map_tiles.h"};
  std::vector<std::string> configs_;
};

}  // namespace

std::string declare_a(KernelWriter& out, const ProductTask& task) {
  if (task.a.dtype == DType::f32) return out.input("a", task.a);
  return declare_copy(out, "a", task.a, {task.batch, task.m, task.k}, DType::f32);
}

std::string blocked_call(std::string_view kernel, const GemmBlocking& b, const Dim& k) {
  const std::string sharing =
      b.sharing == rt::Sharing::best ? "" : ", .sharing = Sharing::" + to_string(b.sharing);
  return fmt::format(
      "{}<GemmTile{{.m = {}, .n = {}, .blocks_k = {}}}>(\n        executor.pool, {{.m = {}, .n "
      "= {}, .k = {}{}}}",
      kernel, b.tile_m, b.tile_n, !provably_le(k, b.block_k), b.block_m, b.block_n, b.block_k,
      sharing);
}

Written write_kernel(KernelWriter& out, const ProductTask& task, const DeviceProfile& profile) {
  if (is_integer(task.a.dtype)) return write_integer_product(out, task, profile);
  if (task.is_small_nk && task.k != 0) return write_small_nk(out, task);
  return write_product(out, task, profile, {});
}

Written write_product(KernelWriter& out, const ProductTask& task, const DeviceProfile& profile,
                      const ProductEnds& ends) {
  GemmCalls calls(out, task, ends);
  std::vector<GemmConfig> rivals;
  for (const auto& [config, suits] : gemm_rivals(task, out.plan(), profile))
    rivals.push_back(config);
  const auto ranking =
      tuned(out.choices(), rivals, rank_gemm(task, out.plan(), profile), candidate_name);
  for (const auto& [config, when] : reachable(ranking)) calls.add(config, when);
  return calls.written();
}

}  // namespace ingot::cpu
