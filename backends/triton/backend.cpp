#include "backends/triton/backend.h"

#include "backends/triton/module.h"

namespace ingot::triton {
namespace {

class TritonBackend final : public Backend {
 public:
  Emitted emit(Plan plan, const DeviceProfile& profile, const EmitOptions& options) const override {
    if (options.also_static)
      fail("{} takes a Python module, so there is no static library", in_quotes(profile.name));
    if (!plan.states.empty())
      fail("{} takes a Python module, which keeps no state; compile it without",
           in_quotes(profile.name));
    return emit_module(std::move(plan), profile, options.name);
  }

  std::string main_file(const std::string& name, const DeviceProfile& /*profile*/) const override {
    return module_file(name);
  }

  std::optional<OutsideRunner> outside_runner(const DeviceProfile& profile,
                                              const std::string& /*name*/) const override {
    constexpr const char* python = "python3";
    return OutsideRunner{
        .starter = {python},
        .files = {std::string(runner_script)},
        .manner = "in Python",
        .why_not_timed =
            fmt::format("{} is a Triton target, which ingot does not time; on its device, `{} {} "
                        "--inputs FOLDER --seconds 1` in the artifact's folder does",
                        in_quotes(profile.name), python, runner_script),
        .is_native = false,
        .probe = {"-c",
                  "from importlib.util import find_spec\n"
                  "raise SystemExit(not all(map(find_spec, ['triton', 'torch', 'numpy'])))"},
        .needs = "the Python packages triton, torch and numpy"};
  }
};

}  // namespace

const Backend& backend() {
  static const TritonBackend one;
  return one;
}

}  // namespace ingot::triton
