#include "runtime/cuda/launch_list.h"

#include <string.h>

namespace ingot::rt {

void LaunchList::clear() {
  launches_.clear();
  words_.clear();
  table_.clear();
  table_words_.clear();
}

ingot_status LaunchList::add(int kernel, Grid grid, const Argument* arguments, int count,
                             const RowMap* maps, int map_count, ingot_error* error) {
  if (grid.blocks > INT32_MAX || grid.slices > UINT16_MAX) {
    return report(error, INGOT_BAD_SHAPE, "the inputs are too large for the grid of kernel %s",
                  device_code.kernels[kernel].name);
  }
  const uint64_t in_table = device_code.kernels[kernel].in_table;
  const size_t first = words_.size(), first_in_table = table_.size();
  bool has_room = true;
  for (int i = 0; i < count; ++i)
    has_room &= (i < 64 && (in_table >> i & 1) != 0 ? table_ : words_).append(arguments[i].word);
  if (in_table != 0)
    has_room &= table_words_.append(words_.size()) &&
                words_.append(static_cast<Index>(first_in_table * sizeof(Index)));
  const size_t first_map = words_.size(),
               end = first_map + map_count * sizeof *maps / sizeof(Index);
  if (!has_room || !words_.resize(end) || !addresses_.resize(end) ||
      !launches_.append({kernel, static_cast<unsigned>(grid.blocks),
                         static_cast<unsigned>(grid.slices), first, end - first}))
    return report(error, INGOT_OUT_OF_MEMORY, "no memory for the list of launches");
  if (maps) memcpy(&words_[first_map], maps, map_count * sizeof *maps);
  return INGOT_OK;
}

void LaunchList::place_table(const void* address) {
  for (const size_t word : table_words_) words_[word] += reinterpret_cast<intptr_t>(address);
}

bool LaunchList::assign(const LaunchList& other) {
  if (!launches_.resize(other.size()) || !words_.resize(other.words_.size())) return false;
  memcpy(launches_.begin(), other.launches_.begin(), size() * sizeof(Launch));
  memcpy(words_.begin(), other.words_.begin(), words_.size() * sizeof(Index));
  return true;
}

bool LaunchList::has_kernels_of(const LaunchList& other) const {
  if (size() != other.size()) return false;
  for (size_t i = 0; i < size(); ++i) {
    if (launches_[i].kernel != other.launches_[i].kernel) return false;
  }
  return true;
}

bool LaunchList::has_grids_of(const LaunchList& other) const {
  for (size_t i = 0; i < size(); ++i) {
    if (launches_[i] != other.launches_[i]) return false;
  }
  return true;
}

bool LaunchList::has_launch_of(const LaunchList& other, size_t i) const {
  const Launch& launch = launches_[i];
  return launch == other.launches_[i] &&
         memcmp(&words_[launch.first_word], &other.words_[launch.first_word],
                launch.word_count * sizeof(Index)) == 0;
}

cuda::KernelNode LaunchList::node(const Device& device, size_t i) const {
  const Launch& launch = launches_[i];
  const KernelInfo& kernel = device_code.kernels[launch.kernel];
  for (size_t word = launch.first_word; word < launch.first_word + launch.word_count; ++word)
    addresses_[word] = &words_[word];
  const cuda::Geometry geometry{{launch.blocks, launch.slices, 1},
                                {static_cast<unsigned>(kernel.threads), 1, 1},
                                static_cast<unsigned>(kernel.shared_bytes)};
  return {device.functions[launch.kernel], geometry, &addresses_[launch.first_word]};
}

ingot_status LaunchList::enqueue(const Device& device, cuda::Stream stream,
                                 ingot_error* error) const {
  const cuda::EarlyStartAttribute early_start;
  for (size_t i = 0; i < size(); ++i) {
    const cuda::KernelNode kernel = node(device, i);
    const cuda::LaunchConfig config{kernel.geometry, stream, &early_start,
                                    device_code.starts_early ? 1U : 0U};
    INGOT_CUDA_TRY(device.driver, cuLaunchKernelEx, &config, kernel.function, kernel.arguments,
                   nullptr);
  }
  return INGOT_OK;
}

}  // namespace ingot::rt
