#include "targets/profile_keys.h"

#include <bit>

namespace ingot {
namespace {

DeviceProfile::Toolchain read_toolchain(const YAML::Node& node) {
  check_keys(node, {"compiler", "flags", "kernel_compiler", "kernel_flags"});
  const std::string compiler = as_text(required(node, "compiler"));
  return {compiler, read_words(node["flags"]),
          node["kernel_compiler"] ? as_text(required(node, "kernel_compiler")) : compiler,
          read_words(node["kernel_flags"])};
}

}  // namespace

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

void read_vectors(const YAML::Node& root, int own_bits, DeviceProfile& profile) {
  if (own_bits != 0 && as_integer(required(root, "vector_bits")) != own_bits)
    fail_at(root["vector_bits"],
            fmt::format("{} has vectors of {} bits", profile.instruction_set, own_bits));
  profile.vector_bits = power_of_two_between(root, "vector_bits", 128, DeviceProfile::widest_pack);
  profile.vector_registers = static_cast<int>(integer_between(root, "vector_registers", 8, 256));
}

void write_vectors(MapWriter& out, const DeviceProfile& profile) {
  out.entry("instruction_set", profile.instruction_set);
  out.entry("vector_bits", profile.vector_bits);
  out.entry("vector_registers", profile.vector_registers);
}

void read_peak_and_toolchain(const YAML::Node& root, DeviceProfile& profile) {
  if (const YAML::Node peak = root["peak"]) {
    check_keys(peak, {"gflops", "gbytes_per_second", "int8_gops"});
    if (const YAML::Node integers = peak["int8_gops"]) profile.peak_int8_gops = as_number(integers);
    profile.peak_gflops = as_number(required(peak, "gflops"));
    profile.peak_gbytes_per_second = as_number(required(peak, "gbytes_per_second"));
    if (!(profile.peak_gflops > 0 && profile.peak_gbytes_per_second > 0 &&
          profile.peak_int8_gops >= 0))
      fail_at(peak, "peak rates must be above 0");
  }
  profile.toolchain = read_toolchain(required(root, "toolchain"));
}

void write_peak_and_toolchain(MapWriter& out, const DeviceProfile& profile) {
  if (profile.peak_gflops > 0) {
    out.begin_map("peak");
    out.entry("gflops", fmt::format("{}", profile.peak_gflops));
    out.entry("gbytes_per_second", fmt::format("{}", profile.peak_gbytes_per_second));
    if (profile.peak_int8_gops > 0)
      out.entry("int8_gops", fmt::format("{}", profile.peak_int8_gops));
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
}

}  // namespace ingot
