// The driver's numbers for what it can tell of a GPU.
#pragma once

namespace ingot::rt::cuda {

inline constexpr int multiprocessor_count = 16, l2_cache_bytes = 38;
inline constexpr int compute_capability_major = 75, compute_capability_minor = 76;
inline constexpr int most_shared_bytes_in_block = 97;

}  // namespace ingot::rt::cuda
