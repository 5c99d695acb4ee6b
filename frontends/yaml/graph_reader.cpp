#include "frontends/yaml/graph_reader.h"

#include "frontends/dependency_order.h"
#include "frontends/yaml/ops.h"
#include "frontends/yaml/weights.h"
#include "graph/content_hash.h"

namespace ingot {
namespace {

void check_version(const YAML::Node& document) {
  if (!document.IsMap() || !document["version"])
    fail_at(document, fmt::format("a graph starts with 'version: {}'", graph_format_version));
  const YAML::Node node = required(document, "version");
  const int64_t version = as_integer(node);
  if (version < 1) fail_at(node, fmt::format("there is no version {}", version));
  if (version > graph_format_version) {
    fail_at(node, fmt::format("version {} needs a newer ingot; this one reads up to version {}",
                              version, graph_format_version));
  }
}

/// The same for all ways to write the node. Artifacts store its hash, so it never changes.
std::string content_of(const YAML::Node& node) {
  if (!node || node.IsNull()) return "{}";
  if (node.IsScalar()) {
    const bool is_real = holds_number(node) && !holds_integer(node);
    return content_hash(is_real ? fmt::to_string(as_number(node)) : as_text(node));
  }
  std::vector<std::string> parts;
  for (const auto& item : node)
    parts.push_back(node.IsMap() ? content_of(item.first) + content_of(item.second)
                                 : content_of(item));
  if (node.IsMap()) std::ranges::sort(parts);
  return fmt::format("{{{}}}", fmt::join(parts, ""));
}

class GraphReader {
 public:
  GraphReader(const YAML::Node& document, const fs::path& folder, const DimRanges& chosen_dims)
      : document_(document), weights_(folder), chosen_dims_(chosen_dims) {}

  Graph run() && {
    for (const YamlEntry& entry : section("dims"))
      define("dimension", entry, &GraphReader::add_dim);
    for (const YamlEntry& entry : section("inputs"))
      define("input", entry, &GraphReader::add_input);
    check_dims_are_given();
    for (const YamlEntry& entry : section("weights"))
      define("weight", entry, &GraphReader::add_weight);
    for (const YamlEntry& entry : nodes_in_order()) {
      define("node", entry, &GraphReader::add_node);
      graph_.add_file_part("node " + in_quotes(as_text(entry.key)),
                           content_hash(content_of(entry.key) + content_of(entry.value)));
    }
    graph_.set_origins({});
    for (const YAML::Node& name : as_one_or_more(required(document_, "outputs"))) {
      in_yaml_context(name, "outputs", [&] { graph_.output(as_text(name), scope_.value(name)); });
      graph_.add_file_part("output " + in_quotes(as_text(name)), content_of(name));
    }
    for (const YamlEntry& entry : section("state"))
      in_yaml_context(entry.key, "state",
                      [&] { graph_.state(as_text(entry.key), as_text(entry.value)); });
    graph_.erase_unused();
    return std::move(graph_);
  }

 private:
  using Adder = void (GraphReader::*)(const std::string&, const YAML::Node&);

  std::vector<YamlEntry> section(const char* key) const { return as_entries(document_[key]); }

  void define(std::string_view role, const YamlEntry& entry, Adder add) {
    const std::string name = as_text(entry.key);
    in_yaml_context(entry.key, fmt::format("{} {}", role, in_quotes(name)), [&] {
      if (holds_number(entry.key)) fail("a name must not read as a number");
      if (scope_.values.contains(name) || scope_.dims.contains(name))
        fail("the name is already taken");
      (this->*add)(name, entry.value);
    });
  }

  void add_dim(const std::string& name, const YAML::Node& fields) {
    if (!is_identifier(name)) fail("its name must be made of letters, digits and '_'");
    check_keys(fields, {"min", "max"});
    Range range;
    if (const auto min = find_key(fields, "min")) range.min = as_integer(*min);
    if (const auto max = find_key(fields, "max")) range.max = as_integer(*max);
    if (const auto found = chosen_dims_.find(name); found != chosen_dims_.end()) {
      const Range chosen = found->second;
      if (chosen.min > range.max || chosen.max < range.min)
        fail("{}:{} lies outside its range {}:{}", chosen.min, chosen.max, range.min, range.max);
      range = {std::max(range.min, chosen.min), std::min(range.max, chosen.max)};
    }
    scope_.dims[name] = graph_.dim(name, range);
  }

  void add_input(const std::string& name, const YAML::Node& fields) {
    check_keys(fields, {"shape", "type"});
    const auto type = find_key(fields, "type");
    scope_.values[name] = graph_.input(name, scope_.shape(required(fields, "shape")),
                                       type ? as_dtype(*type) : DType::f32);
  }

  void check_dims_are_given() const {
    std::set<std::string> given;
    for (const NamedValue& input : graph_.inputs()) {
      for (const Dim& size : input.value.shape()) given.merge(size.symbols());
    }
    for (const YamlEntry& entry : section("dims")) {
      const std::string name = as_text(entry.key);
      if (!scope_.dims.at(name).is_static() && !given.contains(name))
        fail_at(entry.key, fmt::format("dimension {} is the size of no input", in_quotes(name)));
    }
  }

  void add_weight(const std::string& name, const YAML::Node& fields) {
    scope_.values[name] = graph_.weight(name, weights_.read(name, fields));
  }

  void add_node(const std::string& name, const YAML::Node& fields) {
    graph_.set_origins({name});
    const YamlNode node(fields, scope_, graph_);
    scope_.values[name] = build_yaml_node(node);
    for (const auto& [part, value] : node.parts())
      scope_.values.emplace(fmt::format("{}.{}", name, part), value);
  }

  /// A map has no order, and tools that write YAML often sort it.
  std::vector<YamlEntry> nodes_in_order() const {
    const std::vector<YamlEntry> entries = section("nodes");
    std::map<std::string, int> numbers;
    std::vector<int> all;
    for (const YamlEntry& entry : entries) {
      all.push_back(static_cast<int>(all.size()));
      if (!scope_.values.contains(as_text(entry.key))) numbers[as_text(entry.key)] = all.back();
    }
    const auto name_of = [&](int node) { return as_text(entries[node].key); };
    const auto reads = [&](int node) {
      std::vector<int> operands;
      in_yaml_context(entries[node].key, "node " + in_quotes(name_of(node)), [&] {
        for (const YAML::Node& operand : operands_of(entries[node].value)) {
          std::string name = as_text(operand);
          if (!numbers.contains(name) && !scope_.values.contains(name))
            name = name.substr(0, name.rfind('.'));
          if (numbers.contains(name)) operands.push_back(numbers.at(name));
        }
      });
      return operands;
    };
    std::vector<YamlEntry> ordered;
    for (const int node : dependency_order(all, reads, name_of)) ordered.push_back(entries[node]);
    return ordered;
  }

  const YAML::Node& document_;
  WeightReader weights_;
  const DimRanges& chosen_dims_;
  Graph graph_;
  YamlScope scope_;
};

}  // namespace

Graph read_yaml_graph(const fs::path& path, const DimRanges& dims) {
  const YAML::Node document = parse_yaml(read_yaml_text(path));
  check_version(document);
  check_keys(document, {"version", "dims", "inputs", "weights", "nodes", "outputs", "state"});
  return GraphReader(document, path.parent_path(), dims).run();
}

}  // namespace ingot
