#include "runtime/cuda/graph_cache.h"

namespace ingot::rt {

ingot_status GraphCache::Entry::build(const Device& device, const LaunchList& wanted,
                                      ingot_error* error) {
  if (!launches.assign(wanted) || !nodes.resize(wanted.size()))
    return report(error, INGOT_OUT_OF_MEMORY, "no memory for a CUDA graph");
  INGOT_CUDA_TRY(device.driver, cuGraphCreate, &graph, 0);
  const cuda::EarlyStartEdge early_start;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const cuda::KernelNode node = wanted.node(device, i);
    INGOT_CUDA_TRY(device.driver, cuGraphAddKernelNode, &nodes[i], graph, nullptr, 0, &node);
    if (i == 0) continue;
    INGOT_CUDA_TRY(device.driver, cuGraphAddDependencies, graph, &nodes[i - 1], &nodes[i],
                   device_code.starts_early ? &early_start : nullptr, 1);
  }
  INGOT_CUDA_TRY(device.driver, cuGraphInstantiateWithFlags, &executable, graph, 0);
  return INGOT_OK;
}

ingot_status GraphCache::Entry::patch(const Device& device, const LaunchList& wanted,
                                      ingot_error* error) {
  bool has_changed = false;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (launches.has_launch_of(wanted, i)) continue;
    // Replays that are already enqueued keep the arguments that they had.
    const cuda::KernelNode node = wanted.node(device, i);
    INGOT_CUDA_TRY(device.driver, cuGraphExecKernelNodeSetParams, executable, nodes[i], &node);
    has_changed = true;
  }
  if (!has_changed || launches.assign(wanted)) return INGOT_OK;
  return report(error, INGOT_OUT_OF_MEMORY, "no memory for a CUDA graph");
}

void GraphCache::Entry::clear(const Device& device) {
  if (executable) device.driver.cuGraphExecDestroy(executable);
  if (graph) device.driver.cuGraphDestroy(graph);
  executable = nullptr;
  graph = nullptr;
  last_use = 0;
}

GraphCache::Entry& GraphCache::find(const Device& device, const LaunchList& launches) {
  Entry *stalest = entries_, *stalest_alike = nullptr;
  int alike = 0;
  for (Entry& entry : entries_) {
    if (entry.last_use < stalest->last_use) stalest = &entry;
    if (!entry.executable || !entry.launches.has_kernels_of(launches)) continue;
    if (entry.launches.has_grids_of(launches)) return entry;
    if (++alike == 1 || entry.last_use < stalest_alike->last_use) stalest_alike = &entry;
  }
  if (alike >= (stalest->executable ? 1 : most_alike)) return *stalest_alike;
  stalest->clear(device);
  return *stalest;
}

ingot_status GraphCache::replay(const Device& device, const LaunchList& launches,
                                cuda::Stream stream, ingot_error* error) {
  Entry& entry = find(device, launches);
  const ingot_status status = entry.executable ? entry.patch(device, launches, error)
                                               : entry.build(device, launches, error);
  if (status != INGOT_OK) {
    entry.clear(device);
    return status;
  }
  entry.last_use = ++replays_;
  INGOT_CUDA_TRY(device.driver, cuGraphLaunch, entry.executable, stream);
  return INGOT_OK;
}

void GraphCache::clear(const Device& device) {
  for (Entry& entry : entries_) entry.clear(device);
}

}  // namespace ingot::rt
