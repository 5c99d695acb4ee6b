#include "frontends/yaml/node.h"

namespace ingot {

Value YamlScope::value(const YAML::Node& name) const {
  const std::string text = as_text(name);
  if (const auto found = values.find(text); found != values.end()) return found->second;
  fail_at(name, fmt::format("no input, weight or node is named {}{}", in_quotes(text),
                            did_you_mean(text, keys_of(values))));
}

Dim YamlScope::size(const YAML::Node& formula) const {
  if (holds_number(formula)) return as_integer(formula);
  return parse_dim(as_text(formula), [&](const std::string& name) {
    if (const auto found = dims.find(name); found != dims.end()) return found->second;
    fail_at(formula, fmt::format("'dims' has no dimension {}{}", in_quotes(name),
                                 did_you_mean(name, keys_of(dims))));
  });
}

Shape YamlScope::shape(const YAML::Node& list) const {
  Shape sizes;
  for (const YAML::Node& formula : as_list(list)) sizes.push_back(size(formula));
  return sizes;
}

DType as_dtype(const YAML::Node& node) {
  const std::optional<DType> dtype = parse_dtype(as_text(node));
  if (dtype) return *dtype;
  fail_at(
      node,
      fmt::format("the type {} is none of f32, f16, bf16, f64, i64, i32, i16, u16, i8, u8 and bool",
                  in_quotes(as_text(node))));
}

std::vector<YAML::Node> operands_of(const YAML::Node& fields) {
  const auto operands = find_key(fields, "inputs");
  return operands ? as_one_or_more(*operands) : std::vector<YAML::Node>();
}

std::vector<Value> YamlNode::values() const {
  std::vector<Value> all;
  all.reserve(operands_.size());
  for (const YAML::Node& name : operands_) all.push_back(scope_.value(name));
  return all;
}

Argument YamlNode::argument(size_t i) const {
  const YAML::Node& operand = operands_.at(i);
  if (holds_integer(operand)) return as_integer(operand);
  if (holds_number(operand)) return as_number(operand);
  if (const auto dim = scope_.dims.find(as_text(operand)); dim != scope_.dims.end())
    return dim->second;
  return scope_.value(operand);
}

std::vector<int64_t> YamlNode::integers(std::string_view key) const {
  std::vector<int64_t> all;
  for (const YAML::Node& item : as_one_or_more(option(key))) all.push_back(as_integer(item));
  return all;
}

Shape YamlNode::sizes(std::string_view key) const {
  Shape all;
  if (!has(key)) return all;
  for (const YAML::Node& item : as_one_or_more(option(key))) all.push_back(scope_.size(item));
  return all;
}

}  // namespace ingot
