#include "targets/targets.h"

#include <algorithm>
#include <array>

#include "frontends/yaml_reading.h"
#include "graph/embedded_files.h"
#include "graph/error.h"
#include "graph/files.h"
#include "runtime/cpu/cores.h"
#include "runtime/cpu/features.h"
#include "targets/dot_products.h"
#include "targets/families.h"
#include "targets/processor.h"
#include "targets/this_gpu.h"

namespace ingot {
namespace {

constexpr std::string_view profile_folder = "targets/profiles/";

DeviceProfile builtin_profile(const std::string& name) {
  return parse_profile(embedded_files().at(fmt::format("{}{}.yaml", profile_folder, name)));
}

/// The K1's profile, for registers of this length.
DeviceProfile rvv_profile(int bits) {
  DeviceProfile profile = builtin_profile("spacemit-k1");
  profile.vector_bits = bits;
  profile.register_group = std::min(profile.register_group, 512 / bits);
  profile.toolchain.kernel_flags = {fmt::format("-march=rv64gcv_zvl{}b", bits),
                                    fmt::format("-mrvv-vector-bits={}", bits)};
  return profile;
}

DeviceProfile arm_profile(int part) {
  // Neoverse V1 to V3, and Cortex-X1 to X925.
  constexpr std::array with_four_pipes{0xd40, 0xd4f, 0xd84, 0xd44, 0xd48, 0xd4e, 0xd82, 0xd85};
  if (std::ranges::count(with_four_pipes, part) > 0) return builtin_profile("arm-neoverse-v2");
  constexpr int neoverse_n1 = 0xd0c;
  return builtin_profile(part == neoverse_n1 ? "arm-neoverse-n1" : "arm-cortex-a76");
}

DeviceProfile closest_profile(const Processor& processor) {
  if (rt::has_avx512()) return builtin_profile("x86-avx512");
  if (rt::has_avx2()) return builtin_profile("x86-avx2");
  if (rt::has_neon()) return arm_profile(processor.arm_part);
  if (const int bits = rt::rvv_vector_bits(); bits >= 128 && bits <= 512) return rvv_profile(bits);
  return builtin_profile("portable");
}

/// The best built-in profile that this machine runs, with this machine's caches and cores.
DeviceProfile detect_host() {
  const Processor processor = this_processor();
  DeviceProfile profile = closest_profile(processor);
  profile.name = "host";
  profile.description = "this machine";
  if (!processor.name.empty()) profile.description += fmt::format(" ({})", processor.name);
  profile.workers = available_cores();
  for (const DotProduct& dot : dot_products()) {
    // One that only some cores have would slow the floats, so it has to be asked for.
    if (dot.instruction_set == profile.instruction_set && dot.cores == 0 &&
        (!dot.is_here || dot.is_here()))
      profile.dot_product = dot.name;
  }
  if (processor.l1_bytes > 0) profile.l1_bytes = processor.l1_bytes;
  if (processor.l2_bytes > 0) profile.l2_bytes = processor.l2_bytes;
  DeviceProfile::Toolchain& toolchain = profile.toolchain;
  if (toolchain.kernel_compiler == toolchain.compiler) toolchain.kernel_compiler = "c++";
  toolchain.compiler = "c++";
  profile.emulator.clear();
  return profile;
}

DeviceProfile detect_gpu() {
  std::vector<DeviceProfile> cards;
  for (const std::string& name : builtin_targets()) {
    if (name.starts_with("nvidia-")) cards.push_back(builtin_profile(name));
  }
  return this_gpu(cards);
}

}  // namespace

std::vector<std::string> builtin_targets() {
  std::vector<std::string> names{"host"};
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with(profile_folder)) names.push_back(fs::path(path).stem().string());
  }
  return names;
}

DeviceProfile find_target(const std::string& target) {
  const std::vector<std::string> names = builtin_targets();
  if (target == "host") return detect_host();
  if (target == "cuda") return detect_gpu();
  if (std::ranges::count(names, target) > 0) return builtin_profile(target);
  if (std::error_code ignored; !fs::exists(target, ignored)) {
    std::vector<std::string> all = family_names();
    if (std::ranges::count(all, target) > 0)
      fail("{} is a family of profiles, from which a library chooses as it opens",
           in_quotes(target));
    all.insert(all.begin(), names.begin(), names.end());
    fail("the target {} is neither a file nor one of: {}{}", in_quotes(target),
         fmt::join(all, ", "), did_you_mean(target, {all.begin(), all.end()}));
  }
  return in_context(target, [&] { return parse_profile(read_yaml_text(target)); });
}

}  // namespace ingot
