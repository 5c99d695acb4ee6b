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

std::string kernel_file(const std::vector<CpuKernel>& kernels, const VariantNames& names) {
  std::set<std::string> headers{"math.h"};
  std::string includes, functions;
  for (const CpuKernel& kernel : kernels) {
    headers.insert(kernel.headers.begin(), kernel.headers.end());
    functions += kernel.text + '\n';
  }
  for (const std::string& header : headers)
    includes += fmt::format("#include \"backends/cpu/kernels/{}\"\n", header);
  return fmt::format(
      "// Kernels. Emitted by ingot.\n{}{}\nnamespace ingot::rt {{\n\n{}}}  // namespace "
      "ingot::rt\n",
      names.preamble(), includes, functions);
}

void add_kernels(Plan& plan, const DeviceProfile& profile, const VariantNames& variant,
                 SourceTree& tree) {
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

  tree.add(variant.file("kernels.h"), kernels_header(signatures));
  std::vector<std::vector<CpuKernel>> files(kernel_file_count(kernels.size()));
  for (size_t i = 0; i < kernels.size(); ++i) files[i % files.size()].push_back(kernels[i]);
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string source = variant.file(fmt::format("kernels{}.cpp", i));
    tree.add(source, kernel_file(files[i], variant));
    tree.jobs.push_back(kernel_job(source, profile));
  }
}

/// What `rt::Variant::missing_instructions` returns.
std::string missing_instructions(const DeviceProfile& profile, bool asks_for_dots) {
  std::string test =
                  fmt::format(fmt::runtime(instruction_set_of(profile).test), profile.vector_bits),
              needs = needed_instructions(profile);
  if (const DotProduct& dot = dot_product_of(profile); asks_for_dots && !dot.test.empty()) {
    test += fmt::format(" && {}", dot.test);
    needs += fmt::format(", and {}", dot.needs);
  }
  return fmt::format(R"({} ? nullptr : "{}")", test, needs);
}

bool differ_only_in_dots(const DeviceProfile& a, const DeviceProfile& b) {
  return a.instruction_set == b.instruction_set && a.vector_pipes == b.vector_pipes;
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

Kernels emit_kernels(std::vector<Variant> variants) {
  Kernels kernels{.processor_header = "runtime/cpu/features.h"};
  SourceTree& tree = kernels.tree;
  const auto multiplies_bytes = [&] { return tree.files.contains("backends/cpu/kernels/dots.h"); };
  for (Variant& variant : variants) {
    const bool is_first = kernels.variants.empty();
    const bool has_code = is_first || multiplies_bytes() ||
                          !differ_only_in_dots(variant.profile, kernels.variants.back().profile);
    if (has_code)
      add_kernels(variant.plan, variant.profile, VariantNames(variant.profile, is_first), tree);
    // In a family the dot product also tells the generations apart.
    const std::string missing =
        missing_instructions(variant.profile, multiplies_bytes() || !is_first);
    kernels.variants.push_back({std::move(variant), has_code, missing});
  }

  const DeviceProfile& first = kernels.variants.front().profile;
  if (tree.files.contains("backends/cpu/kernels/blas.h")) tree.libraries.insert("-lopenblas");
  tree.add("cores.cpp", fmt::format(R"(// Emitted by ingot.
#include "runtime/cpu/able_cores.h"

int ingot::rt::able_cores() {{ return {}; }}
)",
                                    multiplies_bytes() ? dot_product_of(first).cores : 0));
  add_host_jobs(tree, {"cores.cpp", "runtime/cpu/device.cpp", "runtime/cpu/thread_pool.cpp"},
                first);
  return kernels;
}

}  // namespace ingot::cpu
