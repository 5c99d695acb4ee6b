#pragma once

#include "artifact/manifest.h"
#include "compiler/samples.h"

namespace ingot {

/// What the passes are told for an artifact. The samples must outlive it.
Narrowing narrowing_of(const Manifest& manifest, const std::optional<Samples>& samples);

/// Says where a mode saves memory alone on this target, or does less than its name.
void announce_limits(const Narrowing& narrowing, const DeviceProfile& target);

}  // namespace ingot
