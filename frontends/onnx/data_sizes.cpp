#include "frontends/onnx/data_sizes.h"

#include "ops/flow.h"
#include "ops/ops.h"

namespace ingot {

Value element_of(Value list, int64_t position) { return select(flatten(list), 0, position); }

/// Exporters join known and unknown sizes into one list.
DataSizes::Element DataSizes::source_of(Element element) {
  auto& [list, position] = element;
  while (true) {
    const auto* elementwise = list.as<Elementwise>();
    if (list.as<Reshape>() || (elementwise && elementwise->program.is_cast() &&
                               list.dtype() == DType::i64 && is_integer(list.operand(0).dtype()))) {
      list = list.operand(0);
    } else if (const auto* op = list.as<Slice>(); op && list.rank() == 1 && op->start.is_static() &&
                                                  is_static(list.operand(0).shape())) {
      position = op->start.value() + position * op->step;
      list = list.operand(0);
    } else if (list.as<Concat>() && list.rank() == 1 &&
               std::ranges::all_of(list.operands(), is_static, &Value::shape)) {
      for (const Value part : list.operands()) {
        list = part;
        if (position < part.size(0).value()) break;
        position -= part.size(0).value();
      }
    } else {
      return element;
    }
  }
}

Value source_element(Value list, int64_t position) {
  const DataSizes::Element source = DataSizes::source_of({list, position});
  return element_of(source.list, source.position);
}

std::optional<Dim> DataSizes::known(Value list, int64_t position) {
  const Element source = source_of({list, position});
  if (const std::optional<Shape> all = folding_.sizes(source.list)) return all->at(source.position);
  const auto read = std::ranges::find(read_, source, &std::pair<Element, Dim>::first);
  return read == read_.end() ? std::nullopt : std::optional(read->second);
}

Dim DataSizes::size(Value list, int64_t position, Range range) {
  if (const std::optional<Dim> formula = known(list, position)) return *formula;
  const Element source = source_of({list, position});
  return read_.emplace_back(source, read_size(element_of(source.list, source.position), range))
      .second;
}

}  // namespace ingot
