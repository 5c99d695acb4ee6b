#include "artifact/json.h"
#include "cli/options.h"
#include "frontends/model.h"
#include "frontends/onnx/outline.h"
#include "graph/leaves.h"

namespace ingot::cli {
namespace {

void print_ports(std::string_view heading, const std::vector<Port>& ports) {
  fmt::print("{}:\n", heading);
  for (const Port& port : ports)
    fmt::print("  {}  {}\n", printable(port.name), printable(to_string(port.type)));
}

void print_constant_inputs(const std::vector<std::string>& names) {
  if (!names.empty()) fmt::print("constant inputs:\n");
  for (const std::string& name : names) fmt::print("  {}\n", printable(name));
}

void print_dims(const DimRanges& dims) {
  if (!dims.empty()) fmt::print("dims:\n");
  for (const auto& [name, range] : dims)
    fmt::print(
        "  {}  {}\n", printable(name),
        range == Range{}
            ? "any"
            : fmt::format("{} {}", range.min,
                          range.max == max_size ? "or more" : fmt::format("to {}", range.max)));
}

void inspect_artifact(const fs::path& folder, bool json) {
  const Manifest manifest = read_manifest(folder);
  if (json) return fmt::print("{}", to_json(manifest));
  fmt::print("artifact '{}' for {} ({}), precision {}{}\n", manifest.name,
             printable(manifest.target.name), manifest.target.instruction_set,
             manifest.precision ? to_string(*manifest.precision) : "as in the model",
             manifest.target.uses_tf32 ? ", with TF32" : "");
  if (!manifest.variants.empty())
    fmt::print("variants: {}; this machine takes {}\n",
               printable(fmt::format("{}", fmt::join(manifest.variants, ", "))),
               printable(manifest.target.variant));
  std::vector<Port> inputs;
  inputs.reserve(manifest.inputs.size());
  for (const Manifest::Input& input : manifest.inputs) inputs.push_back(input.port);
  const auto first_state = inputs.end() - std::ssize(manifest.states);
  print_ports("inputs", {inputs.begin(), first_state});
  print_constant_inputs(manifest.constant_inputs);
  print_ports("outputs", {manifest.call_outputs().begin(), manifest.call_outputs().end()});
  if (!manifest.states.empty()) print_ports("states", {first_state, inputs.end()});
  print_dims(manifest.dims);
  fmt::print("weights: {}{}\n", human_bytes(static_cast<double>(manifest.weight_bytes)),
             manifest.is_replaceable ? ", replaceable" : "");
  for (const auto& [port, is_replaceable] : manifest.weights)
    fmt::print("  {}  {}{}\n", printable(port.name), port.type,
               manifest.is_replaceable && !is_replaceable ? "  (fixed)" : "");
  fmt::print("steps:\n");
  for (const Manifest::Step& step : manifest.steps)
    fmt::print("  {:<28} {:<28} {}\n", step.kernel, printable(step.dims), step.config);
  if (!manifest.declined.empty()) fmt::print("declined fusions:\n");
  for (const DeclinedFusion& fusion : manifest.declined) {
    fmt::print("  {}\n", printable(fmt::format("{} into {}: {}", fmt::join(fusion.consumer, ", "),
                                               fmt::join(fusion.producer, ", "), fusion.reason)));
  }
}

void print_counts(std::string_view heading, const std::map<std::string, int>& counts) {
  fmt::print("{}:\n", heading);
  for (const auto& [name, count] : counts) fmt::print("  {:<18} {}\n", printable(name), count);
}

Json declared_json(const std::vector<OnnxOutline::Port>& ports) {
  Json list = Json::array();
  for (const auto& [name, type, sizes] : ports) {
    Json shape = sizes ? Json::array() : Json();
    for (size_t i = 0; sizes && i < sizes->size(); ++i)
      std::visit([&](const auto& size) { shape.push_back(size); }, (*sizes)[i]);
    list.push_back({{"name", name}, {"dtype", type}, {"shape", shape}});
  }
  return list;
}

void print_declared(std::string_view heading, const std::vector<OnnxOutline::Port>& ports) {
  fmt::print("{}:\n", heading);
  for (const auto& [name, type, sizes] : ports) {
    std::vector<std::string> shape;
    for (size_t i = 0; sizes && i < sizes->size(); ++i)
      shape.push_back(std::visit([](const auto& x) { return fmt::to_string(x); }, (*sizes)[i]));
    const std::string suffix = sizes ? fmt::format("[{}]", fmt::join(shape, ", ")) : "";
    fmt::print("  {}  {}\n", printable(name), printable(type + suffix));
  }
}

void print_outline(const OnnxOutline& outline, bool json) {
  if (json) {
    return fmt::print("{}", json_text({{"inputs", declared_json(outline.inputs)},
                                       {"outputs", declared_json(outline.outputs)},
                                       {"operators", outline.operators}}));
  }
  print_declared("inputs", outline.inputs);
  print_declared("outputs", outline.outputs);
  print_counts("operators", outline.operators);
}

/// For the Python package, which has no reader of its own.
void print_declarations(const fs::path& path) {
  const std::optional<OnnxOutline> outline = outline_onnx(path);
  if (!outline) {
    load_model(path);  // It says what is wrong.
    fail("{} is no ONNX model", path.string());
  }
  fmt::print("{}", json_text({{"inputs", declared_json(outline->inputs)},
                              {"outputs", declared_json(outline->outputs)},
                              {"texts", outline->texts},
                              {"metadata", outline->metadata},
                              {"version", outline->version},
                              {"data_files", outline->data_files}}));
}

/// Before a refusal, prints what the file declares.
Graph load_or_outline(const fs::path& path, bool json) try {
  return load_model(path);
} catch (const Error&) {
  if (const std::optional<OnnxOutline> outline = outline_onnx(path)) print_outline(*outline, json);
  std::fflush(stdout);
  throw;
}

void inspect_model(const fs::path& path, bool json) {
  const Graph graph = load_or_outline(path, json);
  const auto ports_of = [](const std::vector<NamedValue>& values) {
    std::vector<Port> ports;
    ports.reserve(values.size());
    for (const auto& [name, value] : values) ports.push_back({name, value.type()});
    return ports;
  };
  std::map<std::string, int> ops;
  int64_t weight_bytes = 0;
  for (const Value node : graph.nodes()) {
    if (const auto* constant = node.as<Constant>())
      weight_bytes += std::ssize(constant->value.bytes());
    if (!node.origins().empty()) ++ops[std::string(node.op().name())];
  }
  if (json) {
    Json report{{"inputs", Json::array()},  {"outputs", Json::array()},
                {"dims", Json::object()},   {"weight_bytes", weight_bytes},
                {"weights", Json::array()}, {"ops", ops}};
    for (const Port& port : ports_of(graph.inputs())) report["inputs"].push_back(port_json(port));
    for (const Port& port : ports_of(graph.outputs())) report["outputs"].push_back(port_json(port));
    for (const auto& [name, weight] : graph.weights())
      report["weights"].push_back(port_json({name, weight.value.type()}));
    for (const auto& [name, range] : graph.dims())
      report["dims"][name] = {{"min", range.min}, {"max", range.max}};
    return fmt::print("{}", json_text(report));
  }
  print_ports("inputs", ports_of(graph.inputs()));
  print_constant_inputs(graph.constant_inputs());
  print_ports("outputs", ports_of(graph.outputs()));
  print_dims(graph.dims());
  fmt::print("weights: {}\n", human_bytes(static_cast<double>(weight_bytes)));
  for (const auto& [name, weight] : graph.weights())
    fmt::print("  {}  {}\n", printable(name), weight.value.type());
  print_counts("ops", ops);
}

struct InspectArguments {
  std::string path;
  bool json = false, declared = false;
};

}  // namespace

void add_inspect(CLI::App& app) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App& command = *app.add_subcommand("inspect", "Describe a model or an artifact");
  command.add_option("PATH", arguments->path, "An .onnx or .yaml file, or an artifact")
      ->required()
      ->type_name("");
  command.add_flag("--json", arguments->json, "Print JSON; for an artifact, its manifest");
  command.add_flag("--declared", arguments->declared)->group("");
  command.callback([arguments] {
    if (arguments->declared) return print_declarations(arguments->path);
    (fs::is_directory(arguments->path) ? inspect_artifact : inspect_model)(arguments->path,
                                                                           arguments->json);
  });
}

}  // namespace ingot::cli
