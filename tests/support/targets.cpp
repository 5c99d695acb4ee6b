#include "tests/support/targets.h"

#include <dlfcn.h>

#include "artifact/build/process.h"
#include "artifact/manifest.h"
#include "artifact/outside_run.h"
#include "artifact/usability.h"
#include "targets/dot_products.h"
#include "targets/instruction_sets.h"
#include "targets/targets.h"

namespace ingot::test {

namespace {

std::string saved(const DeviceProfile& profile) {
  static const TemporaryFolder folder;
  const fs::path path = folder.path() / (profile.name + ".yaml");
  write_file(path, to_yaml(profile));
  return path;
}

/// A profile with a software model of its dot product.
DeviceProfile with_modelled_dots(DeviceProfile profile) {
  if (profile.instruction_set == "rvv") {
    static const TemporaryFolder folder;
    const fs::path model = folder.path() / "model.so",
                   source = INGOT_SOURCE_DIR "/tests/support/vmadot_model.c";
    run_command({profile.toolchain.compiler, "-x", "c", "-O1", "-shared", "-fPIC",
                 "-Wa,-march=rv64gcv", "-mno-riscv-attribute", source, "-o", model},
                folder.path());
    profile.emulator.insert(profile.emulator.end(), {"-E", "LD_PRELOAD=" + model.string()});
    return profile;
  }
  if (!has_instructions(profile)) {
    profile = find_target(runnable("x86-avx512"));
    profile.dot_product = "vnni";
  }
  profile.toolchain.flags = {"-include", INGOT_SOURCE_DIR "/tests/support/all_features.h"};
  profile.toolchain.kernel_flags.insert(
      profile.toolchain.kernel_flags.end(),
      {"-include", INGOT_SOURCE_DIR "/tests/support/x86_bytes.h"});
  return profile;
}

}  // namespace

std::string runnable(const std::string& target) {
#ifdef INGOT_SANITIZE
  if (target == "x86-avx2") return INGOT_SOURCE_DIR "/tests/support/sanitized.yaml";
#endif
  const DeviceProfile profile = find_target(target);
  const bool needs_model = (profile.dot_product == "vnni" || profile.dot_product == "vmadot") &&
                           !dot_product_of(profile).is_here();
  if (needs_model && missing_toolchain(target).empty()) return saved(with_modelled_dots(profile));
  const bool needs_stand_in = target == "x86-avx512" && !has_instructions(profile);
  return needs_stand_in ? INGOT_BINARY_DIR "/tests/emulated-avx512.yaml" : target;
}

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library ? dlsym(library, name) : nullptr;
}

bool has_gpu() {
  const auto start = reinterpret_cast<int (*)(unsigned)>(driver_symbol("cuInit"));
  return start && start(0) == 0;
}

bool has_triton() {
  return missing_for_runner(outside_runner(find_target("ascend-910b")).value()).empty();
}

bool is_at_hand(const std::string& target) {
  const DeviceProfile profile = find_target(target);
  if (profile.backend == "cpu")
    return (profile.instruction_set == find_target("host").instruction_set &&
            (profile.dot_product.empty() ||
             profile.dot_product == find_target("host").dot_product)) ||
           (target == "x86-avx2" && runnable(target) != target);
  return (profile.backend == "cuda" || profile.triton.device == "cuda") && has_gpu();
}

std::string missing_toolchain(const std::string& target) {
  const DeviceProfile profile = find_target(target);
  if (profile.backend == "triton") {
    const bool lacks_gpu = profile.triton.device == "cuda" && !has_gpu();
    return lacks_gpu ? "there is no GPU; the interpreter runs these kernels for ascend-910b" : "";
  }
  if (profile.dot_product == "amx" && !dot_product_of(profile).is_here())
    return "this processor has no AMX, and nothing here emulates it";
  if (profile.instruction_set.starts_with("avx") && !has_instructions(find_target("x86-avx2")))
    return "this processor has no AVX2";
  for (const std::string& compiler :
       {profile.toolchain.compiler, profile.toolchain.kernel_compiler}) {
    if (!find_program(compiler)) return compiler + " is not installed";
  }
  return "";
}

std::string reason_to_skip(const Artifact& artifact) {
  const DeviceProfile target = read_manifest(artifact.folder()).target;
  if (target.backend == "triton")
    return has_triton() ? "" : "compiled, but python3 has no Triton to run it with";
  if (is_emulated(target) && !find_program(target.emulator.front()))
    return "compiled, but the emulator is not installed";
  if (target.backend != "cuda") return "";
  // Only the lack of a GPU is an excuse: with one, a failure to load must fail the test.
  return has_gpu() ? "" : "compiled, but there is no GPU to run it on";
}

std::string target_test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace ingot::test
