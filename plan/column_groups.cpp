#include "plan/column_groups.h"

#include <algorithm>

namespace ingot {
namespace {

using Side = ColumnGroup::Side;

/// An access whose columns are linear, at those of a side.
Access at_side(Access x, const Side& side) {
  const Dim stride = x.columns.stride();
  std::vector<IndexMap::Axis> axes = side.columns.axes;
  for (IndexMap::Axis& axis : axes) axis.stride *= stride;
  x.offset += side.first * stride;
  x.columns = map_over(axes);
  return x;
}

/// Builds an epilogue over several sums, and lists its operands.
class SinkBuilder {
 public:
  explicit SinkBuilder(size_t sums) {
    for (size_t i = 0; i < sums; ++i) sums_.push_back(builder_.input(DType::f32));
  }

  Register sum(size_t i) const { return sums_.at(i); }
  Register read(const Access& operand) {
    operands_.push_back(operand);
    return builder_.input(operand.dtype);
  }
  Register apply(const ScalarProgram& program, std::vector<Register> inputs) {
    if (const DType wanted = program.input_types().front();
        builder_.dtype(inputs.front()) != wanted)
      inputs.front() = builder_.cast(inputs.front(), wanted);
    return builder_.inline_program(program, inputs);
  }
  /// What a product's sink would store at a side.
  Register result_of(const Sink& sink, size_t i, const Side& side) {
    std::vector inputs{sum(i)};
    for (const Access& operand : sink.operands) inputs.push_back(read(at_side(operand, side)));
    return apply(sink.epilogue, inputs);
  }
  Sink finish(Register result, const Access& output) const {
    return {builder_.finish(result), operands_, output};
  }

 private:
  ScalarBuilder builder_;
  std::vector<Register> sums_;
  std::vector<Access> operands_;
};

/// Which axes of a view of a dense [m, n] matrix run along its rows and its columns.
std::optional<AxisGroups> split_axes(const Strided& view, const Dim& m, int64_t n) {
  AxisGroups groups;
  Dim last_column = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const Dim &size = view.shape[axis], &stride = view.strides[axis];
    if (size == 1) continue;
    if (!provably_le(0, stride) || stride == 0) return std::nullopt;
    const bool is_column = stride.is_static() && stride.value() < n;
    (is_column ? groups.columns : groups.rows).push_back(axis);
    if (is_column) last_column += (size - 1) * stride;
  }
  const bool fits = last_column.is_static() && view.offset.is_static() && last_column.value() < n &&
                    view.index_map(groups.rows) == map_over({{m, n}});
  return fits ? std::optional(groups) : std::nullopt;
}

/// Leaves the first or the second half of the columns, and returns the offset of that.
std::optional<Dim> halve(IndexMap& columns, int half) {
  if (columns.is_constant()) return 0;
  IndexMap::Axis& outer = columns.axes.front();
  if (outer.size.value() % 2 != 0) return std::nullopt;
  outer.size = outer.size.value() / 2;
  Dim offset = half * outer.size * outer.stride;
  columns = map_over(columns.axes);
  return offset;
}

/// The sink of single columns, for one half of them as a side.
std::optional<Sink> on_half(const Sink& sink, int half) {
  bool has_halves = true;
  const auto halved = [&](Access x) {
    const std::optional<Dim> offset = halve(x.columns, half);
    has_halves &= offset.has_value();
    x.offset += offset.value_or(0);
    return x;
  };
  SinkBuilder builder(2);
  std::vector inputs{builder.sum(half)};
  for (const Access& operand : sink.operands) inputs.push_back(builder.read(halved(operand)));
  const Sink own = builder.finish(builder.apply(sink.epilogue, inputs), halved(sink.output));
  return has_halves ? std::optional(own) : std::nullopt;
}

}  // namespace

ColumnGroups::Draft* ColumnGroups::draft_for(int64_t count, const std::vector<Side>& sides) {
  for (Draft& draft : drafts_) {
    if (draft.count == count && std::ranges::is_permutation(draft.sides, sides)) return &draft;
  }
  std::vector<bool> is_taken = is_taken_;
  for (const Side& side : sides) {
    for (const int64_t column : side.all_columns(count)) {
      if (is_taken[column]) return nullptr;
      is_taken[column] = true;
    }
  }
  is_taken_ = is_taken;
  return &drafts_.emplace_back(Draft{count, sides});
}

