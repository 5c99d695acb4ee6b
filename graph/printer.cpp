#include "graph/printer.h"

#include <unordered_map>

#include "graph/leaves.h"
#include "graph/op.h"

namespace ingot {
namespace {

/// Numbers the nodes in their order, so that equal graphs print alike.
std::unordered_map<int, size_t> number_nodes(const std::vector<Value>& nodes) {
  std::unordered_map<int, size_t> numbers;
  for (const Value node : nodes) numbers.emplace(node.id(), numbers.size());
  return numbers;
}

std::string describe_op(Value node) {
  constexpr int64_t most_values_shown = 4;
  const auto* op = node.as<Constant>();
  const Tensor* constant = op ? &op->value : nullptr;
  if (!constant || constant->size() > most_values_shown) return to_string(node.op());
  return is_float(node.dtype())
             ? fmt::format("constant<{}>", fmt::join(constant->to_vector<float>(), ", "))
             : fmt::format("constant<{}>", fmt::join(constant->to_vector<int64_t>(), ", "));
}

std::string dot_label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (!label.empty()) label += "\\n";
    for (const char c : printable(line)) {
      if (c == '"' || c == '\\') label += '\\';
      label += c == '&' ? std::string("&amp;") : std::string(1, c);
    }
  }
  return fmt::format("label=\"{}\"", label);
}

}  // namespace

std::string to_string(const Graph& graph) {
  const std::vector<Value> nodes = graph.nodes();
  const auto numbers = number_nodes(nodes);
  std::string text;
  const auto add_line = [&](const std::string& line) { text += printable(line) + '\n'; };
  for (const Value node : nodes) {
    std::string line =
        fmt::format("%{}: {} = {}", numbers.at(node.id()), node.type(), describe_op(node));
    for (const Value operand : node.operands())
      line += fmt::format(" %{}", numbers.at(operand.id()));
    if (!node.origins().empty()) line += fmt::format("  # {}", fmt::join(node.origins(), ", "));
    add_line(line);
  }
  for (const ShapeCheck& check : graph.checks())
    add_line(fmt::format("check {}", fmt::join(check.any_of, " or ")));
  for (const auto& [name, value] : graph.outputs())
    add_line(fmt::format("output {} = %{}", in_quotes(name), numbers.at(value.id())));
  return text;
}

std::string to_dot(const Graph& graph) {
  const std::vector<Value> nodes = graph.nodes();
  const auto numbers = number_nodes(nodes);
  std::string text = "digraph model {\n  node [shape=box, fontname=monospace, fontsize=10];\n";
  for (const Value node : nodes) {
    const size_t number = numbers.at(node.id());
    text += fmt::format("  n{} [{}{}];\n", number,
                        dot_label({describe_op(node), to_string(node.type())}),
                        node.operands().empty() ? ", style=rounded" : "");
    for (const Value operand : node.operands())
      text += fmt::format("  n{} -> n{};\n", numbers.at(operand.id()), number);
  }
  for (int i = 0; const auto& [name, value] : graph.outputs()) {
    text += fmt::format("  out{0} [{1}, style=bold];\n  n{2} -> out{0};\n", i++, dot_label({name}),
                        numbers.at(value.id()));
  }
  return text + "}\n";
}

}  // namespace ingot
