#include "targets/device_profile.h"

#include "targets/profile_keys.h"

namespace ingot {
namespace {

const std::vector<ProfileForm>& profile_forms() {
  static const std::vector forms{cpu_profile_form(), gpu_profile_form(), triton_profile_form()};
  return forms;
}

const ProfileForm& form_of(const DeviceProfile& profile) {
  const auto form = std::ranges::find(profile_forms(), profile.backend, &ProfileForm::backend);
  expect(form != profile_forms().end(), "a known backend");
  return *form;
}

std::vector<std::string_view> keys_of_any(const std::vector<ProfileForm>& forms) {
  std::vector<std::string_view> keys{"version", "name", "description", "backend", "workers"};
  for (const ProfileForm& form : forms) {
    std::ranges::copy_if(form.keys, std::back_inserter(keys),
                         [&](std::string_view key) { return std::ranges::count(keys, key) == 0; });
  }
  return keys;
}

}  // namespace

bool DeviceProfile::Toolchain::is_zig() const {
  return compiler == "zig" || compiler.ends_with("/zig");
}

bool DeviceProfile::Toolchain::is_for_windows() const {
  return is_zig() && std::ranges::count(flags, "x86_64-windows-gnu") > 0;
}

std::vector<std::string> DeviceProfile::Toolchain::command(
    const std::vector<std::string>& arguments) const {
  std::vector<std::string> words{compiler};
  if (is_zig()) words.emplace_back("c++");
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

DeviceProfile parse_profile(std::string_view yaml) {
  const YAML::Node root = parse_yaml(yaml);
  if (!root.IsMap()) fail("a profile is a YAML map; `ingot targets host` prints one");
  if (!root["version"] || !root["backend"]) check_keys(root, keys_of_any(profile_forms()));
  if (const int64_t version = as_integer(required(root, "version"));
      version != DeviceProfile::format_version) {
    fail_at(root["version"], fmt::format("this ingot reads profiles of version {}, not {}",
                                         DeviceProfile::format_version, version));
  }

  std::vector<std::string_view> backends;
  for (const ProfileForm& form : profile_forms()) backends.push_back(form.backend);
  DeviceProfile profile;
  profile.backend = one_of(required(root, "backend"), "backend", backends);
  check_keys(root, keys_of_any({form_of(profile)}));
  profile.name = as_text(required(root, "name"));
  if (const YAML::Node text = root["description"]; text && !text.IsNull())
    profile.description = as_text(text);
  profile.workers = static_cast<int>(integer_between(root, "workers", 1, 4096));
  form_of(profile).read(root, profile);
  return profile;
}

std::string to_yaml(const DeviceProfile& profile) {
  MapWriter out;
  out.entry("version", DeviceProfile::format_version);
  out.entry("name", profile.name);
  if (!profile.description.empty()) out.entry("description", profile.description);
  out.entry("backend", profile.backend);
  form_of(profile).write(out, profile);
  return out.finish();
}

}  // namespace ingot
