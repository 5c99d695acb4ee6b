// The files of a CUDA artifact: kernels in .cu files, and host functions that launch them.
#include "backends/cuda/emit.h"

#include "backends/cuda/kernel_parameters.h"
#include "backends/cuda/product_pair.h"

namespace ingot::cuda {
namespace {

/// nvcc uses one core, so a large model's kernels are spread over files that compile side by side.
constexpr int kernels_in_file = 8;

struct DeviceFile {
  std::set<std::string> headers;
  std::string kernels;
  int kernel_count = 0;
};

void check_instruction_set(const DeviceProfile& profile) {
  constexpr int first_supported = 80;
  if (profile.generation() < first_supported)
    fail("the CUDA backend needs sm_80 or later, but the profile has {}", profile.instruction_set);
}

/// Machine code, and the PTX from which the driver makes it for a later card. A set with a suffix
/// has instructions that later cards lack.
CompileJob module_job(const std::string& stem, const DeviceProfile& profile) {
  const std::string &set = profile.instruction_set, ptx = "compute_" + set.substr(3);
  const bool has_ptx = std::isdigit(set.back()) != 0;
  const std::string kind = has_ptx ? "fatbin" : "cubin";
  CompileJob job{stem + ".cu",
                 stem + "." + kind,
                 {profile.toolchain.kernel_compiler, "-std=c++20", "-" + kind,
                  fmt::format("-gencode=arch={},code={}", ptx,
                              has_ptx ? fmt::format("[{},{}]", set, ptx) : set),
                  "-diag-suppress=177",  // Not every kernel of a step uses all that it declares.
                  "-I."}};
  std::ranges::copy(profile.toolchain.kernel_flags, std::back_inserter(job.command));
  job.command.insert(job.command.end(), {job.source, "-o", job.output});
  return job;
}

/// The statement that launches a kernel.
std::string launch_statement(const Launch& launch, const std::string& kernel,
                             KernelWriter& writer) {
  const std::string slices = launch.slices == 1 ? "" : ", " + host_size(writer, launch.slices);
  const std::string start = fmt::format("launch(executor, {}, {{{}{}}}, arguments", kernel,
                                        host_size(writer, launch.blocks), slices);
  if (launch.row_maps.empty()) return start + ");";
  const std::string maps = fmt::format("RowMaps<{}>{{{{{}}}}}", launch.row_maps.size(),
                                       fmt::join(launch.row_maps, ",\n        "));
  if (!launch.needs_maps) return fmt::format("{},\n        {});", start, maps);
  return fmt::format("const auto maps = {};\n    if (maps.are_valid()) return {}, maps);", maps,
                     start);
}

/// The statements that choose among a step's kernels, and launch them.
std::string dispatch(const LoweredTask& task, KernelWriter& writer,
                     const std::function<std::string(int)>& kernel_name) {
  std::string text;
  for (int kernel = 0; const auto& [when, launches] : task.alternatives) {
    const bool is_last = &when == &task.alternatives.back().when;
    expect(!is_last || std::ranges::none_of(launches, &Launch::needs_maps),
           "a last kernel that takes any tensors");
    if (!is_last)
      text += fmt::format("  if ({}) {{\n", to_string(when, host_size(writer, when.size)));
    for (const Launch& launch : launches) {
      text += fmt::format("{}{}\n", is_last ? "  " : "    ",
                          launch_statement(launch, kernel_name(kernel++), writer));
    }
    if (!is_last) text += launches.back().needs_maps ? "  }\n" : "    return;\n  }\n";
  }
  return text;
}

std::vector<Launch> all_launches(const LoweredTask& task) {
  std::vector<Launch> all;
  for (const Alternative& alternative : task.alternatives)
    std::ranges::copy(alternative.launches, std::back_inserter(all));
  return all;
}

std::string attributes(const Launch& launch) {
  std::string text =
      launch.resident_blocks == 0
          ? fmt::format("__launch_bounds__({})", launch.threads)
          : fmt::format("__launch_bounds__({}, {})", launch.threads, launch.resident_blocks);
  if (launch.cluster_blocks > 1)
    text += fmt::format(" __cluster_dims__({})", launch.cluster_blocks);
  return text;
}

/// For the manifest.
std::string describe_choices(const LoweredTask& task) {
  std::vector<std::string> choices;
  for (const auto& [when, launches] : task.alternatives) {
    const std::string& config = launches[task.main_launch].config;
    const char* aligned = launches.back().needs_maps ? " for aligned tensors" : "";
    choices.push_back(when.always_holds()
                          ? config + aligned
                          : fmt::format("{}{} if {}", config, aligned,
                                        to_string(when, ingot::to_string(when.size))));
  }
  return fmt::format("{}", fmt::join(choices, ", else "));
}

class Emitter {
 public:
  Emitter(Plan& plan, const DeviceProfile& profile) : plan_(plan), profile_(profile) {
    if (plan.pinned_inputs.empty()) return;
    files_.back().headers.insert("pinned.cuh");
    list_kernel("check_pinned", 1, 0);
  }

