// libFuzzer's entry for the reader that INGOT_READER names. A refusal is fine; a crash, a hang, an
// internal error or a flood of memory is a finding. scripts/fuzz-readers runs it.
#include <spdlog/spdlog.h>

#include <fstream>

#include "artifact/manifest.h"
#include "frontends/model.h"
#include "frontends/npy.h"
#include "frontends/npz.h"
#include "frontends/safetensors.h"
#include "tests/fuzz/onnx_mutation.h"

namespace ingot::fuzz {
namespace {

std::string_view chosen_reader() {
  const char* name = std::getenv("INGOT_READER");
  return name ? name : "";
}

/// Beside the weights that the sample graph names.
fs::path as_file(std::string_view name, std::string_view bytes) {
  static const TemporaryFolder folder;
  [[maybe_unused]] static const bool has_weights =
      (fs::copy(INGOT_SOURCE_DIR "/tests/frontends/samples", folder.path()), true);
  std::ofstream(folder.path() / name, std::ios::binary) << bytes;
  return folder.path() / name;
}

template <class File>
void read_all(const File& file) {
  for (const std::string_view name : file.names()) file.read(std::string(name));
}

void read(std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> readers{
      {"npy", [](std::string_view x) { parse_npy(x); }},
      {"npz", [](std::string_view x) { read_all(NpzFile(as_file("x.npz", x))); }},
      {"safetensors", [](std::string_view x) { read_all(SafetensorsFile(as_file("x", x))); }},
      {"graph", [](std::string_view x) { load_model(as_file("x.yaml", x)); }},
      {"profile", [](std::string_view x) { parse_profile(to_yaml(parse_profile(x))); }},
      {"manifest", [](std::string_view x) { to_json(parse_manifest(x)); }},
      {"onnx", [](std::string_view x) { load_model(as_file("x.onnx", x)); }},
  };
  readers.at(chosen_reader())(bytes);
}

}  // namespace
}  // namespace ingot::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  spdlog::set_level(spdlog::level::off);
  ingot::fuzz::read({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const ingot::Error&) {
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  if (ingot::fuzz::chosen_reader() == "onnx" && seed % 8 != 0) {
    const std::string changed =
        ingot::fuzz::mutate_onnx({reinterpret_cast<char*>(data), size}, seed);
    if (!changed.empty() && changed.size() <= room)
      return std::ranges::copy(changed, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, room);
}
// NOLINTEND(readability-identifier-naming)
