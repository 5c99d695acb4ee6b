#include "backends/cpu/emit.h"

#include "backends/cpu/register_tiles.h"
#include "backends/cpu/write_projection.h"
#include "backends/source/shared_sizes.h"
#include "targets/dot_products.h"
#include "targets/instruction_sets.h"

namespace ingot::cpu {
namespace {

struct CpuKernel {
  std::set<std::string> headers;
  std::string text;
};

/// Files compile in parallel, but each pays for the headers again.
size_t kernel_file_count(size_t kernels) {
  constexpr size_t kernels_per_file = 12;
  return std::min(kernels, 2 + kernels / kernels_per_file);
}

std::string kernel_file(const std::vector<CpuKernel>& kernels) {
  std::set<std::string> headers{"math.h"};
  std::string includes, functions;
  for (const CpuKernel& kernel : kernels) {
    headers.insert(kernel.headers.begin(), kernel.headers.end());
    functions += kernel.text + '\n';
  }
  for (const std::string& header : headers)
    includes += fmt::format("#include \"backends/cpu/kernels/{}\"\n", header);
  return fmt::format(
      "// Kernels. Emitted by ingot.\n{}\nnamespace ingot::rt {{\n\n{}}}  // namespace ingot::rt\n",
      includes, functions);
}

/// Built without the kernels' flags, so that it runs on the processors that it turns away.
std::string instruction_check(const DeviceProfile& profile, bool multiplies_bytes) {
  std::string test =
                  fmt::format(fmt::runtime(instruction_set_of(profile).test), profile.vector_bits),
              needs = needed_instructions(profile);
  const DotProduct& dot = dot_product_of(profile);
  if (multiplies_bytes && !dot.test.empty()) {
    test += fmt::format(" && {}", dot.test);
    needs += fmt::format(", and {}", dot.needs);
  }
  return fmt::format(R"(// Emitted by ingot.
#include "runtime/cpu/executor.h"
#include "runtime/cpu/able_cores.h"
#include "runtime/cpu/features.h"

const char* ingot::rt::missing_instructions() {{ return {} ? nullptr : "{}"; }}
int ingot::rt::able_cores() {{ return {}; }}
)",
                     test, needs, multiplies_bytes ? dot.cores : 0);
}

}  // namespace

CompileJob kernel_job(const std::string& source, const DeviceProfile& profile) {
  CompileJob job = host_job(source, profile);
  job.command.front() = profile.toolchain.kernel_compiler;
  // Kernels say where they want an FMA, so that an element's bits do not depend on its place.
  std::vector<std::string> flags{"-ffp-contract=off",
                                 "-fno-math-errno",
                                 "-fwrapv",
                                 "-fno-stack-protector",
                                 "-Wno-psabi",
                                 "-DINGOT_ISA_" + profile.instruction_set,
                                 fmt::format("-DINGOT_DOT_{}", dot_product_of(profile).file),
                                 fmt::format("-DINGOT_VECTOR_BITS={}", 32 * Packs(profile).lanes),
                                 fmt::format("-DINGOT_REGISTER_GROUP={}", profile.register_group),
                                 fmt::format("-DINGOT_SUMS_IN_FLIGHT={}", sums_in_flight(profile))};
  flags.insert(flags.end(), profile.toolchain.kernel_flags.begin(),
               profile.toolchain.kernel_flags.end());
  job.command.insert(std::ranges::find(job.command, "-c"), flags.begin(), flags.end());
  return job;
}

SourceTree emit_kernels(Plan& plan, const DeviceProfile& profile) {
  KernelNames names;
  std::vector<CpuKernel> kernels;
  std::vector<std::string> signatures;
  const auto write = [&](KernelWriter& writer, const Step& step) {
    if (step.projection) return write_projection(writer, *step.projection, profile);
    return std::visit([&](const auto& task) { return write_kernel(writer, task, profile); },
                      step.task);
  };
  const std::set<const Step*> sharing = steps_that_share_sizes(plan, write);
  // Lookups come last, since they may read a table where a product has packed it.
  std::vector<std::reference_wrapper<Step>> steps(plan.steps.begin(), plan.steps.end());
  std::ranges::stable_partition(steps, [](const Step& step) {
    return !std::holds_alternative<GatherTask>(step.task) &&
           !std::holds_alternative<LookupTask>(step.task);
  });
  for (Step& step : steps) {
    KernelWriter writer(plan, step, sharing.contains(&step));
    const Written written = write(writer, step);
    const auto [name, is_new] =
        names.find_or_add(step, kernel_signature("", writer) + writer.body());
    step.call = writer.call(name, written.config);
    if (!is_new) continue;
    signatures.push_back(kernel_signature(name, writer));
    kernels.push_back({written.headers, fmt::format("// {}\n{} {{\n{}}}\n", describe_step(step),
                                                    signatures.back(), writer.body())});
  }

  SourceTree tree;
  tree.add("kernels.h", kernels_header(signatures));
  std::vector<std::vector<CpuKernel>> files(kernel_file_count(kernels.size()));
  for (size_t i = 0; i < kernels.size(); ++i) files[i % files.size()].push_back(kernels[i]);
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string source = fmt::format("kernels{}.cpp", i);
    tree.add(source, kernel_file(files[i]));
    tree.jobs.push_back(kernel_job(source, profile));
  }
  if (tree.files.contains("backends/cpu/kernels/blas.h")) tree.libraries.insert("-lopenblas");
  tree.add("instructions.cpp",
           instruction_check(profile, tree.files.contains("backends/cpu/kernels/dots.h")));
  add_host_jobs(tree, {"instructions.cpp", "runtime/cpu/device.cpp", "runtime/cpu/thread_pool.cpp"},
                profile);
  return tree;
}

}  // namespace ingot::cpu
