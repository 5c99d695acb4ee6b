// How many elements a thread takes at once.
#pragma once

#include "backends/cuda/kernels/configs.h"
#include "plan/plan.h"

namespace ingot::cuda {

/// The first power of two that covers every value of `size`, held between two powers of two.
int covering(const Dim& size, int least, int most);

/// A full vector of the narrowest type that is read along memory; 1 if there is none.
int widest_vector(const std::vector<Access>& accesses);
/// The same, narrowed until no static size or stride would put a vector out of line. The kernels
/// check the rest as they run.
int aligned_vector(const Dim& columns, const std::vector<Access>& accesses);

/// False if a static size or stride keeps rows of `columns` from being whole aligned vectors.
bool may_have_vectors(const Dim& columns, const Access& access);

/// `accesses` are those that are read or written a vector at a time.
rt::SweepConfig choose_sweep(const Dim& columns, const std::vector<Access>& accesses);

}  // namespace ingot::cuda
