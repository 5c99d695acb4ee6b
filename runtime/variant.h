// The ways in which one library can run its model.
#pragma once

#include "runtime/moves.h"
#include "runtime/program.h"
#include "runtime/status.h"

namespace ingot::rt {

struct Variant {
  const char* name;
  const Program* program;  ///< Null if an earlier variant has the same code.
  /// The instructions that it uses and this processor lacks, or null.
  const char* (*missing_instructions)();
  Arrangement weights;
};

/// From the one that asks least of a processor. The emitted code defines them.
extern const std::initializer_list<Variant> variants;

/// The last that this processor runs, up to the one that `cap` names, unless that is null.
ingot_status choose_variant(const char* cap, const Variant*& chosen, ingot_error* error);

}  // namespace ingot::rt
