#include "backends/device_profile.h"

#include <yaml-cpp/yaml.h>

#include <bit>

#include "backends/instruction_sets.h"
#include "frontends/yaml_reading.h"
#include "graph/error.h"

namespace ingot {
namespace {

using Backend = DeviceProfile::Backend;

constexpr std::array<std::string_view, 3> backend_names{"cpu", "cuda", "triton"};

int64_t integer_between(const YAML::Node& map, std::string_view key, int64_t least, int64_t most) {
  const YAML::Node node = required(map, key);
  const int64_t value = as_integer(node);
  if (value < least || value > most)
    fail_at(node, fmt::format("{} is {}, but must be from {} to {}", key, value, least, most));
  return value;
}

int power_of_two_between(const YAML::Node& map, std::string_view key, int least, int most) {
  const auto value = static_cast<unsigned>(integer_between(map, key, least, most));
  if (!std::has_single_bit(value))
    fail_at(required(map, key), fmt::format("{} is {}, but must be a power of two", key, value));
  return static_cast<int>(value);
}

std::string one_of(const YAML::Node& node, std::string_view what,
                   const std::vector<std::string_view>& known) {
  std::string text = lower_case(as_text(node));
  if (std::ranges::count(known, text) == 0) {
    fail_at(node, fmt::format("{} is no {} (they are: {}){}", in_quotes(text), what,
                              fmt::join(known, ", "), did_you_mean(text, known)));
  }
  return text;
}

std::vector<std::string> read_words(const YAML::Node& node) {
  if (!node || node.IsNull()) return {};
  if (!node.IsSequence()) fail_at(node, "this must be a list of words, as in [-O2, -g]");
  std::vector<std::string> words;
  for (const YAML::Node& word : node) words.push_back(as_text(word));
  return words;
}

DeviceProfile::Toolchain read_toolchain(const YAML::Node& node) {
  check_keys(node, {"compiler", "flags", "kernel_compiler", "kernel_flags"});
  const std::string compiler = as_text(required(node, "compiler"));
  return {compiler, read_words(node["flags"]),
          node["kernel_compiler"] ? as_text(required(node, "kernel_compiler")) : compiler,
          read_words(node["kernel_flags"])};
}

/// Returns the bits of its vectors, or 0 if chips differ.
int read_instruction_set(const YAML::Node& node, DeviceProfile& profile) {
  if (profile.backend == Backend::cuda) {
    profile.instruction_set = lower_case(as_text(node));
    if (!profile.instruction_set.starts_with("sm_") || !is_identifier(profile.instruction_set))
      fail_at(node, "a CUDA instruction set is written as in sm_90a");
    return 128;
  }
  std::vector<std::string_view> names;
  for (const InstructionSet& set : instruction_sets()) names.push_back(set.name);
  profile.instruction_set = one_of(node, "instruction set", names);
  return instruction_set_of(profile).vector_bits;
}

void read_vectors(const YAML::Node& root, DeviceProfile& profile) {
  constexpr int widest_pack = 512;
  const int bits = read_instruction_set(required(root, "instruction_set"), profile);
  if (bits != 0 && as_integer(required(root, "vector_bits")) != bits)
    fail_at(root["vector_bits"],
            fmt::format("{} has vectors of {} bits", profile.instruction_set, bits));
  profile.vector_bits = power_of_two_between(root, "vector_bits", 128, widest_pack);
  profile.vector_registers = static_cast<int>(integer_between(root, "vector_registers", 8, 256));
  if (root["register_group"]) {
    const int most = std::min(widest_pack / profile.vector_bits, profile.vector_registers / 8);
    profile.register_group = power_of_two_between(root, "register_group", 1, bits == 0 ? most : 1);
  }
  if (root["vector_pipes"])
    profile.vector_pipes = static_cast<int>(integer_between(root, "vector_pipes", 1, 8));
}

void read_chip(const YAML::Node& root, DeviceProfile& profile) {
  read_vectors(root, profile);
  const YAML::Node caches = required(root, "cache_bytes");
  check_keys(caches, {"l1", "l2"});
  profile.l1_bytes = integer_between(caches, "l1", 4096, int64_t{1} << 30);
  profile.l2_bytes = integer_between(caches, "l2", 4096, int64_t{1} << 32);
  if (const YAML::Node peak = root["peak"]) {
    check_keys(peak, {"gflops", "gbytes_per_second"});
    profile.peak_gflops = as_number(required(peak, "gflops"));
    profile.peak_gbytes_per_second = as_number(required(peak, "gbytes_per_second"));
    if (!(profile.peak_gflops > 0 && profile.peak_gbytes_per_second > 0))
      fail_at(peak, "peak rates must be above 0");
  }
  profile.toolchain = read_toolchain(required(root, "toolchain"));
  profile.emulator = read_words(root["emulator"]);
}

DeviceProfile::Triton read_triton(const YAML::Node& root) {
  const YAML::Node device = required(root, "device"), buffer = required(root, "buffer");
  if (!is_identifier(as_text(device)))
    fail_at(device, "a device is written as PyTorch names it, as in npu or cuda");
  check_keys(buffer, {"bytes", "stages", "alignment", "matrix_alignment"});
  return {
      lower_case(as_text(device)),
      static_cast<int>(integer_between(root, "matrix_workers", 1, 4096)),
      integer_between(buffer, "bytes", 32 << 10, 16 << 20),
      static_cast<int>(integer_between(buffer, "stages", 1, 4)),
      power_of_two_between(buffer, "alignment", 1, 64),
      static_cast<int>(integer_between(root, "max_grid", 1, INT32_MAX)),
      buffer["matrix_alignment"] ? power_of_two_between(buffer, "matrix_alignment", 1, 1024) : 0};
}

/// With no backend, those of all.
std::vector<std::string_view> known_keys(std::optional<Backend> backend) {
  std::vector<std::string_view> keys{"version", "name", "description", "backend", "workers"};
  if (backend != Backend::triton) {
    keys.insert(keys.end(), {"instruction_set", "vector_bits", "vector_registers", "cache_bytes",
                             "peak", "toolchain"});
  }
  if (backend.value_or(Backend::cpu) == Backend::cpu)
    keys.insert(keys.end(), {"register_group", "vector_pipes", "emulator"});
  if (backend.value_or(Backend::triton) == Backend::triton)
    keys.insert(keys.end(), {"device", "matrix_workers", "buffer", "max_grid"});
  return keys;
}

class MapWriter {
 public:
  MapWriter() { out_ << YAML::BeginMap; }

