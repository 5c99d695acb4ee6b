// The keys of an NVIDIA GPU's profile, and their defaults.
#include <cmath>

#include "frontends/spelling.h"
#include "targets/profile_keys.h"

namespace ingot {
namespace {

using Costs = GpuTraits::Costs;
template <class Member>
using KeyedMembers = std::map<std::string, Member>;

const KeyedMembers<std::optional<bool> GpuTraits::*> feature_keys{
    {"warpgroups", &GpuTraits::warpgroups}, {"overlap", &GpuTraits::overlap}};

const KeyedMembers<int GpuTraits::*> limit_keys{
    {"registers", &GpuTraits::registers},
    {"threads", &GpuTraits::threads},
    {"reserved_shared_bytes", &GpuTraits::reserved_shared_bytes},
    {"f32_lanes", &GpuTraits::f32_lanes}};

const KeyedMembers<double Costs::*> cost_keys{{"start", &Costs::start},
                                              {"step_element", &Costs::step_element},
                                              {"step_line", &Costs::step_line},
                                              {"end_element", &Costs::end_element},
                                              {"cluster_sum", &Costs::cluster_sum},
                                              {"narrow_start", &Costs::narrow_start},
                                              {"narrow_round", &Costs::narrow_round},
                                              {"narrow_line", &Costs::narrow_line},
                                              {"narrow_element", &Costs::narrow_element},
                                              {"chain_flop", &Costs::chain_flop},
                                              {"byte", &Costs::byte},
                                              {"kernel", &Costs::kernel}};

template <class Owner, class Member, class Read>
void read_optional_map(const YAML::Node& map, const KeyedMembers<Member>& members, Owner& owner,
                       Read read) {
  if (!map || map.IsNull()) return;
  check_keys(map, keys_of(members));
  for (const auto& [key, member] : members) {
    if (find_key(map, key)) owner.*member = read(map, key);
  }
}

template <class Owner, class Member>
std::map<std::string, std::string> unusual_entries(const KeyedMembers<Member>& members,
                                                   const Owner& owner) {
  std::map<std::string, std::string> entries;
  for (const auto& [key, member] : members) {
    if (owner.*member != Owner{}.*member)
      entries[key] = fmt::to_string(*std::optional(owner.*member));
  }
  return entries;
}

void read_memories(const YAML::Node& root, DeviceProfile& profile) {
  const YAML::Node caches = required(root, "cache_bytes");
  check_keys(caches, {"l1", "l2"});
  if (caches["l1"] && root["shared_bytes"])
    fail_at(caches["l1"], "for a GPU, l1 is another name of shared_bytes; give only one of them");
  profile.gpu.shared_bytes = caches["l1"]
                                 ? integer_between(caches, "l1", 4096, int64_t{1} << 30)
                                 : integer_between(root, "shared_bytes", 4096, int64_t{1} << 30);
  profile.l2_bytes = integer_between(caches, "l2", 4096, int64_t{1} << 32);
}

void read_gpu(const YAML::Node& root, DeviceProfile& profile) {
  const YAML::Node set = required(root, "instruction_set");
  profile.instruction_set = lower_case(as_text(set));
  if (!profile.instruction_set.starts_with("sm_") || !is_identifier(profile.instruction_set))
    fail_at(set, "a CUDA instruction set is written as in sm_90a");
  read_vectors(root, 128, profile);
  read_memories(root, profile);
  read_optional_map(
      root["features"], feature_keys, profile.gpu,
      [](const YAML::Node& map, const std::string& key) { return as_flag(required(map, key)); });
  read_optional_map(
      root["limits"], limit_keys, profile.gpu, [](const YAML::Node& map, const std::string& key) {
        return static_cast<int>(integer_between(map, key, key == "threads" ? 1024 : 1, 1 << 20));
      });
  read_optional_map(root["costs"], cost_keys, profile.gpu.costs,
                    [](const YAML::Node& map, const std::string& key) {
                      const double cost = as_number(required(map, key));
                      if (!(cost >= 1e-12 && cost <= 1e6))
                        fail_at(map[key], "a cost is from 1e-12 to 1e6 microseconds");
                      return cost;
                    });
  read_peak_and_toolchain(root, profile);
}

void write_gpu(MapWriter& out, const DeviceProfile& profile) {
  write_vectors(out, profile);
  out.entry("workers", profile.workers);
  out.entry("shared_bytes", profile.gpu.shared_bytes);
  out.map("cache_bytes", {{"l2", std::to_string(profile.l2_bytes)}});
  out.map("features", unusual_entries(feature_keys, profile.gpu));
  out.map("limits", unusual_entries(limit_keys, profile.gpu));
  out.map("costs", unusual_entries(cost_keys, profile.gpu.costs));
  write_peak_and_toolchain(out, profile);
}

}  // namespace

int DeviceProfile::generation() const {
  return static_cast<int>(std::strtol(instruction_set.c_str() + std::size("sm"), nullptr, 10));
}

bool DeviceProfile::has_warpgroups() const {
  return gpu.warpgroups.value_or(instruction_set == "sm_90a");
}
bool DeviceProfile::overlaps_kernels() const { return gpu.overlap.value_or(generation() >= 90); }

int DeviceProfile::f32_lanes() const {
  if (gpu.f32_lanes != 0) return gpu.f32_lanes;
  return generation() == 80 ? 64 : 128;
}

ProfileForm gpu_profile_form() {
  return {"cuda",
          {"instruction_set", "vector_bits", "vector_registers", "shared_bytes", "cache_bytes",
           "features", "limits", "costs", "peak", "toolchain"},
          read_gpu,
          write_gpu};
}

}  // namespace ingot
