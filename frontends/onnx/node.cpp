#include "frontends/onnx/node.h"

#include <onnx/onnx_pb.h>

#include "frontends/onnx/tensors.h"

namespace ingot {
namespace {

using Attribute = onnx::AttributeProto;

template <class T>
T attribute_value(const Attribute& attribute, const fs::path& model_path) {
  const auto expect_type = [&](Attribute::AttributeType type) {
    if (attribute.type() != type) {
      fail("it must be of type {}, not {}", Attribute::AttributeType_Name(type),
           Attribute::AttributeType_Name(attribute.type()));
    }
  };
  if constexpr (std::is_same_v<T, int64_t>) {
    expect_type(Attribute::INT);
    return attribute.i();
  } else if constexpr (std::is_same_v<T, float>) {
    expect_type(Attribute::FLOAT);
    return attribute.f();
  } else if constexpr (std::is_same_v<T, std::vector<int64_t>>) {
    expect_type(Attribute::INTS);
    return {attribute.ints().begin(), attribute.ints().end()};
  } else if constexpr (std::is_same_v<T, std::vector<float>>) {
    expect_type(Attribute::FLOATS);
    return {attribute.floats().begin(), attribute.floats().end()};
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect_type(Attribute::STRING);
    return attribute.s();
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    expect_type(Attribute::STRINGS);
    return {attribute.strings().begin(), attribute.strings().end()};
  } else if constexpr (std::is_pointer_v<T>) {
    expect_type(Attribute::GRAPH);
    return &attribute.g();
  } else {
    expect_type(Attribute::TENSOR);
    return read_onnx_tensor(attribute.t(), model_path);
  }
}

}  // namespace

int OnnxNode::output_count() const { return proto_.output_size(); }

std::string OnnxNode::input_label(size_t i) const {
  return fmt::format("input {} ({})", i, in_quotes(proto_.input(static_cast<int>(i))));
}

std::optional<Value> OnnxNode::optional_input(size_t i) {
  inputs_read_ = std::max(inputs_read_, i + 1);
  if (i >= inputs_.size() || !inputs_[i]) return std::nullopt;
  return as_tensor(*inputs_[i]);
}

OnnxValue OnnxNode::any_input(size_t i) {
  inputs_read_ = std::max(inputs_read_, i + 1);
  if (i >= inputs_.size() || !inputs_[i]) fail("input {} is missing", i);
  return *inputs_[i];
}

Value OnnxNode::input(size_t i) {
  if (const std::optional<Value> value = optional_input(i)) return *value;
  fail("input {} is missing", i);
}

std::vector<Value> OnnxNode::inputs() {
  std::vector<Value> values{input(0)};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

std::optional<Shape> OnnxNode::known_sizes(size_t i) { return folding().shapes.sizes(input(i)); }

Value OnnxNode::list(size_t i) {
  constexpr int64_t longest = 1024;
  const Value x = input(i);
  if (!is_integer(x.dtype()) || x.rank() > 1)
    fail("{} must be a list of integers, not {}", input_label(i), x.type());
  if (!is_static(x.shape()) || element_count(x.shape()).value() > longest)
    fail("{} decides a shape, so it needs a static length of at most {}, but is {}", input_label(i),
         longest, x.type());
  return x;
}

Shape OnnxNode::sizes(size_t i) {
  const Value all = list(i);
  if (std::optional<Shape> known = known_sizes(i)) return *std::move(known);
  Shape sizes;
  while (element_count(all.shape()) != sizes.size())
    sizes.push_back(folding().data.size(all, std::ssize(sizes)));
  return sizes;
}

Dim OnnxNode::size_of(Value number, Range range) const {
  if (element_count(number.shape()) != 1 || is_float(number.dtype()))
    fail("one integer is needed, not {}", number.type());
  return folding().data.size(number, 0, range);
}

std::vector<int64_t> OnnxNode::integers(size_t i) {
  list(i);
  const std::optional<Shape> known = known_sizes(i);
  if (!known) fail("{} must be constant, but depends on data", input_label(i));
  if (!is_static(*known)) fail("{} must be constant, but is {}", input_label(i), *known);
  return evaluate(*known, {});
}

std::optional<Shape> OnnxNode::moved_sizes(std::string_view attribute_name, size_t i,
                                           int64_t since) {
  if (opset() >= since) return optional_input(i) ? std::optional(sizes(i)) : std::nullopt;
  const auto values = attribute<std::vector<int64_t>>(attribute_name);
  return values ? std::optional(to_shape(*values)) : std::nullopt;
}

std::optional<std::vector<int64_t>> OnnxNode::moved_integers(std::string_view attribute_name,
                                                             size_t i, int64_t since) {
  if (opset() < since) return attribute<std::vector<int64_t>>(attribute_name);
  return optional_input(i) ? std::optional(integers(i)) : std::nullopt;
}

template <class T>
std::optional<T> OnnxNode::attribute(std::string_view name) {
  attributes_read_.emplace(name);
  const auto found = std::ranges::find(proto_.attribute(), name, &Attribute::name);
  if (found == proto_.attribute().end()) return std::nullopt;
  return in_context(fmt::format("attribute '{}'", name),
                    [&] { return attribute_value<T>(*found, context_.model_path); });
}

template std::optional<int64_t> OnnxNode::attribute(std::string_view);
template std::optional<float> OnnxNode::attribute(std::string_view);
template std::optional<std::vector<int64_t>> OnnxNode::attribute(std::string_view);
template std::optional<std::vector<float>> OnnxNode::attribute(std::string_view);
template std::optional<std::string> OnnxNode::attribute(std::string_view);
template std::optional<std::vector<std::string>> OnnxNode::attribute(std::string_view);
template std::optional<const onnx::GraphProto*> OnnxNode::attribute(std::string_view);
template std::optional<Tensor> OnnxNode::attribute(std::string_view);

void OnnxNode::check_all_was_read() const {
  for (size_t i = inputs_read_; i < inputs_.size(); ++i) {
    if (inputs_[i]) fail("{} is one too many in opset {}", input_label(i), opset());
  }
  for (const Attribute& attribute : proto_.attribute()) {
    if (!attributes_read_.contains(attribute.name()))
      fail("attribute {} is not supported in opset {}", in_quotes(attribute.name()), opset());
  }
}

}  // namespace ingot
