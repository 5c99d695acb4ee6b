#include "compiler/replace_weights.h"

#include "artifact/build/paged_file.h"
#include "artifact/staging.h"
#include "artifact/weights/checksums.h"
#include "artifact/weights/stored_recipes.h"
#include "frontends/npz.h"
#include "frontends/safetensors.h"
#include "frontends/spelling.h"
#include "runtime/float_mode.h"

namespace ingot {
namespace {

Manifest replaceable_manifest(const Artifact& artifact) {
  Manifest manifest = read_manifest(artifact.folder());
  if (!manifest.is_replaceable)
    fail("the code of {} depends on its weights; compile the model with --replaceable",
         artifact.folder().string());
  const auto is_inside = [](const fs::path& file) {
    return !file.empty() && file.is_relative() && std::ranges::count(file, fs::path("..")) == 0;
  };
  if (!std::ranges::all_of(manifest.files, is_inside) || !is_inside(manifest.weights_file))
    fail("the manifest of {} is damaged: it lists a file outside that folder",
         artifact.folder().string());
  return manifest;
}

/// The artifact's weights by name.
class WeightIndex {
 public:
  explicit WeightIndex(const Manifest& manifest) {
    for (const Manifest::Weight& weight : manifest.weights) weights_[weight.port.name] = &weight;
  }

  const Manifest::Weight& at(const std::string& name) const {
    if (const auto found = weights_.find(name); found != weights_.end()) return *found->second;
    // No guess at a near name, which would be that of another layer.
    fail(
        "the artifact has no weight {}; `ingot inspect` lists those that its outputs need, under "
        "the names of the compiled file",
        in_quotes(name));
  }

 private:
  std::map<std::string, const Manifest::Weight*> weights_;
};

void check_fit(const NamedTensors& weights, const Manifest& manifest,
               const StoredRecipes& recipes) {
  const WeightIndex index(manifest);
  for (const auto& [name, value] : weights) {
    const auto& [port, is_replaceable] = index.at(name);
    if (value.type() != port.type)
      fail("weight {} is {}, but the artifact takes {}", in_quotes(name), value.type(), port.type);
    if (!is_replaceable && !recipes.has_fixed(name, value)) {
      fail(
          "weight {} has other values, but it is fixed: the code was made for them, as for a shape "
          "or a formula's constant; compile the model instead",
          in_quotes(name));
    }
  }
}

void check_is_twin(const Graph& graph, const NamedTensors& weights, const Manifest& manifest,
                   const StoredRecipes& recipes) {
  check_fit(weights, manifest, recipes);
  for (const Manifest::Weight& wanted : manifest.weights) {
    if (!weights.contains(wanted.port.name))
      fail("the model has no weight {}; exporters merge weights that are equal",
           in_quotes(wanted.port.name));
  }
  const std::set<std::string> wanted = recipes.structure();
  if (wanted.empty())
    fail(
        "the artifact was built through the C++ API, so no model can be compared with it; give its "
        "weights as safetensors");
  std::set<std::string> missing = wanted;
  for (const auto& [label, hash] : graph.file_parts()) {
    if (!wanted.contains(hash))
      fail("{} is not as in the artifact's model; compile this one instead", label);
    missing.erase(hash);
  }
  if (!missing.empty())
    fail("it lacks nodes or outputs of the artifact's model; compile this one instead");
}

template <class File>
NamedTensors read_all(const File& file, const Manifest& manifest, const fs::path& path) {
  const WeightIndex index(manifest);
  for (const std::string_view name : file.names())
    in_context(path.string(), [&] { index.at(std::string(name)); });
  NamedTensors tensors;
  for (const std::string_view name : file.names())
    tensors.emplace(name, file.read(std::string(name)));
  if (tensors.empty()) fail("{} holds no tensor", path.string());
  return tensors;
}

}  // namespace

NamedTensors load_weights(const Artifact& artifact, const fs::path& source) {
  const Manifest manifest = replaceable_manifest(artifact);
  const std::string extension = lower_case(source.extension().string());
  if (extension == ".safetensors") return read_all(SafetensorsFile(source), manifest, source);
  if (extension == ".npz") return read_all(NpzFile(source), manifest, source);
  if (extension != ".onnx" && extension != ".yaml" && extension != ".yml")
    fail("{}: weights come from a .safetensors, .npz, .onnx or .yaml file", source.string());

  const Graph graph = load_as_compiled(source, manifest);
  NamedTensors weights;
  for (const auto& [name, weight] : graph.weights()) weights.emplace(name, weight.value);
  const StoredRecipes recipes(artifact.folder(), manifest);
  in_context(source.string(), [&] { check_is_twin(graph, weights, manifest, recipes); });
  return weights;
}

Artifact replace_weights(const Artifact& artifact, const NamedTensors& weights,
                         const fs::path& output) try {
  const StandardFloatMode mode;
  const Manifest manifest = replaceable_manifest(artifact);
  const StoredRecipes recipes(artifact.folder(), manifest);
  check_fit(weights, manifest, recipes);
  Checksums checksums(artifact.folder(), manifest);
  StagedArtifact staged(output);
  const std::set<std::string> written = recipes.rewrite(weights, staged.path());
  for (const std::string& file : manifest.files) {
    if (written.contains(file)) continue;
    fs::create_directories((staged.path() / file).parent_path());
    copy_in_pages(artifact.folder() / file, staged.path() / file);
  }
  checksums.update(weights);
  checksums.write(staged.path(), manifest);
  staged.publish();
  return Artifact(output);
} catch (const fs::filesystem_error& error) {
  fail("{}: {}", error.path1().string(), error.code().message());
}

}  // namespace ingot
