// The files of a CUDA artifact: kernels in .cu files, and host functions that launch them.
#include "backends/backend.h"
#include "backends/cuda/lowering.h"

namespace ingot {
namespace cuda {
namespace {

/// nvcc uses one core, so a large model's kernels are spread over files that compile side by side.
constexpr int kernels_in_file = 8;

struct DeviceFile {
  std::set<std::string> headers;
  std::string kernels;
  int kernel_count = 0;
};

void check_instruction_set(const DeviceProfile& profile) {
  constexpr long first_supported = 80;
  if (std::strtol(profile.instruction_set.c_str() + std::size("sm"), nullptr, 10) < first_supported)
    fail("the CUDA backend needs sm_80 or later, but the profile has {}", profile.instruction_set);
}

CompileJob cubin_job(const std::string& stem, const DeviceProfile& profile) {
  const std::string& set = profile.instruction_set;
  CompileJob job{stem + ".cu",
                 stem + ".cubin",
                 {profile.toolchain.kernel_compiler, "-std=c++20", "-cubin",
                  fmt::format("-gencode=arch=compute_{},code={}", set.substr(3), set),
                  "-diag-suppress=177",  // Not every kernel of a step uses all that it declares.
                  "-I."}};
  std::ranges::copy(profile.toolchain.kernel_flags, std::back_inserter(job.command));
  job.command.insert(job.command.end(), {job.source, "-o", job.output});
  return job;
}

/// The statements that choose among a step's kernels, and launch them.
std::string dispatch(const LoweredTask& task, KernelWriter& writer,
                     const std::function<std::string(int)>& kernel_name) {
  std::string text;
  for (int kernel = 0; const auto& [when, launches] : task.alternatives) {
    const bool is_last = &when == &task.alternatives.back().when;
    if (!is_last)
      text += fmt::format("  if ({}) {{\n", to_string(when, host_size(writer, when.size)));
    for (const Launch& launch : launches) {
      const std::string slices = launch.slices == 1 ? "" : ", " + host_size(writer, launch.slices);
      const std::string map =
          launch.row_map.empty() ? "" : fmt::format(", map_rows(executor, {})", launch.row_map);
      text +=
          fmt::format("{}launch(executor, {}, {{{}{}}}, arguments{});\n", is_last ? "  " : "    ",
                      kernel_name(kernel++), host_size(writer, launch.blocks), slices, map);
    }
    if (!is_last) text += "    return;\n  }\n";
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
    choices.push_back(
        when.always_holds()
            ? config
            : fmt::format("{} if {}", config, to_string(when, ingot::to_string(when.size))));
  }
  return fmt::format("{}", fmt::join(choices, ", else "));
}

class Emitter {
 public:
  Emitter(Plan& plan, const DeviceProfile& profile) : plan_(plan), profile_(profile) {}

  void add(Step& step) {
    KernelWriter writer(plan_, step);
    const auto lower_one = [&](const auto& any) { return lower(any, writer, profile_); };
    const LoweredTask task = step.earlier_tasks.empty() ? std::visit(lower_one, step.task)
                                                        : lower_chain(step, writer, profile_);
    // This comes first, since a grid may use a symbol that no kernel does.
    std::string text = dispatch(task, writer, [](int kernel) { return std::to_string(kernel); });
    text += fmt::format("{}{}", fmt::join(writer.parameters(), ""), writer.body());
    for (const Launch& launch : all_launches(task)) text += launch.config + launch.call;

    const auto [name, is_new] = names_.find_or_add(step, text);
    step.call = writer.call(name, describe_choices(task));
    if (is_new) define(step, task, writer);
  }

  SourceTree finish() const {
    SourceTree tree;
    std::vector<std::string> cubins;
    for (const DeviceFile& file : files_) {
      const std::string stem =
          cubins.empty() ? "kernels" : fmt::format("kernels_{}", cubins.size() + 1);
      tree.add(stem + ".cu", device_source(file));
      tree.jobs.push_back(cubin_job(stem, profile_));
      tree.blobs.push_back({"ingot_" + stem, tree.jobs.back().output});
      cubins.push_back(tree.blobs.back().name + "_begin");
    }
    tree.add("kernels.h", kernels_header(signatures_));
    tree.add("launches.cpp", host_source(cubins));
    add_host_jobs(
        tree,
        {"launches.cpp", "runtime/cuda/driver.cpp", "runtime/cuda/executor.cpp",
         "runtime/cuda/gpu.cpp", "runtime/cuda/graph_cache.cpp", "runtime/cuda/launch_list.cpp"},
        profile_);
    return tree;
  }

 private:
  void define(const Step& step, const LoweredTask& task, KernelWriter& writer) {
    const auto kernel_name = [&](int kernel) {
      return fmt::format("{}_v{}", step.call.kernel, kernel);
    };
    std::vector<std::string> parameters = writer.parameters(), arguments = writer.parameter_names();
    if (task.checks_indices) {
      parameters.emplace_back("BadIndex* bad_index");
      arguments.emplace_back("bad_index_record(executor)");
    }
    if (files_.back().kernel_count >= kernels_in_file) files_.emplace_back();
    DeviceFile& file = files_.back();
    for (int kernel = 0; const Launch& launch : all_launches(task)) {
      const std::string name = kernel_name(kernel++);
      file.headers.insert(launch.header);
      file.kernels += fmt::format(
          "// {}\nextern \"C\" __global__ {} void {}(\n    {}{}) {{\n"
          "{}  constexpr auto config = {};\n  {};\n}}\n\n",
          describe_step(step), attributes(launch), name, fmt::join(parameters, ", "),
          launch.row_map.empty() ? "" : ",\n    const __grid_constant__ RowMap a_map",
          writer.body(), launch.config, launch.call);
      ++file.kernel_count;
      kernel_names_ += fmt::format("  {},\n", name);
      kernel_infos_ += fmt::format("    {{\"{}\", {}, {}, {}}},\n", name, files_.size() - 1,
                                   launch.threads, launch.shared_bytes);
    }
    signatures_.push_back(kernel_signature(step.call.kernel, writer));
    host_functions_ += fmt::format("// {}\n{} {{\n  const Argument arguments[] = {{{}}};\n{}}}\n\n",
                                   describe_step(step), signatures_.back(),
                                   fmt::join(arguments, ", "), dispatch(task, writer, kernel_name));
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

  std::string host_source(const std::vector<std::string>& cubins) const {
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

constexpr const char* cubins[] = {{{}}};

}}  // namespace

constexpr DeviceCode device_code{{"{}", {}, cubins, kernel_count, kernels}};

{}}}  // namespace ingot::rt
)",
                       fmt::join(cubins, "[], "), kernel_names_, kernel_infos_,
                       fmt::join(cubins, ", "), profile_.instruction_set, cubins.size(),
                       host_functions_);
  }

  Plan& plan_;
  const DeviceProfile& profile_;
  KernelNames names_;
  std::vector<DeviceFile> files_{1};
  std::vector<std::string> signatures_;
  std::string kernel_names_, kernel_infos_, host_functions_;
};

}  // namespace
}  // namespace cuda

SourceTree emit_cuda(Plan& plan, const DeviceProfile& profile) {
  cuda::check_instruction_set(profile);
  cuda::Emitter emitter(plan, profile);
  for (Step& step : plan.steps) emitter.add(step);
  return emitter.finish();
}

}  // namespace ingot
