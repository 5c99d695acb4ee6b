#include "backends/search/keys.h"

#include "graph/content_hash.h"
#include "graph/embedded_files.h"

namespace ingot {
namespace {

std::string size_key(const Dim& size) { return size.is_static() ? to_string(size) : "?"; }

std::string map_key(const IndexMap& map) {
  std::string key = map.is_linear() ? size_key(map.stride()) : "";
  for (size_t i = 0; !map.is_linear() && i < map.axes.size(); ++i)
    key += fmt::format("({}:{})", size_key(map.axes[i].size), size_key(map.axes[i].stride));
  return key;
}

std::string access_key(const std::vector<Access>& accesses, const Plan& plan) {
  std::string key;
  for (const Access& x : accesses) {
    const bool is_constant = plan.buffers[x.buffer].kind == Buffer::Kind::constant;
    key += fmt::format(" {}{}[{} {} {}]", is_constant ? "const " : "", x.dtype, map_key(x.batches),
                       map_key(x.rows), map_key(x.columns));
  }
  return key;
}

std::string sink_key(const Sink& sink, const Plan& plan) {
  return fmt::format("; epilogue {}{} ->{}", sink.epilogue, access_key(sink.operands, plan),
                     access_key({sink.output}, plan));
}

std::string space_key(const ReductionSpace& space) {
  return fmt::format("{} {}x{}x{}", space.along_rows ? "rows" : "columns", size_key(space.outer),
                     size_key(space.length), size_key(space.inner));
}

std::string window_key(const SlidingWindow& window) {
  std::string key = "batch=" + size_key(window.batch);
  for (const SlidingAxis& axis : window.axes) {
    key += fmt::format(" ({}:{} -> {}, taps {} stride {} dilation {} pad {})",
                       size_key(axis.inputs), size_key(axis.pitch), size_key(axis.outputs),
                       axis.taps, axis.stride, axis.dilation, size_key(axis.pad_before));
  }
  return key;
}

}  // namespace

std::string device_key(const DeviceProfile& p) {
  return fmt::format(
      "{}; {}, {} registers in groups of {}, {} pipes, {} workers, caches {} {}; {}{}",
      p.description, p.instruction_set, p.vector_registers, p.register_group, p.vector_pipes,
      p.workers, std::max(p.l1_bytes, p.gpu.shared_bytes), p.l2_bytes,
      fmt::join(p.toolchain.kernel_flags, " "), p.uses_tf32 ? "; TF32" : "");
}

std::string kernels_key(const DeviceProfile& profile) {
  const std::string own = fmt::format("backends/{}/", profile.backend);
  std::string source;
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with(own) || path.starts_with("backends/kernels/")) source += text;
  }
  return content_hash(source);
}

std::string task_key(const Task& task, const Plan& plan) {
  if (const auto* t = std::get_if<ProductTask>(&task)) {
    return fmt::format("product batch={} M={} N={} K={};{}{}{}", size_key(t->batch), size_key(t->m),
                       size_key(t->n), size_key(t->k), access_key({t->a, t->b}, plan),
                       sink_key(t->sink, plan), t->recorded_moments ? "; with moments" : "");
  }
  if (const auto* t = std::get_if<ConvTask>(&task)) {
    return fmt::format("conv {}x{}x{} {};{}{}", t->groups, t->group_inputs, t->group_outputs,
                       window_key(t->window), access_key({t->window.input, t->weights}, plan),
                       sink_key(t->sink, plan));
  }
  if (const auto* t = std::get_if<ReduceTask>(&task)) {
    return fmt::format("{} {}; {}{}{}", to_string(t->kind), space_key(t->space), t->source.program,
                       access_key(t->source.inputs, plan), sink_key(t->sink, plan));
  }
  const auto& t = std::get<ArgReduceTask>(task);
  return fmt::format("arg {};{}", space_key(t.space), access_key({t.input, t.output}, plan));
}

}  // namespace ingot
