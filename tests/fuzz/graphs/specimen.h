#pragma once

#include <ingot/ingot.h>

#include <span>

namespace ingot::fuzz {

/// A graph as its YAML file spells it, with some sets of inputs. Each name is a capital letter and
/// a number: D for a dimension, X for an input, W for a weight and N for a node.
struct Specimen {
  struct Node {
    std::string name, op;
    std::vector<std::string> operands;
    std::string options;  ///< As in "axis: 1, keepdim: true".

    std::string fields() const;
  };

  DimRanges dims;
  std::map<std::string, Type> inputs;
  NamedTensors weights;
  std::vector<Node> nodes;  ///< Each after its operands.
  std::set<std::string> outputs;
  std::vector<NamedTensors> rounds;

  /// Removes all that no output needs.
  void prune();
  Graph graph() const;
};

/// The name under which specimen `number` of several has a tensor.
std::string name_among(const std::string& name, size_t number);
/// The specimens side by side, as one. They must have equally many rounds.
Specimen merged(std::span<const Specimen> specimens);

/// Writes `model.yaml` and its weights, and returns the path of the former.
fs::path write_model(const Specimen& specimen, const fs::path& folder);

/// As a YAML list.
std::string sizes_text(const Shape& sizes);

}  // namespace ingot::fuzz
