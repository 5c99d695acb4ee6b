// What the writers of the two kinds of quantised product share.
#pragma once

#include "backends/cpu/dot_configs.h"
#include "backends/source/kernel_writer.h"

namespace ingot::cpu {

Recipe matrix_of(const Plan& plan, const Access& access, int64_t rows, int64_t columns);
/// Makes it a parameter.
std::string constant(KernelWriter& out, const std::string& name, const Recipe& recipe);

/// `rows` and `weights` are declared already.
void write_dot_product(KernelWriter& out, const std::string& engine, const DotConfig& config,
                       int64_t groups, const Dim& m, int64_t n, const std::string& sink);
std::string describe(const DotConfig& config, const DeviceProfile& profile);

/// Requantising divides by a constant scale and rounds. Integers that have been scaled carry an
/// error as large as that of a reciprocal, and a division takes longer than all the rest.
Sink with_reciprocals(Sink sink);

}  // namespace ingot::cpu
