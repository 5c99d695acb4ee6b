#include "ops/group_norm.h"

#include "ops/norm.h"

namespace ingot {

std::string GroupNorm::attributes() const {
  return fmt::format("groups={} epsilon={}", groups, epsilon);
}

Validity GroupNorm::validate(Operands in) const {
  Validity validity = takes_operands(in, 1);
  if (validity) {
    validity.require(is_float(in[0].dtype) && in[0].rank() > 2, "takes images of floats, not {}",
                     in[0]);
  }
  if (!validity) return validity;
  const int64_t channels = in[0].shape.back().is_static() ? in[0].shape.back().value() : 0;
  return validity.require(
      channels > 0 && channels <= max_channels && groups > 0 && channels % groups == 0,
      "takes a fixed number of up to {} channels in {} equal groups, not {}", max_channels, groups,
      in[0]);
}

DimMap GroupNorm::extract_dims(Operands in) {
  const int last = in[0].rank() - 1;
  return DimMap()
      .add("batch", in, {{0, {0}}})
      .add("pixels", in, {{0, axis_range(1, last)}})
      .add("C", in, {{0, {last}}});
}

Tensor GroupNorm::evaluate(Tensors in) const {
  const Extents& shape = in[0].shape();
  const int64_t batch = shape.front(), group = shape.back() / groups;
  const int64_t pixels = element_count(Extents(shape.begin() + 1, shape.end() - 1));
  const std::vector rows{in[0]
                             .reshaped({batch, pixels, groups, group})
                             .transposed({0, 2, 1, 3})
                             .reshaped({batch * groups, pixels * group})};
  return Norm{Norm::Kind::layer, epsilon}
      .evaluate({rows, in.sizes})
      .reshaped({batch, groups, pixels, group})
      .transposed({0, 2, 1, 3})
      .reshaped(shape);
}

}  // namespace ingot
