// Evaluates recipes a block at a time.
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/gemm.h"
#include "ops/recipe.h"

namespace ingot {
namespace {

/// A block of f32 stays in L2.
constexpr int64_t block_elements = 1 << 18;

/// Some neighbouring positions along each axis.
struct Box {
  Extents start, count;

  static Box all_of(const Recipe& recipe) { return {Extents(recipe.rank(), 0), recipe.shape()}; }

  int64_t size() const { return element_count(count); }
  int64_t offset(const Extents& strides) const {
    return std::inner_product(start.begin(), start.end(), strides.begin(), int64_t{0});
  }
  /// With another range along one axis.
  Box with(int axis, int64_t first, int64_t length) const {
    Box box = *this;
    box.start[axis] = first;
    box.count[axis] = length;
    return box;
  }
  int outermost_long_axis() const {
    return static_cast<int>(std::ranges::find_if(count, [](int64_t n) { return n > 1; }) -
                            count.begin());
  }
  std::array<Box, 2> halves(int axis) const {
    const int64_t half = count[axis] / 2;
    return {with(axis, start[axis], half), with(axis, start[axis] + half, count[axis] - half)};
  }
  bool operator==(const Box&) const = default;
};

/// The least box of an operand that holds what a box of its view reads, and the view of that box.
struct Cover {
  Box box;
  Recipe::View view;

  Cover(const Recipe::View& whole, const Box& wanted, const Extents& shape) : box{shape, shape} {
    const auto rank = static_cast<int>(shape.size());
    const Extents steps = row_major_strides(shape);
    const auto along = [&](int axis, int64_t distance) {
      return axis == 0 ? distance / steps[0] : distance / steps[axis] % shape[axis];
    };
    const auto reach_back = [&](const Extents& strides) {
      int64_t reach = 0;
      for (size_t i = 0; i < strides.size(); ++i)
        reach += std::max<int64_t>(-strides[i], 0) * (wanted.count[i] - 1);
      return reach;
    };
    const int64_t lowest = whole.offset + wanted.offset(whole.strides) - reach_back(whole.strides);

    // As in adding digits: an axis that overflows is needed whole, and carries into the next.
    for (int64_t axis = rank - 1, carry = 0; axis >= 0; --axis) {
      const int64_t first = along(static_cast<int>(axis), lowest);
      int64_t last = first + carry;
      for (size_t i = 0; i < whole.strides.size(); ++i)
        last += along(static_cast<int>(axis), std::abs(whole.strides[i])) * (wanted.count[i] - 1);
      carry = last / shape[axis];
      box.start[axis] = carry > 0 ? 0 : first;
      box.count[axis] = carry > 0 ? shape[axis] : last - first + 1;
    }

    const Extents box_steps = row_major_strides(box.count);
    const auto in_box = [&](int64_t distance) {
      int64_t sum = 0;
      for (int axis = 0; axis < rank; ++axis)
        sum += along(axis, std::abs(distance)) * box_steps[axis];
      return distance < 0 ? -sum : sum;
    };
    std::ranges::transform(whole.strides, std::back_inserter(view.strides), in_box);
    view.offset = in_box(lowest) - box.offset(box_steps) + reach_back(view.strides);
  }
};

/// Shares the elements where it can.
Tensor view_of(const Tensor& x, const Extents& shape, const Extents& strides, int64_t offset) {
  const Extents dense = row_major_strides(shape);
  bool is_all = offset == 0 && element_count(shape) == x.size();
  for (size_t axis = 0; axis < shape.size(); ++axis)
    is_all &= shape[axis] == 1 || strides[axis] == dense[axis];
  return is_all ? x.reshaped(shape) : x.strided_copy(shape, strides, offset);
}

/// Whole weights are scaled and cast, and f32 arithmetic rounds as the reference does.
std::optional<Tensor> map_quickly(const ScalarProgram& program, const std::vector<Tensor>& in) {
  if (program.is_cast() && program.result_type() != DType::boolean)
    return in[0].cast(program.result_type());
  const auto in_f32 = [&](Fn fn, auto function) -> std::optional<Tensor> {
    const auto is_f32 = [](const Tensor& x) { return x.dtype() == DType::f32; };
    if (!program.is_call(fn) || program.result_type() != DType::f32 ||
        !std::ranges::all_of(in, is_f32))
      return std::nullopt;
    Tensor result(DType::f32, in[0].shape());
    std::ranges::transform(in[0].values<float>(), in[1].values<float>(),
                           result.values<float>().begin(), function);
    return result;
  };
  if (std::optional<Tensor> product = in_f32(Fn::mul, std::multiplies())) return product;
  if (std::optional<Tensor> sum = in_f32(Fn::add, std::plus())) return sum;
  return in_f32(Fn::sub, std::minus());
}

/// Computes a box of a step from the boxes of its operands that it needs.
class Reader {
 public:
  void read_in_blocks(const Recipe& recipe, const Box& box,
                      const std::function<void(const Tensor&)>& visit) {
    if (box.size() == 0) return;
    if (box.size() <= block_elements) return visit(read(recipe, box));
    for (const Box& half : box.halves(box.outermost_long_axis()))
      read_in_blocks(recipe, half, visit);
  }

