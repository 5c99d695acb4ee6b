#include "artifact/build/append_weights.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "artifact/build/paged_file.h"
#include "backends/source/data_sections.h"
#include "graph/error.h"

namespace ingot {
namespace {

uint64_t rounded_up(uint64_t size, uint64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// A file of the linker's, with its tables laid open.
struct Elf {
  std::string bytes;
  Elf64_Ehdr header = table<Elf64_Ehdr>(0, 1).front();
  std::vector<Elf64_Phdr> segments{};
  std::vector<Elf64_Shdr> sections{};

  explicit Elf(const fs::path& path) : bytes(read_file(path)) {
    if (!bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64 ||
        bytes[EI_DATA] != ELFDATA2LSB)
      fail("the toolchain must make little-endian ELF files of 64 bits");
    segments = table<Elf64_Phdr>(header.e_phoff, header.e_phnum);
    sections = table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  }

  template <class Entry>
  std::vector<Entry> table(size_t offset, size_t count) const {
    if (offset > bytes.size() || count * sizeof(Entry) > bytes.size() - offset)
      fail("the linker wrote a truncated library");
    std::vector<Entry> entries(count);
    std::memcpy(entries.data(), &bytes[offset], count * sizeof(Entry));
    return entries;
  }

  void put(size_t offset, std::string_view part) { bytes.replace(offset, part.size(), part); }

  Elf64_Shdr& section(std::string_view name) {
    const char* names = &bytes.at(sections.at(header.e_shstrndx).sh_offset);
    for (Elf64_Shdr& one : sections) {
      if (name == names + one.sh_name) return one;
    }
    fail("the linker has dropped the section {}", name);
  }
};

template <class Entry>
std::string_view entry_bytes(const std::vector<Entry>& entries) {
  return {reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(Entry)};
}

/// It takes the place of the spare note. The loader wants its segments in the order of addresses.
void add_segment(Elf& elf, const Elf64_Phdr& added) {
  const uint64_t spare = elf.section(spare_note_section).sh_addr;
  const auto holds_it = [&](const Elf64_Phdr& one) {
    return one.p_type == PT_NOTE && spare - one.p_vaddr < one.p_memsz;
  };
  std::vector<Elf64_Phdr>& all = elf.segments;
  if (std::erase_if(all, holds_it) != 1) fail("the linker has given the notes no segment");
  all.insert(std::ranges::find(all.rbegin(), all.rend(), PT_LOAD, &Elf64_Phdr::p_type).base(),
             added);
}

}  // namespace

void append_weights(const fs::path& linked, const fs::path& weights, const fs::path& library) {
  constexpr uint64_t huge_page = 2 << 20, least_alignment = 256;
  Elf elf(linked);
  const uint64_t bytes = fs::file_size(weights), size = bytes + 1;  // With the spare byte.
  uint64_t end = 0, page = 1;
  for (const Elf64_Phdr& segment : elf.segments) {
    if (segment.p_type != PT_LOAD) continue;
    end = std::max(end, segment.p_vaddr + segment.p_memsz);
    page = std::max(page, segment.p_align);
  }
  // Many weights lie alike within the huge pages of the file and of memory.
  const uint64_t unit = bytes >= 4 * huge_page ? std::max(huge_page, page) : page,
                 offset = rounded_up(elf.bytes.size(), least_alignment),
                 address = rounded_up(end, unit) + offset % unit;
  add_segment(elf, {PT_LOAD, PF_R, offset, address, address, size, size, page});
  Elf64_Shdr& section = elf.section(weights_section);
  section = {
      section.sh_name, SHT_PROGBITS, SHF_ALLOC, address, offset, size, 0, 0, least_alignment, 0};
  const Elf64_Shdr& place = elf.section(place_section);
  elf.put(place.sh_offset, entry_bytes(std::vector{address - place.sh_addr, bytes}));
  elf.put(elf.header.e_phoff, entry_bytes(elf.segments));
  // Section headers come last, by which a truncated copy is known.
  elf.header.e_shoff = rounded_up(offset + size, alignof(Elf64_Shdr));
  elf.put(0, entry_bytes(std::vector{elf.header}));

  PagedFile file(library);
  file.append(elf.bytes);
  file.pad_to(static_cast<int64_t>(offset));
  file.append_from(weights, static_cast<int64_t>(offset + bytes), static_cast<int64_t>(offset));
  file.pad_to(static_cast<int64_t>(elf.header.e_shoff));
  file.append(entry_bytes(elf.sections));
  file.close();
  fs::permissions(library, fs::status(linked).permissions());
}

}  // namespace ingot
