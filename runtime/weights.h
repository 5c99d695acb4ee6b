// The weights in the host's memory. An artifact links one of the files in weights/.
#pragma once

#include "runtime/status.h"

/// The distance from here to what the library holds, and its bytes.
extern "C" const int64_t ingot_weights_place[2];

namespace ingot::rt {

/// The weights, or else a `WeightsHeader` and the name of their file.
inline const char* held_by_library() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it lies in another object.
  return reinterpret_cast<const char*>(reinterpret_cast<intptr_t>(ingot_weights_place) +
                                       ingot_weights_place[0]);
}

class HostWeights {
 public:
  HostWeights() = default;
  HostWeights(const HostWeights&) = delete;
  HostWeights& operator=(const HostWeights&) = delete;
  ~HostWeights() { close(); }

  /// `path` is null for the usual place.
  ingot_status open(const char* path, ingot_error* error);
  const char* data() const { return data_; }
  size_t bytes() const { return bytes_; }

 private:
  void close() const;

  const char* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace ingot::rt
