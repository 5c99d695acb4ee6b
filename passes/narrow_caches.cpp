#include <algorithm>

#include "graph/states.h"
#include "ops/ops.h"
#include "ops/scatter.h"
#include "passes/converter.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

bool is_read_by_attention(Value x) {
  return std::ranges::any_of(x.users(), [&](Value user) {
    return is_view(user) ? is_read_by_attention(user)
                         : user.as<Attention>() && (user.operand(1) == x || user.operand(2) == x);
  });
}

/// Whether runs only add to the state or write into it, so that its old elements are rounded once.
bool is_cache(const StateValues& state) {
  Value x = state.output;
  if (x.dtype() != DType::f32 || !is_read_by_attention(x)) return false;
  while ((x.as<Concat>() || (x.as<Scatter>() && x.as<Scatter>()->combine == Combine::replace)) &&
         x.operand(0).has_one_user())
    x = x.operand(0);
  return x == state.input && x != state.output;
}

}  // namespace

void narrow_caches(Graph& graph) {
  Converter converter;
  for (size_t i = 0; i < graph.states().size(); ++i) {
    const std::optional<DType> dtype = graph.states()[i].cache_type;
    const StateValues state = state_values(graph)[i];
    if (!dtype || !is_narrow_float(*dtype) || !is_cache(state)) continue;
    graph.set_origins(state.output.origins());
    graph.replace(state.output, cast(converter.convert(state.output, *dtype), DType::f32));
  }
  graph.set_origins({});
  graph.erase_unused();
}

void read_narrow_keys(Graph& graph) {
  Converter converter;
  rewrite_once(graph, [&](Value node) -> std::optional<Value> {
    if (!node.as<Attention>()) return std::nullopt;
    std::vector<Value> operands = node.operands();
    const std::optional<DType> dtype = narrow_type_behind(operands[1]);
    if (!dtype || narrow_type_behind(operands[2]) != dtype) return std::nullopt;
    for (const int i : {1, 2}) operands[i] = converter.convert(operands[i], *dtype);
    graph.set_origins(node.origins());
    return graph.add(node.op(), operands);
  });
}

}  // namespace ingot
