// Reading and writing the keys of a profile.
#pragma once

#include "frontends/yaml_reading.h"
#include "graph/error.h"
#include "targets/device_profile.h"

namespace ingot {

/// The keys that the profiles of one backend have beyond the common ones.
struct ProfileForm {
  std::string_view backend;
  std::vector<std::string_view> keys;
  void (*read)(const YAML::Node& root, DeviceProfile& profile);
  void (*write)(class MapWriter& out, const DeviceProfile& profile);
};

ProfileForm cpu_profile_form();
ProfileForm gpu_profile_form();
ProfileForm triton_profile_form();

int64_t integer_between(const YAML::Node& map, std::string_view key, int64_t least, int64_t most);
int power_of_two_between(const YAML::Node& map, std::string_view key, int least, int most);
std::string one_of(const YAML::Node& node, std::string_view what,
                   const std::vector<std::string_view>& known);
std::vector<std::string> read_words(const YAML::Node& node);

class MapWriter {
 public:
  MapWriter() { out_ << YAML::BeginMap; }

  void entry(const char* key, const auto& value) {
    out_ << YAML::Key << key << YAML::Value << value;
  }
  void words(const char* key, const std::vector<std::string>& list) {
    if (!list.empty()) out_ << YAML::Key << key << YAML::Value << YAML::Flow << list;
  }
  /// As one line, unless there are no entries.
  void map(const char* key, const std::map<std::string, std::string>& entries) {
    if (!entries.empty()) out_ << YAML::Key << key << YAML::Value << YAML::Flow << entries;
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

// What CPUs and GPUs share. `own_bits` are those of the instruction set, or 0 if chips differ.
void read_vectors(const YAML::Node& root, int own_bits, DeviceProfile& profile);
void write_vectors(MapWriter& out, const DeviceProfile& profile);
void read_peak_and_toolchain(const YAML::Node& root, DeviceProfile& profile);
void write_peak_and_toolchain(MapWriter& out, const DeviceProfile& profile);

}  // namespace ingot
