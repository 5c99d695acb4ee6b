#include "tests/fuzz/graphs/draft.h"

#include <ranges>

#include "frontends/yaml/ops.h"
#include "graph/control.h"

namespace ingot::fuzz {

Draft::Draft(uint32_t seed)
    : random_(seed),
      float_type_(one_in(6) ? any_of({DType::f16, DType::bf16}) : DType::f32),
      // Only large tensors are shared among threads, and split into blocks.
      most_elements_(one_in(6) ? 1'500'000 : 60'000) {
  specimen_.rounds.resize(round_count);
}

int64_t Draft::axis(int rank) {
  if (rank == 0) fail("a scalar has no axis");
  return between(-rank, rank - 1);
}

Axes Draft::permutation(int rank) {
  Axes order = axis_range(0, rank);
  std::ranges::shuffle(order, random_);
  return order;
}

int64_t Draft::static_size(int64_t most) {
  Extents sizes{1,  2,  3,  4,  5,  6,  7,   8,   9,   12,  15,  16,  17,   24,   31,   32,
                33, 48, 64, 65, 72, 96, 100, 128, 130, 200, 256, 384, 1000, 1025, 4099, 70'001};
  std::erase_if(sizes, [&](int64_t size) { return size > std::max<int64_t>(most, 1); });
  return any_of(sizes);
}

Dim Draft::new_dim(const Extents& sizes) {
  const std::string name = fmt::format("D{}", scope_.dims.size());
  const auto [least, most] = std::ranges::minmax(sizes);
  const Range range =
      one_in(3) ? Range{std::min<int64_t>(least, 1), most + between(1, 40)} : Range{};
  for (int round = 0; round < round_count; ++round) sizes_[round][name] = sizes[round];
  specimen_.dims[name] = range;
  return scope_.dims[name] = graph_.dim(name, range);
}

Dim Draft::size(int64_t most) {
  if (!one_in(3)) return one_in(80) ? 0 : static_size(most);
  for (const auto& [name, dim] : scope_.dims) {
    if (one_in(3) && sizes_of(dim).max <= most) return dim;
  }
  return new_dim(
      {static_size(most), one_in(5) ? between(0, 1) : static_size(most), static_size(most)});
}

Shape Draft::shape(int rank) {
  Shape sizes(rank);
  int64_t room = most_elements_ / 4;
  for (const int axis : permutation(rank)) {
    sizes[axis] = size(one_in(4) ? room : std::min<int64_t>(room, rank > 2 ? 33 : 130));
    room /= std::max<int64_t>(sizes_of(sizes[axis]).max, 1);
  }
  return sizes;
}

Dim Draft::twin(const Dim& dim, bool may_be_one) {
  Extents sizes;
  for (const Sizes& round : sizes_)
    sizes.push_back(may_be_one && one_in(2) ? 1 : dim.evaluate(round));
  return new_dim(sizes);
}

Range Draft::sizes_of(const Dim& dim) const {
  const auto [least, most] = std::ranges::minmax(
      sizes_ | std::views::transform([&](const Sizes& round) { return dim.evaluate(round); }));
  return {least, most};
}

bool Draft::depends_on_data(const Shape& shape) const {
  return std::ranges::any_of(shape, [&](const Dim& size) {
    return std::ranges::any_of(
        size.symbols(), [&](const std::string& name) { return !scope_.dims.contains(name); });
  });
}

void Draft::require_small(const Shape& shape) const {
  if (sizes_of(element_count(shape)).max > most_elements_) fail("too large");
}

test::Fill Draft::usual_fill(DType dtype, bool is_input) {
  if (dtype == DType::boolean) return test::integers(0, 1);
  if (is_integer(dtype))
    return one_in(6) ? test::integers(-2'000'000'000, 2'000'000'000) : test::integers(-9, 9);
  if (one_in(8)) return test::integers(-2, 2);  // Ties, and zeros.
  if (!is_input || !one_in(16)) return test::normal();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return test::sometimes(any_of({std::nan(""), infinity, -infinity}), 100, test::normal());
}

Ref Draft::define(char kind, Value value) {
  Ref named{value, next_name(kind)};
  scope_.values[named.name] = value;
  if (kind != 'W' && !depends_on_data(value.shape())) values_.push_back(named);
  return named;
}

Ref Draft::input(const Shape& shape, DType dtype, const test::Fill& fill) {
  require_small(shape);
  Ref x = define('X', graph_.input(next_name('X'), shape, dtype));
  specimen_.inputs.emplace(x.name, x.type());
  const test::Fill values = fill ? fill : usual_fill(dtype, true);
  for (int round = 0; round < round_count; ++round) {
    specimen_.rounds[round].emplace(
        x.name, test::random_tensor(evaluate(shape, sizes_[round]), dtype, values, random_));
  }
  return x;
}

Ref Draft::weight(const Shape& shape, DType dtype, const test::Fill& fill) {
  if (!is_static(shape)) fail("a weight is static");
  require_small(shape);
  const Tensor values = test::random_tensor(evaluate(shape, {}), dtype,
                                            fill ? fill : usual_fill(dtype, false), random_);
  Ref w = define('W', graph_.constant(values));
  specimen_.weights.emplace(w.name, values);
  return w;
}

Ref Draft::source(const Shape& shape, DType dtype, const test::Fill& fill) {
  return is_static(shape) && !one_in(4) ? weight(shape, dtype, fill) : input(shape, dtype, fill);
}

std::optional<Ref> Draft::find(const Test& test) {
  std::optional<Ref> found;
  for (const Ref& value : values_ | std::views::reverse) {
    if (!test(value)) continue;
    found = value;
    if (!one_in(4)) break;
  }
  return found;
}

Ref Draft::floats(int least_rank, int most_rank) {
  const auto fits = [&](Value x) {
    return is_float(x.dtype()) && x.rank() >= least_rank && x.rank() <= most_rank;
  };
  if (const std::optional<Ref> found = find(fits)) return *found;
  const auto rank = static_cast<int>(any_of({0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5}));
  return input(shape(std::clamp(rank, least_rank, most_rank)), float_type_);
}

Ref Draft::anything(int least_rank, int most_rank) {
  const auto fits = [&](Value x) { return x.rank() >= least_rank && x.rank() <= most_rank; };
  if (const std::optional<Ref> found = find(fits)) return *found;
  if (!one_in(4)) return floats(least_rank, most_rank);
  return input(
      shape(static_cast<int>(between(least_rank, std::max(least_rank, std::min(most_rank, 3))))),
      any_of({DType::i64, DType::i32, DType::boolean}));
}

Ref Draft::add(const std::string& op, const std::vector<Operand>& operands,
               const std::string& options) {
  Specimen::Node node{next_name('N'), op, {}, options};
  for (const Operand& operand : operands) node.operands.push_back(operand.text);
  // First in a graph of its own, so that its checks stand alone.
  Graph trial;
  YamlScope stand_ins{scope_.dims, {}};
  for (const std::string& name : node.operands) {
    if (!scope_.values.contains(name)) continue;
    const Value x = scope_.values.at(name);
    stand_ins.values[name] =
        broadcast_to(trial.constant(Tensor(x.dtype(), {})),
                     depends_on_data(x.shape()) ? Shape(x.rank(), 1) : x.shape());
  }
  const YAML::Node fields = YAML::Load(node.fields());
  const Shape shape = build_yaml_node(YamlNode(fields, stand_ins, trial)).shape();
  if (!depends_on_data(shape)) require_small(shape);
  for (const ShapeCheck& check : trial.checks()) {
    if (last_late_dim(check, trial.late_dims())) continue;
    if (!std::ranges::all_of(sizes_, [&](const Sizes& round) { return check.holds(round); }))
      fail("{}", check.message);
  }

  const Value value = build_yaml_node(YamlNode(fields, scope_, graph_));
  specimen_.nodes.push_back(node);
  return define('N', value);
}

Specimen Draft::finish() && {
  std::set<std::string> read;
  for (const Specimen::Node& node : specimen_.nodes)
    read.insert(node.operands.begin(), node.operands.end());
  for (const Ref& value : values_) {
    const bool is_node = value.name.starts_with('N');
    if ((is_node && !read.contains(value.name)) || one_in(is_node ? 14 : 60))
      specimen_.outputs.insert(value.name);
  }
  specimen_.prune();
  return std::move(specimen_);
}

}  // namespace ingot::fuzz
