#include "tests/fuzz/graphs/specimen.h"

#include <ranges>
#include <regex>

#include "frontends/safetensors.h"

namespace ingot::fuzz {
namespace {

const std::regex& any_name() {
  static const std::regex pattern(R"([DXWN]\d+)");
  return pattern;
}

std::set<std::string> names_in(const std::string& text) {
  return {std::sregex_token_iterator(text.begin(), text.end(), any_name()), {}};
}

bool reads_well_inline(const Tensor& weight) { return weight.rank() <= 1 && weight.size() <= 8; }

std::string weight_fields(const Tensor& weight) {
  if (!reads_well_inline(weight)) return "{file: weights.safetensors}";
  const std::string values = fmt::to_string(fmt::join(weight.to_vector<double>(), ", "));
  return fmt::format("{{values: {}, type: {}}}", weight.rank() == 0 ? values : '[' + values + ']',
                     weight.dtype());
}

}  // namespace

std::string sizes_text(const Shape& sizes) {
  std::vector<std::string> items;
  for (const Dim& size : sizes)
    items.push_back(size.is_static() || size.symbol_name() ? to_string(size)
                                                           : fmt::format("'{}'", size));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string Specimen::Node::fields() const {
  return fmt::format("{{op: {}, inputs: [{}]{}{}}}", op, fmt::join(operands, ", "),
                     options.empty() ? "" : ", ", options);
}

void Specimen::prune() {
  std::set<std::string> needed = outputs;
  for (const Node& node : nodes | std::views::reverse) {
    if (needed.contains(node.name)) needed.merge(names_in(node.fields()));
  }
  std::set<std::string> given;
  for (const auto& [name, type] : inputs) {
    if (needed.contains(name)) given.merge(names_in(to_string(type)));
  }
  // An input that no node reads may still give a dimension its size.
  for (const auto& [name, type] : inputs) {
    std::set<std::string> own = names_in(to_string(type));
    const auto is_lacking = [&](const auto& dim) {
      return needed.contains(dim) && !given.contains(dim);
    };
    if (std::ranges::none_of(own, is_lacking)) continue;
    needed.insert(name);
    given.merge(own);
  }

  const auto is_unneeded = [&](const auto& entry) { return !needed.contains(entry.first); };
  std::erase_if(dims, [&](const auto& dim) { return !given.contains(dim.first); });
  std::erase_if(inputs, is_unneeded);
  std::erase_if(weights, is_unneeded);
  std::erase_if(nodes, [&](const Node& node) { return !needed.contains(node.name); });
  for (NamedTensors& round : rounds) std::erase_if(round, is_unneeded);
}

Graph Specimen::graph() const {
  const TemporaryFolder folder;
  return load_model(write_model(*this, folder.path()));
}

std::string name_among(const std::string& name, size_t number) {
  return std::regex_replace(name, any_name(), fmt::format("$&_{}", number));
}

Specimen merged(std::span<const Specimen> specimens) {
  Specimen all;
  all.rounds.resize(specimens.front().rounds.size());
  for (size_t i = 0; i < specimens.size(); ++i) {
    const Specimen& one = specimens[i];
    const auto renamed = [i](const std::string& text) { return name_among(text, i); };
    const auto add_all = [&](auto& to, const auto& from) {
      for (const auto& [name, item] : from) to.emplace(renamed(name), item);
    };
    add_all(all.dims, one.dims);
    add_all(all.weights, one.weights);
    for (size_t round = 0; round < all.rounds.size(); ++round)
      add_all(all.rounds[round], one.rounds.at(round));
    for (auto [name, type] : one.inputs) {
      for (Dim& size : type.shape) {
        if (const auto symbol = size.symbol_name()) size = Dim::symbol(renamed(*symbol));
      }
      all.inputs.emplace(renamed(name), type);
    }
    for (Specimen::Node node : one.nodes) {
      std::ranges::transform(node.operands, node.operands.begin(), renamed);
      all.nodes.push_back({renamed(node.name), node.op, node.operands, renamed(node.options)});
    }
    for (const std::string& name : one.outputs) all.outputs.insert(renamed(name));
  }
  return all;
}

fs::path write_model(const Specimen& specimen, const fs::path& folder) {
  std::string text = "version: 1\ndims:\n";
  for (const auto& [name, range] : specimen.dims) {
    text += range == Range{}
                ? fmt::format("  {}:\n", name)
                : fmt::format("  {}: {{min: {}, max: {}}}\n", name, range.min, range.max);
  }
  text += "inputs:\n";
  for (const auto& [name, type] : specimen.inputs)
    text +=
        fmt::format("  {}: {{shape: {}, type: {}}}\n", name, sizes_text(type.shape), type.dtype);
  text += "weights:\n";
  NamedTensors large;
  for (const auto& [name, weight] : specimen.weights) {
    text += fmt::format("  {}: {}", name, weight_fields(weight));
    text += reads_well_inline(weight) ? "\n" : fmt::format("  # {}\n", weight.type());
    if (!reads_well_inline(weight)) large.emplace(name, weight);
  }
  text += "nodes:\n";
  for (const Specimen::Node& node : specimen.nodes)
    text += fmt::format("  {}: {}\n", node.name, node.fields());
  text += fmt::format("outputs: [{}]\n", fmt::join(specimen.outputs, ", "));

  fs::create_directories(folder);
  if (!large.empty()) write_safetensors(folder / "weights.safetensors", large);
  write_file(folder / "model.yaml", text);
  return folder / "model.yaml";
}

}  // namespace ingot::fuzz
