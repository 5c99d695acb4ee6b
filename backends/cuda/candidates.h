#pragma once

#include "backends/search/candidates.h"

namespace ingot::cuda {

std::vector<Candidate> candidates(const Step& step, const Plan& plan, const DeviceProfile& profile);

}  // namespace ingot::cuda
