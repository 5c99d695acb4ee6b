#pragma once

#include <cstdint>
#include <string>

namespace ingot {

/// What makes an x86-64 object file for Windows of the weights that follow it. The file defines
/// `ingot_weights_place`; see runtime/weights.h.
std::string coff_header(int64_t weight_bytes);

}  // namespace ingot
