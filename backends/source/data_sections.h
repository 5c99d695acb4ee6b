// The data inside a library, as assembly.
#pragma once

#include "backends/source/source_tree.h"

namespace ingot {

inline constexpr std::string_view weights_file = "weights.bin";
/// In place of all this for Windows; see `WeightFormat::object`.
inline constexpr std::string_view weights_object = "weights.obj";
/// The second holds `ingot_weights_place`; see runtime/weights.h.
inline constexpr std::string_view weights_section = ".ingot_weights",
                                  place_section = ".ingot_place";
inline constexpr std::string_view spare_note_section = ".note.ingot";
/// A link takes one of these two. The first includes `weights_file`. The second leaves it for
/// `append_weights`, and so spares the assembler and the linker a copy each.
inline constexpr std::string_view whole_data = "data.s", data_but_weights = "data_but_weights.s";

/// Adds both, with the tree's blobs.
void add_data_sections(SourceTree& tree);

}  // namespace ingot
