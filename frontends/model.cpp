#include "frontends/model.h"

#include "frontends/onnx/importer.h"
#include "frontends/outputs.h"
#include "frontends/spelling.h"
#include "frontends/yaml/graph_reader.h"
#include "graph/verifier.h"
#include "runtime/float_mode.h"

namespace ingot {
namespace {

Graph read_by_extension(const fs::path& path, const DimRanges& dims,
                        const std::set<std::string>& split_dims,
                        const std::vector<std::string>& keep) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail("this is a folder; name the .onnx or .yaml file");
  if (error) fail("{}", error.message());
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".onnx") return import_onnx(path, dims, split_dims, keep);
  if (extension != ".yaml" && extension != ".yml")
    fail("a model's name must end in .onnx or .yaml");
  if (!split_dims.empty())
    fail("only the dimensions of an ONNX model can be split; in a YAML graph, declare another");
  Graph graph = read_yaml_graph(path, dims);
  select_outputs(graph, keep);
  return graph;
}

void check_dims_exist(const Graph& graph, const DimRanges& dims,
                      const std::set<std::string>& split_dims) {
  std::set<std::string> were_split;
  for (const auto& [name, range] : graph.dims()) {
    for (const std::string& split : split_dims) {
      if (name.starts_with(split + '@')) were_split.insert(split);
    }
  }
  std::set<std::string> named = split_dims;
  for (const auto& [name, range] : dims) named.insert(name);
  const std::vector<std::string_view> known = keys_of(graph.dims());
  for (const std::string& name : named) {
    if (were_split.contains(name) || graph.dims().contains(name)) continue;
    if (known.empty())
      fail("the model has no dimension {}: its shapes are static", in_quotes(name));
    fail("the model has no dimension {}, only {}{}", in_quotes(name),
         printable(fmt::to_string(fmt::join(known, ", "))), did_you_mean(name, known));
  }
}

}  // namespace

std::string split_dim_suffix(std::string_view input, size_t axis) {
  return fmt::format("@{}:{}", input, axis);
}

std::optional<std::string> name_before_split(std::string_view dim, std::string_view input,
                                             size_t axis) {
  const std::string suffix = split_dim_suffix(input, axis);
  if (!dim.ends_with(suffix)) return std::nullopt;
  return std::string(dim.substr(0, dim.size() - suffix.size()));
}

Graph load_model(const fs::path& path, const DimRanges& dims,
                 const std::set<std::string>& split_dims, const std::vector<std::string>& keep) {
  return in_context(path.string(), [&] {
    const StandardFloatMode mode;
    Graph graph = read_by_extension(path, dims, split_dims, keep);
    check_dims_exist(graph, dims, split_dims);
    check_complete(graph);
    return graph;
  });
}

}  // namespace ingot