  /// From then on it is held.
  const Tensor& whole(const Recipe& recipe) {
    if (const Tensor* known = held(recipe)) return *known;
    const Tensor all = assemble(recipe, Box::all_of(recipe));
    return held_[recipe.identity()] = all;
  }

 private:
  const Tensor* held(const Recipe& recipe) const {
    if (const auto* source = std::get_if<Recipe::Source>(&recipe.step())) return &source->value;
    const auto found = held_.find(recipe.identity());
    return found == held_.end() ? nullptr : &found->second;
  }

  Tensor assemble(const Recipe& recipe, const Box& box) {
    Tensor result(recipe.dtype(), box.count);
    auto next = result.bytes().begin();
    read_in_blocks(recipe, box,
                   [&](const Tensor& block) { next = std::ranges::copy(block.bytes(), next).out; });
    return result;
  }

  Tensor read(const Recipe& recipe, const Box& box) {
    if (box.size() == 0) return {recipe.dtype(), box.count};
    const auto last = last_.find(recipe.identity());
    if (last != last_.end() && last->second.first == box) return last->second.second;
    const Tensor result = compute(recipe, box);
    last_.insert_or_assign(recipe.identity(), std::pair(box, result));
    return result;
  }

  Tensor compute(const Recipe& recipe, const Box& box) {
    if (const Tensor* known = held(recipe)) {
      const Extents strides = row_major_strides(recipe.shape());
      return view_of(*known, box.count, strides, box.offset(strides));
    }
    if (box.size() > block_elements) return assemble(recipe, box);
    return std::visit([&](const auto& step) { return run(step, recipe, box); }, recipe.step())
        .cast(recipe.dtype());
  }

  /// Whether so much of an operand is more than one block should hold.
  static bool is_too_much(const Box& box) { return box.size() > 16 * block_elements; }

  Tensor read_halves(const Recipe& recipe, const Box& box, int axis) {
    const auto [front, back] = box.halves(axis);
    return Concat{axis}.evaluate({std::vector{read(recipe, front), read(recipe, back)}, {}});
  }

  static Tensor run(const Recipe::Source& /*step*/, const Recipe& /*recipe*/, const Box& /*box*/) {
    bug("a source is always held");
  }

  Tensor run(const Recipe::View& view, const Recipe& recipe, const Box& box) {
    const Recipe& x = recipe.operands()[0];
    const auto is_compact = [&](const Box& part) {
      return Cover(view, part, x.shape()).box.size() <= 4 * block_elements;
    };
    if (!held(x) && is_compact(box)) {
      const Cover cover(view, box, x.shape());
      return view_of(read(x, cover.box), box.count, cover.view.strides, cover.view.offset);
    }
    // A box may only straddle two far parts of the operand. But where the view cuts across the
    // operand's axes, each block would compute most of it again.
    if (const int axis = box.outermost_long_axis();
        !held(x) && std::ranges::any_of(box.halves(axis), is_compact))
      return read_halves(recipe, box, axis);
    return view_of(whole(x), box.count, view.strides, view.offset + box.offset(view.strides));
  }

  Tensor run(Recipe::Join join, const Recipe& recipe, const Box& box) {
    std::vector<Tensor> parts;
    for (int64_t first = box.start[join.axis]; const Recipe& part : recipe.operands()) {
      const int64_t length = part.shape()[join.axis], begin = std::max<int64_t>(first, 0),
                    end = std::min(first + box.count[join.axis], length);
      if (begin < end) parts.push_back(read(part, box.with(join.axis, begin, end - begin)));
      first -= length;
    }
    return parts.size() == 1 ? parts[0] : Concat{join.axis}.evaluate({parts, {}});
  }

  Tensor run(const Recipe::Map& map, const Recipe& recipe, const Box& box) {
    std::vector<Tensor> in;
    for (const Recipe& operand : recipe.operands()) in.push_back(read(operand, box));
    if (std::optional<Tensor> result = map_quickly(map.program, in)) return *std::move(result);
    return map.program.evaluate(in, box.count, {});
  }

