#include "targets/targets.h"

#include "artifact/usability.h"
#include "cli/commands.h"
#include "graph/format.h"
#include "profiler/ceilings.h"
#include "targets/families.h"

namespace ingot::cli {
namespace {

void list_targets() {
  for (const std::string& name : builtin_targets()) {
    const DeviceProfile profile = find_target(name);
    fmt::print("{:<16} {:<9} {} [{}]\n", name, profile.instruction_set, profile.description,
               usability(profile));
  }
  for (const std::string& name : family_names()) {
    const std::vector<DeviceProfile> variants = find_variants(name);
    std::vector<std::string> names;
    std::ranges::transform(variants, std::back_inserter(names), &DeviceProfile::variant);
    fmt::print("{:<16} {:<9} {}, in one library: {} [{}]\n", name, "family",
               variants.front().description, fmt::join(names, ", "), usability(variants.front()));
  }
}

struct TargetsArguments {
  std::string target;
  bool measure = false;
};

}  // namespace

void add_targets(CLI::App& app) {
  const auto arguments = std::make_shared<TargetsArguments>();
  CLI::App& command = *app.add_subcommand("targets", "List the device profiles, or print one");
  CLI::Option* target =
      command.add_option("PROFILE", arguments->target, "A built-in name, or a YAML file to check")
          ->type_name("");
  command
      .add_flag("--measure", arguments->measure,
                "Fill in `peak` with what one core of this machine reaches")
      ->needs(target);
  command.footer(
      "Example: ingot targets host --measure > mine.yaml, then ingot compile --target mine.yaml");
  command.callback([arguments] {
    if (arguments->target.empty()) return list_targets();
    if (const auto variants = find_variants(arguments->target);
        variants.size() > 1 && !arguments->measure) {
      for (const DeviceProfile& one : variants)
        fmt::print("--- # {}\n{}", one.variant, to_yaml(one));
      return;
    }
    const DeviceProfile profile = find_target(arguments->target);
    fmt::print("{}", to_yaml(arguments->measure ? with_measured_peak(profile) : profile));
  });
}

}  // namespace ingot::cli
