#include "passes/converter.h"

#include <spdlog/spdlog.h>

#include <cmath>

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/scatter.h"

namespace ingot {
namespace {

/// Warns of a finite element that becomes infinite. If there is none, no replacement may have one.
Recipe checked_for_f16(const Recipe& weight) {
  constexpr float least_that_overflows = 65520;
  if (weight.dtype() != DType::f32) return weight;
  if (const auto within = weight.bounded({0, least_that_overflows})) return *within;
  std::optional<float> beyond;
  weight.for_each_block([&](const Tensor& block) {
    for (const float x : block.values<float>()) {
      if (!beyond && std::abs(x) >= least_that_overflows && std::isfinite(x)) beyond = x;
    }
  });
  if (beyond) {
    spdlog::warn("a weight {} holds {}, which f16 makes infinite; bf16 and f32 have the range",
                 weight.type(), *beyond);
  }
  return weight;
}

bool widens_to_f32(Value x) {
  const auto* op = x.as<Elementwise>();
  return op && op->program.is_cast() && x.dtype() == DType::f32 &&
         is_narrow_float(x.operand(0).dtype()) && x.operand(0).shape() == x.shape();
}

}  // namespace

std::optional<DType> narrow_type_behind(Value x) {
  while (is_view(x)) x = x.operand(0);
  return widens_to_f32(x) ? std::optional(x.operand(0).dtype()) : std::nullopt;
}

Value Converter::convert(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  const auto known = converted_.find({x.id(), dtype});
  if (known != converted_.end() && !x.graph().is_erased(known->second)) return known->second;
  return converted_[{x.id(), dtype}] = build(x, dtype);
}

Value Converter::cast_back(Value x, DType dtype) {
  const Value result = cast(x, dtype);
  converted_[{result.id(), x.dtype()}] = x;
  return result;
}

Value Converter::build(Value x, DType dtype) {
  if (x.is_constant()) {
    const Recipe weight = dtype == DType::f16 ? checked_for_f16(recipe_of(x)) : recipe_of(x);
    return add_constant(x.graph(), weight.cast(dtype));
  }
  if (widens_to_f32(x) && x.operand(0).dtype() == dtype) return x.operand(0);
  // Converting all of an input to read a part of it would be more work.
  const bool reads_a_part = x.as<Slice>() || x.as<Gather>();
  const bool moves_elements = is_view(x) || reads_a_part || x.as<Concat>() ||
                              (x.as<Scatter>() && x.as<Scatter>()->combine == Combine::replace);
  if (!moves_elements || (reads_a_part && x.operand(0).as<Input>())) return cast(x, dtype);
  std::vector<Value> operands = x.operands();
  for (Value& operand : operands) {
    if (is_float(operand.dtype())) operand = convert(operand, dtype);
  }
  x.graph().set_origins(x.origins());
  return x.graph().add(x.op(), operands);
}

}  // namespace ingot