  void add(Step& step) {
    std::optional<Shortcut> shortcut;
    if (step.projection)
      shortcut = few_rows_shortcut(*step.projection, profile_);
    else if (const auto* attention = std::get_if<AttentionTask>(&step.task))
      shortcut = few_queries_shortcut(*attention, plan_, profile_);
    if (!shortcut) {
      step.call = add_usual(step);
      return;
    }
    std::vector calls{add_function(step, shortcut->lower)};
    if (!shortcut->when.always_holds()) {
      for (const Step& part :
           step.projection ? with_pairs_joined(step.parts, plan_) : std::vector{step})
        calls.push_back(add_usual(part));
    }
    step.call = calls.size() == 1 ? calls.front() : add_choice(step, shortcut->when, calls);
  }

  SourceTree finish() const {
    SourceTree tree;
    std::vector<std::string> modules;
    for (const DeviceFile& file : files_) {
      const std::string stem =
          modules.empty() ? "kernels" : fmt::format("kernels_{}", modules.size() + 1);
      tree.add(stem + ".cu", device_source(file));
      tree.jobs.push_back(module_job(stem, profile_));
      tree.blobs.push_back({"ingot_" + stem, tree.jobs.back().output});
      modules.push_back(tree.blobs.back().name + "_begin");
    }
    tree.add("kernels.h", kernels_header(signatures_));
    tree.add("launches.cpp", host_source(modules));
    add_host_jobs(tree,
                  {"launches.cpp", "runtime/cuda/driver.cpp", "runtime/cuda/executor.cpp",
                   "runtime/cuda/gpu.cpp", "runtime/cuda/graph_cache.cpp",
                   "runtime/cuda/launch_list.cpp", "runtime/cuda/map_rows.cpp"},
                  profile_);
    return tree;
  }

 private:
  KernelCall add_usual(const Step& step) {
    return add_function(step, [&](KernelWriter& writer) { return lower_step(step, writer); });
  }

  KernelCall add_function(const Step& step,
                          const std::function<LoweredTask(KernelWriter&)>& lower) {
    KernelWriter writer(plan_, step);
    const LoweredTask task = lower(writer);
    // This comes first, since a grid may use a symbol that no kernel does.
    std::string text = dispatch(task, writer, [](int kernel) { return std::to_string(kernel); });
    text += fmt::format("{}{}", fmt::join(writer.parameters(), ""), writer.body());
    for (const Launch& launch : all_launches(task)) text += launch.config + launch.call;

    const auto [name, is_new] = names_.find_or_add(step, text);
    KernelCall call = writer.call(name, describe_choices(task));
    if (is_new) define(step, call, task, writer);
    return call;
  }

  /// A host function that makes the first call where the condition holds, and else all the others.
  KernelCall add_choice(const Step& step, const Condition& when,
                        const std::vector<KernelCall>& calls) {
    KernelWriter writer(plan_, step);
    std::vector<std::string> configs;
    for (const KernelCall& call : calls) {
      std::vector<std::string> arguments{"executor"};
      for (const Dim& size : call.sizes) arguments.push_back(host_size(writer, size));
      for (const auto& [buffer, offset, is_written] : call.pointers)
        arguments.push_back(is_written ? writer.output_pointer("data", buffer, offset)
                                       : writer.input_pointer("data", buffer, offset));
      const std::string start =
          configs.empty()
              ? fmt::format("if ({}) return ", to_string(when, host_size(writer, when.size)))
              : "";
      writer.line("{}{}({});", start, call.kernel, fmt::join(arguments, ", "));
      configs.push_back(call.config);
    }
    const auto [name, is_new] =
        names_.find_or_add(step, kernel_signature("", writer) + writer.body());
    if (is_new) {
      signatures_.push_back(kernel_signature(name, writer));
      host_functions_ += fmt::format("// {}\n{} {{\n{}}}\n\n", describe_step(step),
                                     signatures_.back(), writer.body());
    }
    return writer.call(name, fmt::format("{} if {}, else {}", configs.front(),
                                         to_string(when, ingot::to_string(when.size)),
                                         fmt::join(std::span(configs).subspan(1), ", then ")));
  }

