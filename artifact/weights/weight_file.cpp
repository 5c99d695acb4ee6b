#include "artifact/weights/weight_file.h"

#include "artifact/build/paged_file.h"
#include "artifact/weights/coff_header.h"
#include "frontends/safetensors.h"
#include "runtime/program.h"
#include "runtime/weights/header.h"

namespace ingot {
namespace {

WeightFile as_safetensors(const Emitted& emitted) {
  std::vector<std::pair<std::string, Type>> types;
  types.reserve(emitted.memory.weight_offsets.size());
  for (const auto& [id, offset] : emitted.memory.weight_offsets)
    types.emplace_back(packed_name(id), emitted.plan.buffers[id].recipe.value().type());
  WeightFile file{safetensors_header(types)};
  file.bytes = std::ssize(file.header);
  for (const auto& [id, offset] : emitted.memory.weight_offsets) {
    const Buffer& buffer = emitted.plan.buffers[id];
    if (buffer.count != 0) file.packed.emplace(file.bytes, buffer.recipe.value());
    file.bytes += buffer.bytes().value();
  }
  return file;
}

}  // namespace

static_assert(sizeof(rt::WeightsHeader) % rt::Arena::alignment == 0);

WeightFile WeightFile::of(const Emitted& emitted, const std::string& hash) {
  if (emitted.weight_format == WeightFormat::safetensors) return as_safetensors(emitted);
  WeightFile file;
  if (emitted.weight_format == WeightFormat::mapped) {
    rt::WeightsHeader header;
    header.weight_bytes = emitted.weights.bytes;
    hash.copy(header.hash, sizeof header.hash);
    file.header.assign(reinterpret_cast<const char*>(&header), sizeof header);
  }
  if (emitted.weight_format == WeightFormat::object)
    file.header = coff_header(emitted.weights.bytes);
  file.bytes = std::ssize(file.header) + emitted.weights.bytes;
  for (const auto& [offset, recipe] : emitted.weights.by_offset)
    file.packed.emplace(std::ssize(file.header) + offset, recipe);
  return file;
}

void WeightFile::write(const fs::path& path, const fs::path& old,
                       const std::function<void(std::string_view)>& observe) const {
  PagedFile file(path);
  const auto fill_up_to = [&](int64_t offset) {
    if (offset < file.size()) fail("packed weights overlap at byte {}", offset);
    if (old.empty()) return file.pad_to(offset);
    file.append_from(old, offset);
  };
  file.append(header);
  for (const auto& [offset, recipe] : packed) {
    fill_up_to(offset);
    recipe.for_each_block([&](const Tensor& block) {
      file.append(block.raw());
      if (observe) observe(block.raw());
    });
  }
  fill_up_to(bytes);
  file.close();
}

}  // namespace ingot
