#include "ops/scatter.h"

#include "ops/flow.h"
#include "ops/positions.h"

namespace ingot {
namespace {

constexpr std::array<std::string_view, 5> combine_names{"replace", "add", "mul", "max", "min"};

Fn combining_function(Combine combine, DType dtype) {
  if (dtype == DType::boolean)
    return combine == Combine::add || combine == Combine::max ? Fn::logical_or : Fn::logical_and;
  constexpr std::array functions{Fn::add, Fn::add, Fn::mul, Fn::maximum, Fn::minimum};
  return functions.at(static_cast<size_t>(combine));
}

template <class T>
Tensor scattered(const Scatter& op, Tensors in, T (*combine)(T, T)) {
  std::vector<T> elements = in[0].to_vector<T>();
  const std::vector<T> updates = in[2].to_vector<T>();
  const int64_t size = in[0].shape()[op.axis], count = in[1].shape()[op.axis],
                inner = row_major_strides(in[0].shape())[op.axis];
  for (int64_t i = 0; const int64_t index : in[1].to_vector<int64_t>()) {
    T& element =
        elements[(i / inner / count * size + checked_position(index, size)) * inner + i % inner];
    element = op.combine == Combine::replace ? updates[i] : combine(element, updates[i]);
    ++i;
  }
  return Tensor::of(in[0].shape(), elements);
}

}  // namespace

std::string Scatter::attributes() const {
  return fmt::format("axis={} {}", axis, combine_names.at(static_cast<size_t>(combine)));
}

Validity Scatter::validate(Operands in) const {
  Validity validity = takes_operands(in, 3);
  if (validity) validity = GatherElements{axis}.validate(in.first(2));
  if (!validity) return validity;
  const Type wanted{in[0].dtype, in[1].shape};
  return validity.require(in[2] == wanted, "the updates must be {}, not {}", wanted, in[2]);
}

ScalarProgram Scatter::program(DType dtype) const {
  if (combine == Combine::replace) return {};
  ScalarBuilder builder;
  return builder.finish(builder.call(combining_function(combine, dtype),
                                     {builder.input(dtype), builder.input(dtype)}));
}

Tensor Scatter::evaluate(Tensors in) const {
  const ScalarFunction& function = describe(combining_function(combine, in[0].dtype()));
  if (is_float(in[0].dtype())) return scattered<double>(*this, in, function.real);
  return scattered<int64_t>(*this, in, function.integer).cast(in[0].dtype());
}

Combine parse_combine(std::string_view name) {
  const auto* found = std::ranges::find(combine_names, name);
  if (found == combine_names.end())
    fail("{} is none of {}", in_quotes(name), fmt::join(combine_names, ", "));
  return static_cast<Combine>(found - combine_names.begin());
}

Value scatter(Value data, Value indices, Value updates, int64_t axis, Combine combine) {
  Graph& graph = data.graph();
  const int picked = normalize_axis(axis, data.rank());
  constexpr std::string_view why_not = "the indices {} do not fit the data {}";
  if (indices.rank() != data.rank()) fail(why_not, indices.shape(), data.shape());
  updates = with_shape(updates, indices.shape(), "the shape of the updates");
  const Axes others = other_axes({picked}, data.rank());
  if (dims_at(indices.shape(), others) == dims_at(data.shape(), others))
    return graph.add(Scatter{picked, combine}, {data, indices, updates});

  // The indices cover only a corner of the data.
  std::optional<Value> linear;
  for (int i = 0; i < data.rank(); ++i) {
    if (i != picked)
      graph.require(Validity().require_any({at_most(indices.size(i), data.size(i))}, why_not,
                                           indices.shape(), data.shape()));
    const Value own = i == picked ? checked_positions(indices, data.size(i))
                                  : positions_along(graph, indices.shape(), i);
    linear = linear ? *linear * data.size(i) + own : own;
  }
  return reshape(scatter(flatten(data), flatten(linear.value()), flatten(updates), 0, combine),
                 data.shape());
}

}  // namespace ingot