  Tensor run(Recipe::Multiply /*step*/, const Recipe& recipe, const Box& box) {
    const Recipe &a = recipe.operands()[0], &b = recipe.operands()[1];
    const Box of_a = box.with(2, 0, a.shape()[2]), of_b = box.with(1, 0, a.shape()[2]);
    if ((is_too_much(of_a) || is_too_much(of_b)) && box.count[0] > 1)
      return read_halves(recipe, box, 0);
    if (is_too_much(of_a) && box.count[1] > 1) return read_halves(recipe, box, 1);
    if (is_too_much(of_b) && box.count[2] > 1) return read_halves(recipe, box, 2);
    for (const Recipe& factor : {a, b}) {
      if (3 * factor.size() <= 2 * recipe.size()) whole(factor);  // Many blocks read each element.
    }
    return Gemm{}.evaluate({std::vector{read(a, of_a), read(b, of_b)}, {}});
  }

  Tensor run(Recipe::Fold fold, const Recipe& recipe, const Box& box) {
    const Recipe& x = recipe.operands()[0];
    const Box rows{{box.start[0], 0}, {box.count[0], x.shape()[1]}};
    if (rows.size() > block_elements && box.size() > 1) return read_halves(recipe, box, 0);
    return Reduce{fold.kind, {{1}}}.evaluate({std::vector{read(x, rows)}, {}});
  }

  Tensor run(Recipe::Pick /*step*/, const Recipe& recipe, const Box& box) {
    const Recipe &data = recipe.operands()[0], &indices = recipe.operands()[1];
    return Gather{1}.evaluate({std::vector{read(data, box.with(1, 0, data.shape()[1])),
                                           read(indices, {{box.start[1]}, {box.count[1]}})},
                               {}});
  }

  Tensor run(Recipe::Bound bound, const Recipe& recipe, const Box& box) {
    const Tensor x = read(recipe.operands()[0], box);
    Tensor result(DType::f32, box.count);
    std::ranges::transform(x.values<float>(), result.values<float>().begin(), [&](float element) {
      if (!(std::abs(element) < bound.limit)) refuse(element, bound.limit, recipe);
      return std::abs(element) < bound.least ? std::copysign(0.0F, element) : element;
    });
    return result;
  }

  Tensor run(Recipe::Reinterpret /*step*/, const Recipe& recipe, const Box& box) {
    const Recipe& x = recipe.operands()[0];
    const int64_t own = size_of(recipe.dtype()), other = size_of(x.dtype());
    const int64_t begin = box.start[0] * own, end = begin + box.count[0] * own;
    const Tensor covering = read(x, {{begin / other}, {(end + other - 1) / other - begin / other}});
    Tensor result(recipe.dtype(), box.count);
    std::ranges::copy(covering.raw().substr(begin % other, end - begin), result.chars().begin());
    return result;
  }

  Tensor run(Recipe::Scale scale, const Recipe& recipe, const Box& box) {
    const Recipe& x = recipe.operands()[0];
    const Box rows{{box.start[0], 0}, {box.count[0], x.shape()[1]}};
    if (rows.size() > block_elements && box.size() > 1) return read_halves(recipe, box, 0);
    return choose_scales(scale.format, read(x, rows));
  }

  Tensor run(Recipe::Round round, const Recipe& recipe, const Box& box) {
    return round_to_codes(round.format, read(recipe.operands()[0], box),
                          read(recipe.operands()[1], box));
  }

  Tensor run(Recipe::Regroup /*step*/, const Recipe& recipe, const Box& box) {
    const Recipe& x = recipe.operands()[0];
    const int64_t given = x.shape()[1], bits = 8 / std::max(given, recipe.shape()[1]);
    const Tensor rows = read(x, box.with(1, 0, given));
    Tensor result(DType::u8, box.count);
    const uint8_t* from = rows.values<uint8_t>().data();
    uint8_t* to = result.values<uint8_t>().data();
    const int64_t first = box.start[1], end = first + box.count[1],
                  mask = (1 << 8 / recipe.shape()[1]) - 1;
    for (int64_t left = box.count[0]; left > 0; --left) {
      int64_t byte = 0;
      for (int64_t i = 0; i < given; ++i) byte |= *from++ << i * bits;
      for (int64_t i = first; i < end; ++i) *to++ = static_cast<uint8_t>(byte >> i * bits & mask);
    }
    return result;
  }

  [[noreturn]] static void refuse(float element, float limit, const Recipe& recipe) {
    std::vector<std::string> names;
    std::ranges::transform(recipe.names(), std::back_inserter(names), in_quotes);
    fail(
        "a weight made of {} holds {}, but its kernel was chosen for sizes below {}; compile the "
        "model with these weights instead",
        fmt::join(names, ", "), element, limit);
  }

  std::unordered_map<const void*, Tensor> held_;
  std::unordered_map<const void*, std::pair<Box, Tensor>> last_;
};

}  // namespace

void Recipe::for_each_block(const std::function<void(const Tensor&)>& visit) const {
  Reader().read_in_blocks(*this, Box::all_of(*this), visit);
}

Tensor Recipe::evaluate() const { return Reader().whole(unreshaped()).reshaped(shape()); }

}  // namespace ingot
