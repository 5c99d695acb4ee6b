// The keys of the profile of a device that runs Triton.
#include "targets/profile_keys.h"

namespace ingot {
namespace {

void read_triton(const YAML::Node& root, DeviceProfile& profile) {
  const YAML::Node device = required(root, "device"), buffer = required(root, "buffer");
  if (!is_identifier(as_text(device)))
    fail_at(device, "a device is written as PyTorch names it, as in npu or cuda");
  check_keys(buffer, {"bytes", "stages", "alignment", "matrix_alignment"});
  profile.instruction_set = profile.backend;
  profile.triton = {
      lower_case(as_text(device)),
      static_cast<int>(integer_between(root, "matrix_workers", 1, 4096)),
      integer_between(buffer, "bytes", 32 << 10, 16 << 20),
      static_cast<int>(integer_between(buffer, "stages", 1, 4)),
      power_of_two_between(buffer, "alignment", 1, 64),
      static_cast<int>(integer_between(root, "max_grid", 1, INT32_MAX)),
      buffer["matrix_alignment"] ? power_of_two_between(buffer, "matrix_alignment", 1, 1024) : 0};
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

ProfileForm triton_profile_form() {
  return {"triton", {"device", "matrix_workers", "buffer", "max_grid"}, read_triton, write_triton};
}

}  // namespace ingot