  void entry(const char* key, const auto& value) {
    out_ << YAML::Key << key << YAML::Value << value;
  }
  void words(const char* key, const std::vector<std::string>& list) {
    if (!list.empty()) out_ << YAML::Key << key << YAML::Value << YAML::Flow << list;
  }
  void begin_map(const char* key, YAML::EMITTER_MANIP style = YAML::Flow) {
    out_ << YAML::Key << key << YAML::Value << style << YAML::BeginMap;
  }
  void end_map() { out_ << YAML::EndMap; }
  std::string finish() {
    end_map();
    return std::string(out_.c_str()) + '\n';
  }

 private:
  YAML::Emitter out_;
};

void write_chip(MapWriter& out, const DeviceProfile& profile) {
  out.entry("instruction_set", profile.instruction_set);
  out.entry("vector_bits", profile.vector_bits);
  out.entry("vector_registers", profile.vector_registers);
  if (profile.register_group != 1) out.entry("register_group", profile.register_group);
  if (profile.backend == Backend::cpu) out.entry("vector_pipes", profile.vector_pipes);
  out.entry("workers", profile.workers);
  out.begin_map("cache_bytes");
  out.entry("l1", profile.l1_bytes);
  out.entry("l2", profile.l2_bytes);
  out.end_map();
  if (profile.peak_gflops > 0) {
    out.begin_map("peak");
    out.entry("gflops", fmt::format("{}", profile.peak_gflops));
    out.entry("gbytes_per_second", fmt::format("{}", profile.peak_gbytes_per_second));
    out.end_map();
  }
  const DeviceProfile::Toolchain& toolchain = profile.toolchain;
  out.begin_map("toolchain", YAML::Block);
  out.entry("compiler", toolchain.compiler);
  out.words("flags", toolchain.flags);
  if (toolchain.kernel_compiler != toolchain.compiler)
    out.entry("kernel_compiler", toolchain.kernel_compiler);
  out.words("kernel_flags", toolchain.kernel_flags);
  out.end_map();
  out.words("emulator", profile.emulator);
}

void write_triton(MapWriter& out, const DeviceProfile& profile) {
  const DeviceProfile::Triton& triton = profile.triton;
  out.entry("device", triton.device);
  out.entry("workers", profile.workers);
  out.entry("matrix_workers", triton.matrix_workers);
  out.begin_map("buffer");
  out.entry("bytes", triton.buffer_bytes);
  out.entry("stages", triton.stages);
  out.entry("alignment", triton.alignment);
  if (triton.matrix_alignment != 0) out.entry("matrix_alignment", triton.matrix_alignment);
  out.end_map();
  out.entry("max_grid", triton.max_grid);
}

}  // namespace

std::string to_string(Backend backend) {
  return std::string(backend_names.at(static_cast<size_t>(backend)));
}

DeviceProfile parse_profile(std::string_view yaml) {
  const YAML::Node root = parse_yaml(yaml);
  if (!root.IsMap()) fail("a profile is a YAML map; `ingot targets host` prints one");
  if (!root["version"] || !root["backend"]) check_keys(root, known_keys(std::nullopt));
  if (const int64_t version = as_integer(required(root, "version"));
      version != DeviceProfile::format_version) {
    fail_at(root["version"], fmt::format("this ingot reads profiles of version {}, not {}",
                                         DeviceProfile::format_version, version));
  }

  DeviceProfile profile;
  const std::string backend =
      one_of(required(root, "backend"), "backend", {backend_names.begin(), backend_names.end()});
  profile.backend =
      static_cast<Backend>(std::ranges::find(backend_names, backend) - backend_names.begin());
  check_keys(root, known_keys(profile.backend));
  profile.name = as_text(required(root, "name"));
  if (const YAML::Node text = root["description"]; text && !text.IsNull())
    profile.description = as_text(text);
  profile.workers = static_cast<int>(integer_between(root, "workers", 1, 4096));
  if (profile.backend == Backend::triton) {
    profile.instruction_set = backend;
    profile.triton = read_triton(root);
  } else {
    read_chip(root, profile);
  }
  return profile;
}

std::string to_yaml(const DeviceProfile& profile) {
  MapWriter out;
  out.entry("version", DeviceProfile::format_version);
  out.entry("name", profile.name);
  if (!profile.description.empty()) out.entry("description", profile.description);
  out.entry("backend", to_string(profile.backend));
  (profile.backend == Backend::triton ? write_triton : write_chip)(out, profile);
  return out.finish();
}

}  // namespace ingot