bool ColumnGroups::add(const Step& map) {
  const auto* task = std::get_if<MapTask>(&map.task);
  const BufferId result = product_.sink.output.buffer;
  std::optional<AxisGroups> axes;
  std::vector<Side> sides;
  const auto side_of = [&](const Strided& view) {
    return Side{0, view.offset.value(), view.index_map(axes->columns)};
  };
  for (const Strided& input : map.map_inputs) {
    if (input.buffer != result) continue;
    const std::optional<AxisGroups> own = split_axes(input, product_.m, product_.n);
    if (!own || (axes && own->columns != axes->columns)) return false;
    axes = own;
    if (std::ranges::count(sides, side_of(input)) == 0) sides.push_back(side_of(input));
  }
  if (!task || !axes || sides.size() > 2) return false;
  Draft* draft = draft_for(size_at(map.result.shape, axes->columns).value(), sides);
  if (!draft) return false;

  SinkBuilder builder(draft->sides.size());
  std::vector<Register> inputs;
  for (const Strided& input : map.map_inputs) {
    if (input.buffer != result) {
      inputs.push_back(builder.read(input.access(*axes)));
      continue;
    }
    const auto side = std::ranges::find(draft->sides, side_of(input));
    inputs.push_back(builder.result_of(product_.sink, side - draft->sides.begin(), *side));
  }
  draft->sinks.push_back(
      builder.finish(builder.apply(task->source.program, inputs), map.result.access(*axes)));
  return true;
}

Sink ColumnGroups::own_sink(const Draft& draft, size_t side) const {
  SinkBuilder builder(draft.sides.size());
  return builder.finish(builder.result_of(product_.sink, side, draft.sides[side]),
                        at_side(product_.sink.output, draft.sides[side]));
}

std::optional<std::vector<ColumnGroup>> ColumnGroups::finish(bool stores_result) && {
  for (auto end = is_taken_.begin(); stores_result && end != is_taken_.end();) {
    const auto begin = std::find(end, is_taken_.end(), false);
    end = std::find(begin, is_taken_.end(), true);
    if (begin != end)
      drafts_.push_back(
          {end - begin, {{0, begin - is_taken_.begin(), map_over({{end - begin, 1}})}}});
  }
  std::vector<ColumnGroup> groups;
  for (Draft& draft : drafts_) {
    for (size_t side = 0; stores_result && side < draft.sides.size(); ++side)
      draft.sinks.push_back(own_sink(draft, side));
    if (draft.sides.size() == 2) {
      groups.push_back({draft.count, draft.sides[0], draft.sides[1], draft.sinks});
      continue;
    }
    ColumnGroup& group =
        groups.emplace_back(ColumnGroup{draft.count / 2, draft.sides[0], draft.sides[0], {}});
    const std::optional<Dim> offset = halve(group.right.columns, 1);
    if (!offset || draft.count % 2 != 0) return std::nullopt;
    group.right.first += offset->value();
    group.left.columns = group.right.columns;
    for (const Sink& sink : draft.sinks) {
      for (const int half : {0, 1}) {
        const std::optional<Sink> own = on_half(sink, half);
        if (!own) return std::nullopt;
        group.sinks.push_back(*own);
      }
    }
  }
  return groups;
}

std::optional<ColumnGroup> gated_group(const Projection::Product& first,
                                       const Projection::Product& second) {
  const Side all{0, 0, map_over({{first.n, 1}})};
  const Access& between = first.sink.output;
  SinkBuilder builder(2);
  const Register earlier = builder.result_of(first.sink, 0, all);
  std::vector inputs{builder.sum(1)};
  for (const Access& operand : second.sink.operands) {
    if (operand.buffer == between.buffer && operand != between) return std::nullopt;
    inputs.push_back(operand == between ? earlier : builder.read(operand));
  }
  if (std::ranges::count(inputs, earlier) == 0) return std::nullopt;
  return ColumnGroup{
      first.n,
      all,
      {1, 0, all.columns},
      {builder.finish(builder.apply(second.sink.epilogue, inputs), second.sink.output)}};
}

}  // namespace ingot
