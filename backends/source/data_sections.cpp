#include "backends/source/data_sections.h"

#include "graph/format.h"

namespace ingot {
namespace {

/// It ends in a spare byte, since a linker drops an empty section.
std::string blob_assembly(const Blob& blob) {
  return fmt::format(R"(  .section .{0}, "a", %progbits
  .balign 256
  .globl {0}_begin, {0}_end
  .hidden {0}_begin, {0}_end
{0}_begin:
  .incbin "{1}"
{0}_end:
  .byte 0

)",
                     blob.name, blob.file);
}

std::string place_assembly(std::string_view numbers) {
  return fmt::format(R"(  .section {}, "a", %progbits
  .balign 8
  .globl ingot_weights_place
  .hidden ingot_weights_place
ingot_weights_place:
  .quad {}

  .section .note.GNU-stack, "", %progbits
)",
                     place_section, numbers);
}

}  // namespace

void add_data_sections(SourceTree& tree) {
  std::string blobs = "/* The data inside the library. Emitted by ingot. */\n";
  for (const Blob& blob : tree.blobs) blobs += blob_assembly(blob);
  tree.files[std::string(whole_data)] =
      blobs + blob_assembly({std::string(weights_section.substr(1)), std::string(weights_file)}) +
      place_assembly("ingot_weights_begin - ., ingot_weights_end - ingot_weights_begin");
  tree.files[std::string(data_but_weights)] = blobs +
                                              fmt::format(R"(  .section {}, "", %progbits
  .byte 0

/* The program header of this empty note becomes that of the weights. With this alignment it
   shares none with the build's ID. */
  .section {}, "a", %note
  .balign 8
  .quad 0, 0

)",
                                                          weights_section, spare_note_section) +
                                              place_assembly("0, 0");
}

}  // namespace ingot
