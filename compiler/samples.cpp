#include "compiler/samples.h"

#include <algorithm>

#include "artifact/whole_function.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

std::vector<fs::path> list_samples(const fs::path& folder) {
  if (!fs::exists(folder)) fail("it does not exist");
  if (!fs::is_directory(folder)) return {folder};
  std::vector<fs::path> paths;
  bool has_arrays = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const std::string name = path.filename().string(),
                      extension = lower_case(path.extension().string());
    if (name.starts_with('.') || name == "__MACOSX") continue;
    has_arrays |= extension == ".npy";
    if (entry.is_directory() || extension == ".npz")
      paths.push_back(fs::is_directory(path / "inputs") ? path / "inputs" : path);
  }
  if (has_arrays && !paths.empty())
    fail("it holds .npy files beside folders or .npz files, so its samples are unclear");
  if (has_arrays) return {folder};
  if (paths.empty())
    fail("it holds no samples: give each a folder of NAME.npy files, or an .npz file");
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

Samples::Samples(const fs::path& folder, const Graph& graph)
    : paths_(in_context("the calibration folder " + folder.string(),
                        [&] { return list_samples(folder); })) {
  for (const auto& [name, input] : graph.inputs())
    ports_.inputs.push_back({{name, input.type()}, {}});
  for (const StateValues& state : state_values(graph))
    ports_.states.push_back({{}, first_shape(graph, state)});
  for_each([&](const NamedTensors& inputs) {
    check_inputs(graph, inputs);
    for (const auto& [name, tensor] : inputs)
      hash_ = content_hash(hash_ + content_hash(tensor.raw()));
  });
}

void Samples::for_each(const InputsVisitor& visit) const {
  for (const fs::path& path : paths_) {
    in_context("the calibration sample " + path.string(),
               [&] { visit(read_whole_inputs(path, ports_)); });
  }
}

}  // namespace ingot
