// The weights in the host's memory. An artifact links one of the files in weights/.
#pragma once

#include "runtime/status.h"

/// What the library holds: the weights, or else a `WeightsHeader` and the name of their file.
extern "C" const char ingot_weights_begin[], ingot_weights_end[];

namespace ingot::rt {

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
