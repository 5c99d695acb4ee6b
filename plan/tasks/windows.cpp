#include "plan/tasks/windows.h"

#include "ops/conv.h"

namespace ingot {

SlidingWindow make_sliding(const Window& window, const Strided& images, const Strided& result) {
  SlidingWindow sliding{result.shape.front(), {}, images.access(as_images(images.rank()))};
  for (int i = 0; i < window.rank(); ++i) {
    const Dim& inputs = images.shape[i + 1];
    sliding.axes.at(max_spatial_rank - window.rank() + i) = {
        window.axes[i], inputs, result.shape[i + 1], inputs == 1 ? 0 : images.strides[i + 1]};
  }
  return sliding;
}

SlidingWindow as_dense_copy(SlidingWindow window, const Dim& channels, DType dtype) {
  Dim pixels = 1;
  for (int i = max_spatial_rank - 1; i >= 0; --i) {
    window.axes.at(i).pitch = pixels * channels;
    pixels *= window.axes.at(i).inputs;
  }
  window.input = {
      window.input.buffer, dtype, 0, {{{window.batch, pixels * channels}}}, {{{pixels, channels}}},
      {{{channels, 1}}}};
  return window;
}

std::optional<ConvTask> ConvTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  const auto* op = node.as<Conv>();
  if (!op) return std::nullopt;
  const Strided& weights = operands[1];
  return ConvTask{make_sliding(op->window, operands[0], result),
                  op->groups,
                  weights.shape.back().value(),
                  weights.shape.front().value() / op->groups,
                  weights.access(as_images(weights.rank())),
                  placed.sink(as_matrix(result.rank())),
                  true,
                  op->has_table ? std::optional(operands[2].access(as_matrix(2))) : std::nullopt};
}

std::vector<Access> ConvTask::inputs() const {
  if (table) return {window.input, weights, *table};
  return {window.input, weights};
}

Cost ConvTask::cost() const {
  const Dim per_result = 2 * Dim(window.taps()) * group_inputs + call_count(sink.epilogue);
  return {window.output_pixels() * output_channels() * per_result,
          distinct_bytes(inputs()) + distinct_bytes(sink)};
}

std::optional<PoolTask> PoolTask::from(const PlacedNode& placed) {
  const auto& [node, operands, result, forms] = placed;
  const auto* op = node.as<Pool>();
  if (!op) return std::nullopt;
  return PoolTask{op->kind, make_sliding(op->window, operands[0], result), result.shape.back(),
                  placed.sink(as_matrix(result.rank()))};
}

Cost PoolTask::cost() const {
  const Dim per_result = window.taps() + call_count(sink.epilogue);
  return {window.output_pixels() * channels * per_result,
          distinct_bytes(window.input) + distinct_bytes(sink)};
}

}  // namespace ingot
