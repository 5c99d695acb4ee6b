#include "artifact/build/weights.h"

#include <spdlog/spdlog.h>

#include "artifact/build/cache.h"
#include "artifact/build/paged_file.h"
#include "frontends/safetensors.h"
#include "runtime/program.h"
#include "runtime/weights/header.h"

namespace ingot {
namespace {

static_assert(sizeof(rt::WeightsHeader) % rt::Arena::alignment == 0);

std::string_view bytes_of_weight(const Emitted& emitted, BufferId buffer) {
  const std::span<const std::byte> bytes = emitted.plan.buffers[buffer].value.bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string hash_of_weights(const Emitted& emitted) {
  std::string parts;
  for (const auto& [buffer, offset] : emitted.memory.weight_offsets)
    parts += fmt::format("{} {}\n", offset, content_hash(bytes_of_weight(emitted, buffer)));
  return content_hash(parts);
}

void write_after(std::string_view header, const Emitted& emitted, const fs::path& path) {
  std::map<int64_t, BufferId> by_offset;
  for (const auto& [buffer, offset] : emitted.memory.weight_offsets) {
    if (!bytes_of_weight(emitted, buffer).empty()) by_offset.emplace(offset, buffer);
  }
  PagedFile file(path);
  file.append(header);
  for (const auto& [offset, buffer] : by_offset) {
    file.pad_to(std::ssize(header) + offset);
    file.append(bytes_of_weight(emitted, buffer));
  }
  file.pad_to(std::ssize(header) + emitted.memory.weight_bytes);
  file.close();
}

}  // namespace

void write_weights(const Emitted& emitted, const fs::path& folder) {
  const fs::path path = folder / emitted.weights_file;
  if (emitted.weight_format == WeightFormat::bare) return write_after("", emitted, path);
  if (emitted.weight_format == WeightFormat::safetensors) {
    std::map<std::string, Tensor> weights;
    for (const auto& [buffer, offset] : emitted.memory.weight_offsets)
      weights.emplace(packed_name(buffer), emitted.plan.buffers[buffer].value);
    return write_safetensors(path, weights);
  }
  rt::WeightsHeader header;
  header.weight_bytes = emitted.memory.weight_bytes;
  hash_of_weights(emitted).copy(header.hash, sizeof header.hash);
  const std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  write_after(bytes, emitted, path);
  write_file(folder / emitted.header_copy, bytes + emitted.weights_file + '\0');
}

}  // namespace ingot
