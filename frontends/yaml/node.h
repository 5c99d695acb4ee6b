#pragma once

#include <map>
#include <optional>

#include "frontends/yaml_reading.h"
#include "ops/elementwise.h"

namespace ingot {

/// The names that a graph file has defined so far.
struct YamlScope {
  std::map<std::string, Dim> dims;
  std::map<std::string, Value> values;

  Value value(const YAML::Node& name) const;
  /// A number, or a formula of dimensions.
  Dim size(const YAML::Node& formula) const;
  Shape shape(const YAML::Node& list) const;
};

DType as_dtype(const YAML::Node& node);

/// The `inputs` of an entry of `nodes`.
std::vector<YAML::Node> operands_of(const YAML::Node& fields);

/// An entry of `nodes`, as an op's builder sees it. An option with no default is required.
class YamlNode {
 public:
  YamlNode(const YAML::Node& fields, const YamlScope& scope, Graph& graph)
      : fields_(fields), operands_(operands_of(fields)), scope_(scope), graph_(graph) {}

  const YAML::Node& fields() const { return fields_; }
  Graph& graph() const { return graph_; }

  size_t operand_count() const { return operands_.size(); }
  Value operator[](size_t i) const { return scope_.value(operands_.at(i)); }
  std::optional<Value> optional_value(size_t i) const {
    return i < operand_count() ? std::optional((*this)[i]) : std::nullopt;
  }
  std::vector<Value> values() const;
  /// An operand that may also be a number or a size.
  Argument argument(size_t i) const;

  bool has(std::string_view key) const { return find_key(fields_, key).has_value(); }
  YAML::Node option(std::string_view key) const { return required(fields_, key); }
  int64_t integer(std::string_view key) const { return as_integer(option(key)); }
  int64_t integer(std::string_view key, int64_t otherwise) const {
    return has(key) ? integer(key) : otherwise;
  }
  double number(std::string_view key, double otherwise) const {
    return has(key) ? as_number(option(key)) : otherwise;
  }
  std::string word(std::string_view key, const std::string& otherwise) const {
    return has(key) ? lower_case(as_text(option(key))) : otherwise;
  }
  bool flag(std::string_view key, bool otherwise = false) const {
    return has(key) ? as_flag(option(key)) : otherwise;
  }
  std::vector<int64_t> integers(std::string_view key) const;
  /// One or a list; none if the key is absent.
  Shape sizes(std::string_view key) const;
  Dim size(std::string_view key) const { return scope_.size(option(key)); }
  Shape shape(std::string_view key) const { return scope_.shape(option(key)); }
  DType dtype(std::string_view key) const { return as_dtype(option(key)); }

  /// An op's further results, which other nodes read as `NODE.NAME`.
  std::map<std::string, Value>& parts() const { return parts_; }

 private:
  mutable std::map<std::string, Value> parts_;
  const YAML::Node& fields_;
  std::vector<YAML::Node> operands_;
  const YamlScope& scope_;
  Graph& graph_;
};

}  // namespace ingot
