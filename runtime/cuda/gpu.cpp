// The half of runtime/device.h that belongs to a model.
#include "runtime/cuda/gpu.h"

#include "runtime/cuda/launch.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "runtime/weights.h"

namespace ingot::rt {
namespace {

ingot_status find_gpu(Device& device, int ordinal, ingot_error* error) {
  int count = 0;
  INGOT_CUDA_TRY(device.driver, cuDeviceGetCount, &count);
  if (ordinal < 0 || ordinal >= count) {
    return report(error, INGOT_INVALID_ARGUMENT, "GPU %d was asked for, but this machine has %d",
                  ordinal, count);
  }
  INGOT_CUDA_TRY(device.driver, cuDeviceGet, &device.handle, ordinal);
  INGOT_CUDA_TRY(device.driver, cuDevicePrimaryCtxRetain, &device.context, device.handle);
  return INGOT_OK;
}

/// What a message says of the GPU.
struct Card {
  char name[128] = "";
  int major = 0, minor = 0, shared_bytes = 0;

  explicit Card(const Device& device) {
    const cuda::Driver& driver = device.driver;
    driver.cuDeviceGetName(name, sizeof name, device.handle);
    driver.cuDeviceGetAttribute(&major, cuda::compute_capability_major, device.handle);
    driver.cuDeviceGetAttribute(&minor, cuda::compute_capability_minor, device.handle);
    driver.cuDeviceGetAttribute(&shared_bytes, cuda::most_shared_bytes_in_block, device.handle);
  }
};

ingot_status load_modules(Device& device, ingot_error* error) {
  for (int i = 0; i < device_code.module_count; ++i) {
    const cuda::Result result =
        device.driver.cuModuleLoadData(&device.modules[i], device_code.modules[i]);
    if (result == cuda::no_binary_for_gpu) {
      const Card card(device);
      return report(
          error, INGOT_DEVICE_ERROR,
          "this model was compiled for %s, but the GPU (%s) is sm_%d%d; compile it on this "
          "machine with --target cuda",
          device_code.instruction_set, card.name, card.major, card.minor);
    }
    INGOT_TRY(device.driver.check(
        result, "loading the kernels, which need a driver as new as the nvcc that built them,",
        error));
  }
  return INGOT_OK;
}

ingot_status find_kernels(Device& device, ingot_error* error) {
  const cuda::Driver& driver = device.driver;
  const Card card(device);
  for (int i = 0; i < device_code.kernel_count; ++i) {
    const KernelInfo& kernel = device_code.kernels[i];
    cuda::Function& function = device.functions[i];
    INGOT_CUDA_TRY(driver, cuModuleGetFunction, &function, device.modules[kernel.module],
                   kernel.name);
    if (kernel.shared_bytes == 0) continue;
    int own_bytes = 0;
    INGOT_CUDA_TRY(driver, cuFuncGetAttribute, &own_bytes, cuda::static_shared_bytes, function);
    if (own_bytes + kernel.shared_bytes > card.shared_bytes) {
      return report(error, INGOT_DEVICE_ERROR,
                    "the kernel %s needs %d bytes of shared memory, but the GPU (%s) has %d for a "
                    "block; compile the model on this machine with --target cuda",
                    kernel.name, own_bytes + kernel.shared_bytes, card.name, card.shared_bytes);
    }
    INGOT_CUDA_TRY(driver, cuFuncSetAttribute, function, cuda::max_dynamic_shared_bytes,
                   kernel.shared_bytes);
  }
  return INGOT_OK;
}

ingot_status load_code(Device& device, ingot_error* error) {
  if (!device.modules.resize(device_code.module_count) ||
      !device.functions.resize(device_code.kernel_count))
    return report(error, INGOT_OUT_OF_MEMORY, "no memory for the model");
  INGOT_TRY(load_modules(device, error));
  return find_kernels(device, error);
}

ingot_status upload_weights(Device& device, const char* path, ingot_error* error) {
  HostWeights weights;
  INGOT_TRY(weights.open(path, error));
  const size_t bytes = weights.bytes();
  if (bytes == 0) return INGOT_OK;
  INGOT_TRY(device.allocate(bytes, "the weights", device.weights, error));
  INGOT_CUDA_TRY(device.driver, cuMemcpyAsync, device.weights, weights.data(), bytes,
                 device.setup_stream);
  INGOT_CUDA_TRY(device.driver, cuStreamSynchronize, device.setup_stream);
  return INGOT_OK;
}

}  // namespace

ingot_status Device::allocate(size_t bytes, const char* what, void*& memory,
                              ingot_error* error) const {
  const cuda::Result result = driver.cuMemAlloc(&memory, bytes == 0 ? 1 : bytes);
  if (result != cuda::out_of_memory) return driver.check(result, "cuMemAlloc", error);
  size_t available = 0, total = 0;
  driver.cuMemGetInfo(&available, &total);
  return report(error, INGOT_OUT_OF_MEMORY,
                "cannot allocate %zu bytes for %s: the GPU has %zu free, of %zu", bytes, what,
                available, total);
}

ingot_status open_device(const ingot_model_options_2& options, Device*& device,
                         ingot_error* error) {
  device = create<Device>();
  if (!device) return report(error, INGOT_OUT_OF_MEMORY, "no memory for the model");
  INGOT_TRY(device->driver.load(error));
  INGOT_TRY(find_gpu(*device, options.base.device, error));
  const DeviceScope scope(*device);
  INGOT_CUDA_TRY(device->driver, cuStreamCreate, &device->setup_stream, cuda::non_blocking);
  INGOT_TRY(load_code(*device, error));
  return upload_weights(*device, options.weights, error);
}

void close_device(Device* device) {
  if (device->context) {
    {
      const DeviceScope scope(*device);
      if (device->setup_stream) device->driver.cuStreamDestroy(device->setup_stream);
      if (device->weights) device->driver.cuMemFree(device->weights);
      for (const cuda::Module module : device->modules) {
        if (module) device->driver.cuModuleUnload(module);
      }
    }
    device->driver.cuDevicePrimaryCtxRelease(device->handle);
  }
  destroy(device);
}

const char* device_weights(const Device& device) {
  return static_cast<const char*>(device.weights);
}

}  // namespace ingot::rt
