#include "ops/recipe_rules.h"

namespace ingot {
namespace {

struct Rules {
  const Recipe& result;
  const std::vector<Recipe>& in;
  const Extents& shape;

  bool takes_one_of_its_type() const { return in.size() == 1 && in[0].dtype() == result.dtype(); }

  bool operator()(const Recipe::Source& source) const {
    return in.empty() && source.value.type() == result.type();
  }

  bool operator()(const Recipe::View& view) const {
    if (!takes_one_of_its_type() || view.strides.size() != shape.size()) return false;
    Dim first = view.offset, last = view.offset;  // These throw if they overflow.
    for (size_t axis = 0; axis < shape.size(); ++axis)
      (view.strides[axis] < 0 ? first : last) += Dim(view.strides[axis]) * (shape[axis] - 1);
    return result.size() == 0 || (first.value() >= 0 && last.value() < in[0].size());
  }

  bool operator()(const Recipe::Join& join) const {
    if (in.empty() || join.axis < 0 || join.axis >= result.rank()) return false;
    int64_t length = 0;
    for (const Recipe& part : in) {
      if (part.dtype() != result.dtype() || part.rank() != result.rank()) return false;
      Extents stretched = part.shape();
      length += std::exchange(stretched[join.axis], shape[join.axis]);
      if (stretched != shape) return false;
    }
    return length == shape[join.axis];
  }

  bool operator()(const Recipe::Map& map) const {
    const auto fits = [&](const Recipe& x, DType dtype) {
      return x.shape() == shape && (x.dtype() == dtype || (is_float(x.dtype()) && is_float(dtype)));
    };
    return !map.program.empty() && !map.program.reads_sizes() &&
           map.program.result_type() == result.dtype() &&
           std::ranges::equal(in, map.program.input_types(), fits);
  }

  bool operator()(Recipe::Multiply /*step*/) const {
    if (in.size() != 2 || result.rank() != 3 || in[0].rank() != 3) return false;
    const int64_t k = in[0].shape()[2];
    return in[0].shape() == Extents{shape[0], shape[1], k} &&
           in[1].shape() == Extents{shape[0], k, shape[2]};
  }

  bool operator()(Recipe::Fold /*step*/) const {
    return in.size() == 1 && in[0].rank() == 2 && in[0].dtype() != DType::boolean &&
           shape == Extents{in[0].shape()[0]};
  }

  bool operator()(Recipe::Pick /*step*/) const {
    return in.size() == 2 && in[0].dtype() == result.dtype() && in[0].rank() == 3 &&
           in[1].rank() == 1 && is_index(in[1].dtype()) &&
           shape == Extents{in[0].shape()[0], in[1].size(), in[0].shape()[2]};
  }

  bool operator()(Recipe::Bound /*step*/) const {
    return takes_one_of_its_type() && result.dtype() == DType::f32 && in[0].shape() == shape;
  }

  bool operator()(Recipe::Reinterpret /*step*/) const {
    return in.size() == 1 && in[0].rank() == 1 && result.rank() == 1 &&
           in[0].size() * size_of(in[0].dtype()) == result.size() * size_of(result.dtype());
  }
  bool operator()(Recipe::Scale scale) const {
    return in.size() == 1 && in[0].dtype() == DType::f32 && in[0].rank() == 2 &&
           shape == Extents{in[0].shape()[0]} && result.dtype() == scale_type(scale.format);
  }
  bool operator()(Recipe::Round round) const {
    return in.size() == 2 && in[0].dtype() == DType::f32 && in[0].shape() == shape &&
           in[1].shape() == shape && result.dtype() == code_type(round.format);
  }
  bool operator()(Recipe::Regroup /*step*/) const {
    if (!takes_one_of_its_type() || result.dtype() != DType::u8 || result.rank() != 2 ||
        in[0].rank() != 2 || in[0].shape()[0] != shape[0])
      return false;
    const auto [bytes, fields] = std::minmax(shape[1], in[0].shape()[1]);
    return bytes == 1 && 8 % fields == 0;
  }
};

}  // namespace

bool is_well_formed(const Recipe& recipe) {
  return recipe.rank() <= 2 * max_rank &&
         std::visit(Rules{recipe, recipe.operands(), recipe.shape()}, recipe.step());
}

}  // namespace ingot