  LoweredTask lower_step(const Step& step, KernelWriter& writer) const {
    if (step.earlier_tasks.empty())
      return std::visit([&](const auto& any) { return lower(any, writer, profile_); }, step.task);
    if (step.earlier_tasks.size() == 1 && maps_rows_again(step.earlier_tasks.front(), step.task))
      return lower_rows_and_map(std::get<RowTask>(step.earlier_tasks.front()),
                                std::get<MapTask>(step.task), writer);
    const std::optional<LoweredTask> pair = lower_pair(step, writer, profile_);
    return pair ? *pair : lower_chain(step, writer, profile_);
  }

  void define(const Step& step, const KernelCall& call, const LoweredTask& task,
              KernelWriter& writer) {
    const auto kernel_name = [&](int kernel) { return fmt::format("{}_v{}", call.kernel, kernel); };
    std::vector<std::string> parameters = writer.parameters(), arguments = writer.parameter_names();
    if (task.checks_indices) {
      parameters.emplace_back("BadIndex* bad_index");
      arguments.emplace_back("bad_index_record(executor)");
    }
    if (files_.back().kernel_count >= kernels_in_file) files_.emplace_back();
    DeviceFile& file = files_.back();
    for (int kernel = 0; const Launch& launch : all_launches(task)) {
      const std::string name = kernel_name(kernel++);
      if (launch.shared_bytes > profile_.gpu.shared_bytes) {
        fail("{} needs {} bytes of shared memory, but the profile gives a block {}",
             origin_in_errors(step), launch.shared_bytes, profile_.gpu.shared_bytes);
      }
      file.headers.insert(launch.header);
      const KernelParameters own(parameters, call, launch, plan_);
      file.kernels += fmt::format(
          "// {}\nextern \"C\" __global__ {} void {}(\n    {}) {{\n"
          "  constexpr auto config = {};\n{}{}  {};\n}}\n\n",
          describe_step(step), attributes(launch), name, own.list, launch.config, own.loads,
          writer.body(), launch.call);
      list_kernel(name, launch.threads, launch.shared_bytes, own.in_table);
    }
    signatures_.push_back(kernel_signature(call.kernel, writer));
    host_functions_ += fmt::format("// {}\n{} {{\n  const Argument arguments[] = {{{}}};\n{}}}\n\n",
                                   describe_step(step), signatures_.back(),
                                   fmt::join(arguments, ", "), dispatch(task, writer, kernel_name));
  }

  void list_kernel(const std::string& name, int64_t threads, int64_t shared_bytes,
                   uint64_t in_table = 0) {
    ++files_.back().kernel_count;
    kernel_names_ += fmt::format("  {},\n", name);
    kernel_infos_ += fmt::format("    {{\"{}\", {}, {}, {}, {:#x}}},\n", name, files_.size() - 1,
                                 threads, shared_bytes, in_table);
  }

  static std::string device_source(const DeviceFile& file) {
    std::string includes;
    for (const std::string& header : file.headers)
      includes += fmt::format("#include \"backends/cuda/kernels/{}\"\n", header);
    return fmt::format(R"(// The model's kernels. Emitted by ingot.
{}
namespace ingot::rt {{

{}}}  // namespace ingot::rt
)",
                       includes, file.kernels);
  }

  std::string host_source(const std::vector<std::string>& modules) const {
    return fmt::format(R"(// Each step's choice of kernel and grid. Emitted by ingot.
#include "kernels.h"
#include "runtime/cuda/launch.h"
#include "runtime/index_math.h"

extern "C" const char {}[];

namespace ingot::rt {{
namespace {{

enum Kernel {{
{}  kernel_count,
}};

constexpr KernelInfo kernels[kernel_count + 1] = {{
{}}};

constexpr const char* modules[] = {{{}}};

}}  // namespace

constexpr DeviceCode device_code{{"{}", {}, {}, modules, kernel_count, kernels, {}}};

{}}}  // namespace ingot::rt
)",
                       fmt::join(modules, "[], "), kernel_names_, kernel_infos_,
                       fmt::join(modules, ", "), profile_.instruction_set,
                       profile_.overlaps_kernels(), modules.size(),
                       plan_.pinned_inputs.empty() ? "-1" : "check_pinned", host_functions_);
  }

  Plan& plan_;
  const DeviceProfile& profile_;
  KernelNames names_;
  std::vector<DeviceFile> files_{1};
  std::vector<std::string> signatures_;
  std::string kernel_names_, kernel_infos_, host_functions_;
};

}  // namespace

SourceTree emit_kernels(Plan& plan, const DeviceProfile& profile) {
  check_instruction_set(profile);
  Emitter emitter(plan, profile);
  for (Step& step : plan.steps) emitter.add(step);
  return emitter.finish();
}

}  // namespace ingot::cuda
