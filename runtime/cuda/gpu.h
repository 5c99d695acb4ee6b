#pragma once

#include "runtime/cuda/array.h"
#include "runtime/cuda/driver.h"

namespace ingot::rt {

/// One model's code and weights, in the primary context of one GPU.
struct Device {
  cuda::Driver driver;
  int handle = 0;
  cuda::Context context = nullptr;
  /// For uploads. It is ordered with no other stream, so a caller's capture cannot disturb it.
  cuda::Stream setup_stream = nullptr;
  Array<cuda::Module> modules;
  Array<cuda::Function> functions;  ///< In the order of `device_code.kernels`.
  void* weights = nullptr;

  /// `what` names the memory in the message.
  ingot_status allocate(size_t bytes, const char* what, void*& memory, ingot_error* error) const;
};

struct Executor;
const Device& device_of(const Executor& executor);

/// Makes the device's context current for a scope, and then restores the caller's. Meanwhile this
/// thread may allocate without spoiling a capture of the caller's.
class DeviceScope {
 public:
  explicit DeviceScope(const Device& device) : driver_(device.driver) {
    driver_.cuCtxPushCurrent(device.context);
    driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
    cuda::Context left = nullptr;
    driver_.cuCtxPopCurrent(&left);
  }

 private:
  const cuda::Driver& driver_;
  int capture_mode_ = cuda::capture_mode_relaxed;
};

}  // namespace ingot::rt
