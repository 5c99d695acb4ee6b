#include "targets/dot_products.h"

#include <algorithm>
#include <array>

#include "graph/error.h"
#include "runtime/cpu/features.h"

namespace ingot {
namespace {

constexpr std::array<DotProduct, 11> known_dot_products{{
    {"", "avx2", "pairs", 1, 4, true},
    {"vnni", "avx2", "vnni", 1, 4, true, "AVX-VNNI", "has_avx_vnni()", rt::has_avx_vnni},
    {"", "avx512", "pairs", 1, 4, true},
    {"vnni", "avx512", "vnni", 1, 4, true, "AVX-512 VNNI", "has_avx512_vnni()",
     rt::has_avx512_vnni},
    {"amx", "avx512", "amx", 1, 4, true, "AMX for bytes", "has_amx()", rt::has_amx},
    {"", "neon", "plain", 1, 4, false},
    {"sdot", "neon", "sdot", 1, 4, false, "Arm's dot products", "has_sdot()", rt::has_sdot},
    {"i8mm", "neon", "i8mm", 2, 8, false, "Arm's i8mm", "has_i8mm()", rt::has_i8mm},
    {"", "rvv", "plain", 1, 4, false},
    {"vmadot", "rvv", "vmadot", 4, 8, false, "SpacemiT's matrix extension", "has_vmadot()",
     rt::has_vmadot, 4},
    {"", "portable", "plain", 1, 4, false},
}};

}  // namespace

std::span<const DotProduct> dot_products() { return known_dot_products; }

const DotProduct& dot_product_of(const DeviceProfile& profile) {
  const auto* found = std::ranges::find_if(known_dot_products, [&](const DotProduct& dot) {
    return dot.instruction_set == profile.instruction_set && dot.name == profile.dot_product;
  });
  expect(found != known_dot_products.end(), "the profile of a CPU");
  return *found;
}

}  // namespace ingot
