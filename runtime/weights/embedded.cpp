// Weights inside the library, which the loader has mapped.
#include "runtime/weights.h"

namespace ingot::rt {

ingot_status HostWeights::open(const char* path, ingot_error* error) {
  if (path) {
    return report(error, INGOT_INVALID_ARGUMENT,
                  "this library holds its weights, so it takes no file of them; compile it with "
                  "--replaceable");
  }
  data_ = held_by_library();
  bytes_ = ingot_weights_place[1];
  return INGOT_OK;
}

void HostWeights::close() const {}

}  // namespace ingot::rt
