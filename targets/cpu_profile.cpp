// The keys of a CPU's profile.
#include "targets/dot_products.h"
#include "targets/instruction_sets.h"
#include "targets/profile_keys.h"

namespace ingot {
namespace {

void read_dot_product(const YAML::Node& node, DeviceProfile& profile) {
  std::vector<std::string_view> names;
  for (const DotProduct& dot : dot_products()) {
    if (dot.instruction_set == profile.instruction_set && !dot.name.empty())
      names.push_back(dot.name);
  }
  if (names.empty()) fail_at(node, "this instruction set has no further dot products");
  profile.dot_product = one_of(node, "dot product", names);
  if (profile.dot_product == "vmadot" &&
      (profile.vector_bits != 256 || profile.register_group != 2))
    fail_at(node, "vmadot needs registers of 256 bits, in groups of 2");
}

void read_cpu(const YAML::Node& root, DeviceProfile& profile) {
  std::vector<std::string_view> names;
  for (const InstructionSet& set : instruction_sets()) names.push_back(set.name);
  profile.instruction_set = one_of(required(root, "instruction_set"), "instruction set", names);
  const int bits = instruction_set_of(profile).vector_bits;
  read_vectors(root, bits, profile);
  if (root["register_group"]) {
    const int most =
        std::min(DeviceProfile::widest_pack / profile.vector_bits, profile.vector_registers / 8);
    profile.register_group = power_of_two_between(root, "register_group", 1, bits == 0 ? most : 1);
  }
  if (const YAML::Node dot = root["dot_product"]) read_dot_product(dot, profile);
  if (root["vector_pipes"])
    profile.vector_pipes = static_cast<int>(integer_between(root, "vector_pipes", 1, 8));
  const YAML::Node caches = required(root, "cache_bytes");
  check_keys(caches, {"l1", "l2"});
  profile.l1_bytes = integer_between(caches, "l1", 4096, int64_t{1} << 30);
  profile.l2_bytes = integer_between(caches, "l2", 4096, int64_t{1} << 32);
  read_peak_and_toolchain(root, profile);
  profile.emulator = read_words(root["emulator"]);
}

void write_cpu(MapWriter& out, const DeviceProfile& profile) {
  write_vectors(out, profile);
  if (profile.register_group != 1) out.entry("register_group", profile.register_group);
  if (!profile.dot_product.empty()) out.entry("dot_product", profile.dot_product);
  out.entry("vector_pipes", profile.vector_pipes);
  out.entry("workers", profile.workers);
  out.begin_map("cache_bytes");
  out.entry("l1", profile.l1_bytes);
  out.entry("l2", profile.l2_bytes);
  out.end_map();
  write_peak_and_toolchain(out, profile);
  out.words("emulator", profile.emulator);
}

}  // namespace

ProfileForm cpu_profile_form() {
  return {"cpu",
          {"instruction_set", "vector_bits", "vector_registers", "register_group", "dot_product",
           "vector_pipes", "cache_bytes", "peak", "toolchain", "emulator"},
          read_cpu,
          write_cpu};
}

}  // namespace ingot
