// The part of the CUDA driver that the runtime uses. It is declared here and found with dlopen, so
// that an artifact builds and loads where there is no CUDA. The layouts are those of CUDA 12.3 on.
#pragma once

#include "runtime/cuda/attributes.h"
#include "runtime/status.h"

/// Calls a function of the driver, and returns from the calling function if it fails.
#define INGOT_CUDA_TRY(driver, function, ...) \
  INGOT_TRY((driver).check((driver).function(__VA_ARGS__), #function, error))

namespace ingot::rt::cuda {

using Result = int;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Graph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphExec = struct OpaqueGraphExec*;

inline constexpr Result success = 0, out_of_memory = 2, no_binary_for_gpu = 209;
inline constexpr int static_shared_bytes = 1, max_dynamic_shared_bytes = 8;
inline constexpr int capture_mode_relaxed = 2;
inline constexpr unsigned non_blocking = 1;
inline constexpr int elements_of_16_bits = 1, no_swizzle = 0, swizzle_of_128_bytes = 3,
                     fetch_256_bytes = 3;

struct Geometry {
  unsigned grid[3], block[3], shared_bytes;
};

/// Lets a kernel start before the one in front of it has ended.
struct EarlyStartAttribute {
  int id = 6;
  alignas(8) int is_allowed = 1;
  char rest_of_union[60] = {};
};

/// The same, for an edge of a graph.
struct EarlyStartEdge {
  unsigned char from_port = 1, to_port = 0, type = 1, reserved[5] = {};
};

struct LaunchConfig {
  Geometry geometry;
  Stream stream;
  const EarlyStartAttribute* attributes;
  unsigned attribute_count;
};

struct KernelNode {
  Function function;
  Geometry geometry;
  void** arguments;
  void *extra = nullptr, *library_kernel = nullptr, *context = nullptr;
};

// X(name, suffix of the symbol, parameters...)
#define INGOT_DRIVER_FUNCTIONS(X)                                                                \
  X(cuInit, "", unsigned)                                                                        \
  X(cuGetErrorString, "", Result, const char**)                                                  \
  X(cuDeviceGetCount, "", int*)                                                                  \
  X(cuDeviceGet, "", int*, int)                                                                  \
  X(cuDeviceGetName, "", char*, int, int)                                                        \
  X(cuDeviceGetAttribute, "", int*, int, int)                                                    \
  X(cuDevicePrimaryCtxRetain, "", Context*, int)                                                 \
  X(cuDevicePrimaryCtxRelease, "_v2", int)                                                       \
  X(cuCtxPushCurrent, "_v2", Context)                                                            \
  X(cuCtxPopCurrent, "_v2", Context*)                                                            \
  X(cuModuleLoadData, "", Module*, const void*)                                                  \
  X(cuModuleUnload, "", Module)                                                                  \
  X(cuModuleGetFunction, "", Function*, Module, const char*)                                     \
  X(cuFuncGetAttribute, "", int*, int, Function)                                                 \
  X(cuFuncSetAttribute, "", Function, int, int)                                                  \
  X(cuMemAlloc, "_v2", void**, size_t)                                                           \
  X(cuMemFree, "_v2", void*)                                                                     \
  X(cuMemGetInfo, "_v2", size_t*, size_t*)                                                       \
  X(cuMemcpyAsync, "", void*, const void*, size_t, Stream)                                       \
  X(cuMemsetD8Async, "", void*, unsigned char, size_t, Stream)                                   \
  X(cuStreamCreate, "", Stream*, unsigned)                                                       \
  X(cuStreamDestroy, "_v2", Stream)                                                              \
  X(cuStreamSynchronize, "", Stream)                                                             \
  X(cuStreamIsCapturing, "", Stream, int*)                                                       \
  X(cuThreadExchangeStreamCaptureMode, "", int*)                                                 \
  X(cuEventCreate, "", Event*, unsigned)                                                         \
  X(cuEventDestroy, "_v2", Event)                                                                \
  X(cuEventRecord, "", Event, Stream)                                                            \
  X(cuEventSynchronize, "", Event)                                                               \
  X(cuEventElapsedTime, "", float*, Event, Event)                                                \
  X(cuLaunchKernelEx, "", const LaunchConfig*, Function, void**, void**)                         \
  X(cuTensorMapEncodeTiled, "", void*, int, uint32_t, const void*, const uint64_t*,              \
    const uint64_t*, const uint32_t*, const uint32_t*, int, int, int, int)                       \
  X(cuTensorMapEncodeIm2col, "", void*, int, uint32_t, const void*, const uint64_t*,             \
    const uint64_t*, const int*, const int*, uint32_t, uint32_t, const uint32_t*, int, int, int, \
    int)                                                                                         \
  X(cuGraphCreate, "", Graph*, unsigned)                                                         \
  X(cuGraphDestroy, "", Graph)                                                                   \
  X(cuGraphAddKernelNode, "_v2", GraphNode*, Graph, const GraphNode*, size_t, const KernelNode*) \
  X(cuGraphAddDependencies, "_v2", Graph, const GraphNode*, const GraphNode*,                    \
    const EarlyStartEdge*, size_t)                                                               \
  X(cuGraphInstantiateWithFlags, "", GraphExec*, Graph, unsigned long long)                      \
  X(cuGraphExecKernelNodeSetParams, "_v2", GraphExec, GraphNode, const KernelNode*)              \
  X(cuGraphExecDestroy, "", GraphExec)                                                           \
  X(cuGraphLaunch, "", GraphExec, Stream)

struct Driver {
#define INGOT_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  INGOT_DRIVER_FUNCTIONS(INGOT_DECLARE)
#undef INGOT_DECLARE

  /// Finds the functions, and starts the driver.
  ingot_status load(ingot_error* error);

  ingot_status check(Result result, const char* function, ingot_error* error) const {
    return result == success ? INGOT_OK : report_failure(result, function, error);
  }
  ingot_status report_failure(Result result, const char* what, ingot_error* error) const;
};

}  // namespace ingot::rt::cuda
