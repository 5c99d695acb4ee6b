// The one place outside their folders that names the backends.
#include "backends/cpu/backend.h"
#include "backends/cuda/backend.h"
#include "backends/triton/backend.h"

namespace ingot {

const Backend& backend_of(const DeviceProfile& profile) {
  static const std::map<std::string, const Backend*> backends{
      {"cpu", &cpu::backend()}, {"cuda", &cuda::backend()}, {"triton", &triton::backend()}};
  return *backends.at(profile.backend);
}

}  // namespace ingot
