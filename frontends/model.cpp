#include "frontends/model.h"

#include "frontends/onnx/importer.h"
#include "frontends/spelling.h"
#include "frontends/yaml/graph_reader.h"
#include "graph/verifier.h"
#include "runtime/float_mode.h"

namespace ingot {
namespace {

Graph read_by_extension(const fs::path& path, const DimRanges& dims) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail("this is a folder; name the .onnx or .yaml file");
  if (error) fail("{}", error.message());
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".onnx") return import_onnx(path, dims);
  if (extension == ".yaml" || extension == ".yml") return read_yaml_graph(path, dims);
  fail("a model's name must end in .onnx or .yaml");
}

void check_dims_exist(const Graph& graph, const DimRanges& dims) {
  const std::vector<std::string_view> known = keys_of(graph.dims());
  for (const auto& [name, range] : dims) {
    if (graph.dims().contains(name)) continue;
    if (known.empty())
      fail("the model has no dimension {}: its shapes are static", in_quotes(name));
    fail("the model has no dimension {}, only {}{}", in_quotes(name),
         printable(fmt::to_string(fmt::join(known, ", "))), did_you_mean(name, known));
  }
}

}  // namespace

Graph load_model(const fs::path& path, const DimRanges& dims) {
  return in_context(path.string(), [&] {
    const StandardFloatMode mode;
    Graph graph = read_by_extension(path, dims);
    check_dims_exist(graph, dims);
    check_complete(graph);
    return graph;
  });
}

}  // namespace ingot
