#include "targets/families.h"

#include <algorithm>

#include "graph/error.h"
#include "graph/format.h"
#include "targets/dot_products.h"
#include "targets/instruction_sets.h"
#include "targets/targets.h"

namespace ingot {
namespace {

struct Member {
  std::string name, profile, dot_product;
};

struct TargetFamily {
  std::string name, description, architecture;
  std::vector<Member> members;
  bool is_for_windows = false;
};

const std::vector<Member> x86_members{{"baseline", "portable", ""},
                                      {"avx2", "x86-avx2", ""},
                                      {"avx-vnni", "x86-avx-vnni", "vnni"},
                                      {"avx512", "x86-avx512", ""},
                                      {"avx512-vnni", "x86-avx512-vnni", "vnni"},
                                      {"amx", "x86-amx", "amx"}};

const std::vector<TargetFamily> families{
    {"x86-64", "every x86-64 processor", "x86_64", x86_members},
    {"windows-x86-64",
     "Windows on every x86-64 processor",
     "x86_64",
     {x86_members.begin(), x86_members.end() - 1},
     true},
    {"arm64",
     "every 64-bit Arm processor",
     "aarch64",
     {{"neon", "arm-neoverse-n1", ""},
      {"sdot", "arm-neoverse-n1", "sdot"},
      {"i8mm", "arm-neoverse-v2", "i8mm"}}},
};

DeviceProfile profile_of(const Member& member, const TargetFamily& family) {
  DeviceProfile profile = find_target(member.profile);
  profile.name = family.name;
  profile.description = family.description;
  profile.variant = member.name;
  profile.dot_product = member.dot_product;
  if (family.is_for_windows) {
    profile.toolchain.compiler = profile.toolchain.kernel_compiler = "zig";
    profile.toolchain.flags = {"-target", "x86_64-windows-gnu", "-g0"};
    profile.emulator = {"wine"};
    return profile;
  }
  const std::string system = family.architecture + "-linux-gnu";
  const bool is_native = family.architecture == host_architecture();
  profile.toolchain.compiler = profile.toolchain.kernel_compiler =
      is_native ? "c++" : system + "-g++";
  profile.emulator = {"qemu-" + family.architecture, "-cpu", "max", "-L", "/usr/" + system};
  if (is_native) profile.emulator.clear();
  return profile;
}

bool runs_here(const DeviceProfile& profile) {
  const DotProduct& dot = dot_product_of(profile);
  const bool emulates_all = profile.instruction_set == "neon" && is_emulated(profile);
  return emulates_all || (has_instructions(profile) && (!dot.is_here || dot.is_here()));
}

}  // namespace

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  std::ranges::transform(families, std::back_inserter(names), &TargetFamily::name);
  return names;
}

std::vector<DeviceProfile> find_variants(const std::string& target) {
  const auto family = std::ranges::find(families, target, &TargetFamily::name);
  if (family == families.end()) return {find_target(target)};
  std::vector<DeviceProfile> variants;
  variants.reserve(family->members.size());
  for (const Member& member : family->members) variants.push_back(profile_of(member, *family));
  return variants;
}

size_t choose_variant(const std::vector<DeviceProfile>& variants, const std::string& cap) {
  std::vector<std::string> names;
  std::ranges::transform(variants, std::back_inserter(names), &DeviceProfile::variant);
  size_t last = cap.empty() ? names.size() - 1 : std::ranges::find(names, cap) - names.begin();
  if (last == names.size())
    fail("there is no variant {}, but only: {}", in_quotes(cap), fmt::join(names, ", "));
  while (last > 0 && !runs_here(variants[last])) --last;
  return last;
}

}  // namespace ingot
