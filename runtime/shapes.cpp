#include "runtime/shapes.h"

#include <string.h>

#include "runtime/element_types.h"
#include "runtime/heap.h"
#include "runtime/status.h"

namespace ingot::rt {
namespace {

constexpr Index most_bytes = Index{1} << 51;

long long printed(Index value) { return value; }

int total_rank(const ingot_tensor_info* tensors, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) total += tensors[i].rank;
  return total;
}

/// Symbols are numbered as the inputs bring them up, so a new one is the `next`.
int find_symbol(const Program& program, const char* name, int next) {
  if (next < program.symbol_count && strcmp(program.symbols[next].name, name) == 0) return next;
  int symbol = 0;
  while (strcmp(program.symbols[symbol].name, name) != 0) ++symbol;
  return symbol;
}

Size value_of(const Formula& formula, const Size* sizes) {
  if (formula.kind == Formula::constant) return formula.left;
  const Size left = sizes[formula.left], right = sizes[formula.right];
  switch (formula.kind) {
    case Formula::add: return left + right;
    case Formula::multiply: return left * right;
    case Formula::floor_div: return floor_div(left, right);
    case Formula::min: return min(left, right);
    case Formula::max: return max(left, right);
    case Formula::broadcast_dim: return broadcast_dim(left, right);
    case Formula::equal: return left == right ? 1 : 0;
    default: return left <= right ? 1 : 0;
  }
}

/// -1 if the tensor is too large. Empty axes count as 1 for that, since strides span the others.
template <class Dimension>
Index tensor_bytes(const ingot_tensor_info& info, const Dimension* dims) {
  Size span = traits(info).bytes;
  bool is_empty = false;
  for (int axis = 0; axis < info.rank; ++axis) {
    const Size dim = dims[axis];
    span = span * max(dim, 1);
    is_empty |= dim.value == 0;
  }
  if (!(span <= most_bytes)) return -1;
  return is_empty ? 0 : span.value;
}

ingot_status check_pointer(const char* role, const ingot_tensor_info& info, const void* data,
                           Index bytes, ingot_error* error) {
  if (bytes == 0) return INGOT_OK;
  if (!data) return report(error, INGOT_INVALID_ARGUMENT, "%s '%s' has no data", role, info.name);
  if ((reinterpret_cast<uintptr_t>(data) & (traits(info).bytes - 1)) == 0) return INGOT_OK;
  return report(error, INGOT_INVALID_ARGUMENT, "%s '%s' is not aligned to its %lld-byte elements",
                role, info.name, printed(traits(info).bytes));
}

}  // namespace

Shapes::Shapes(const Program* program) : program_(program) {
  const ingot_signature& signature = program_->signature;
  const int size_count = program_->symbol_count + program_->formula_count;
  const struct {
    Index*& array;
    int length;
  } arrays[] = {{values_, size_count},
                {symbol_givers_, program_->symbol_count},
                {assigned_, program_->late_count},
                {offsets_, program_->buffer_count},
                {ends_, program_->buffer_count},
                {input_dims_, total_rank(signature.inputs, signature.input_count)},
                {input_bytes_, signature.input_count},
                {first_output_dims_, signature.output_count},
                {output_bytes_, signature.output_count}};
  size_t total = 0;
  for (const auto& part : arrays) total += part.length;
  sizes_ = create<Size>(size_count);
  indices_ = create<Index>(total);
  if (!indices_) return;
  Index* next = indices_;
  for (const auto& part : arrays) {
    part.array = next;
    next += part.length;
  }
}

Shapes::~Shapes() {
  free_aligned(indices_);
  free_aligned(sizes_);
}

ingot_status Shapes::bind(const ingot_input* inputs, ingot_error* error) {
  if (!inputs && program_->signature.input_count > 0)
    return report(error, INGOT_INVALID_ARGUMENT, "the inputs are null");
  if (is_bound_ && matches(inputs)) return INGOT_OK;
  is_bound_ = false;
  INGOT_TRY(read_symbols(inputs, error));
  INGOT_TRY(derive(error));
  is_bound_ = true;
  return INGOT_OK;
}

bool Shapes::matches(const ingot_input* inputs) const {
  const Index* known = input_dims_;
  for (int i = 0; i < program_->signature.input_count; ++i) {
    const int rank = program_->signature.inputs[i].rank;
    if (inputs[i].rank != rank || (rank > 0 && !inputs[i].shape)) return false;
    for (int axis = 0; axis < rank; ++axis) {
      if (inputs[i].shape[axis] != *known++) return false;
    }
  }
  return true;
}

ingot_status Shapes::read_symbols(const ingot_input* inputs, ingot_error* error) {
  for (int symbol = 0; symbol < program_->symbol_count; ++symbol) symbol_givers_[symbol] = -1;
  Index* known = input_dims_;
  int next_symbol = 0;
  for (int i = 0; i < program_->signature.input_count; ++i) {
    const ingot_tensor_info& info = program_->signature.inputs[i];
    if (inputs[i].rank != info.rank) {
      return report(error, INGOT_BAD_SHAPE, "input '%s' has rank %d, but the model takes rank %d",
                    info.name, inputs[i].rank, info.rank);
    }
    if (info.rank > 0 && !inputs[i].shape)
      return report(error, INGOT_INVALID_ARGUMENT, "input '%s' has no shape", info.name);
    for (int axis = 0; axis < info.rank; ++axis) {
      const Index size = *known++ = inputs[i].shape[axis];
      if (!info.dim_names[axis]) {
        if (size == info.shape[axis]) continue;
        return report(error, INGOT_BAD_SHAPE,
                      "input '%s' has size %lld on axis %d, but the model takes %lld", info.name,
                      printed(size), axis, printed(info.shape[axis]));
      }
      const int symbol = find_symbol(*program_, info.dim_names[axis], next_symbol);
      if (symbol == next_symbol) ++next_symbol;
      const SymbolInfo& limits = program_->symbols[symbol];
      if (const int state = i - program_->of_calls.input_count; state >= 0)
        INGOT_TRY(check_state_size(state, axis, symbol, size, error));
      if (size < limits.min || size > limits.max) {
        return report(error, INGOT_BAD_SHAPE,
                      "input '%s' has %s = %lld, but the model takes %lld to %lld", info.name,
                      limits.name, printed(size), printed(limits.min), printed(limits.max));
      }
      if (symbol_givers_[symbol] >= 0 && values_[symbol] != size) {
        return report(error, INGOT_BAD_SHAPE,
                      "the inputs disagree on %s: it is %lld in '%s', and %lld in '%s'; if they "
                      "may differ, compile an ONNX model with --split-dim '%s' (split_dims in C++ "
                      "and Python)",
                      limits.name, printed(values_[symbol]),
                      program_->signature.inputs[symbol_givers_[symbol]].name, printed(size),
                      info.name, limits.name);
      }
      symbol_givers_[symbol] = i;
      sizes_[symbol] = values_[symbol] = size;
    }
    input_bytes_[i] = tensor_bytes(info, inputs[i].shape);
    if (input_bytes_[i] < 0)
      return report(error, INGOT_BAD_SHAPE, "input '%s' is too large", info.name);
  }
  return INGOT_OK;
}

ingot_status Shapes::check_state_size(int state, int axis, int symbol, Index size,
                                      ingot_error* error) const {
  const char* name = program_->of_states.inputs[state].name;
  const SymbolInfo& limits = program_->symbols[symbol];
  if (axis == program_->states[state].axis && size > limits.max) {
    return report(
        error, INGOT_BAD_SHAPE,
        "state '%s' holds %lld positions, and the model takes at most %lld; rewind or reset it",
        name, printed(size), printed(limits.max));
  }
  if (axis == program_->states[state].axis && size < limits.min) {
    return report(
        error, INGOT_BAD_SHAPE,
        "state '%s' holds %lld positions, and the model takes at least %lld; set it first", name,
        printed(size), printed(limits.min));
  }
  if (symbol_givers_[symbol] < 0 || values_[symbol] == size) return INGOT_OK;
  return report(
      error, INGOT_BAD_SHAPE,
      "state '%s' has %s = %lld, but '%s' has %lld; reset the state, or give inputs that fit it",
      name, limits.name, printed(size), program_->signature.inputs[symbol_givers_[symbol]].name,
      printed(values_[symbol]));
}

void Shapes::compute(int size) {
  sizes_[size] = value_of(program_->formulas[size - program_->symbol_count], sizes_);
  values_[size] = sizes_[size].value;
}

Index Shapes::byte_count(int size) const {
  return Size(0) <= sizes_[size] && sizes_[size] <= most_bytes ? values_[size] : -1;
}

void Shapes::copy_sizes(const Shapes& other) {
  for (int i = 0; i < program_->symbol_count + program_->formula_count; ++i) {
    sizes_[i] = other.sizes_[i];
    values_[i] = other.values_[i];
  }
}

ingot_status Shapes::apply(const Update& update, const Index* own, const char* origin,
                           ingot_error* error) {
  // All at once, since one may be made of the old value of another.
  Index* next = assigned_;
  for (const auto& [symbol, value] : update.assignments) {
    const SymbolInfo& limits = program_->symbols[symbol];
    const Index size = *next++ = own ? *own : values_[value];
    if (size >= limits.min && size <= limits.max) continue;
    return report(error, INGOT_BAD_DATA,
                  "%s: it computes the size %lld, which is not from %lld to %lld", origin,
                  printed(size), printed(limits.min), printed(limits.max));
  }
  next = assigned_;
  for (const auto& [symbol, value] : update.assignments) sizes_[symbol] = values_[symbol] = *next++;
  for (const int size : update.formulas) compute(size);
  for (const int i : update.checks) {
    if (values_[program_->checks[i].holds] == 0)
      return refuse(program_->checks[i].message, error, INGOT_BAD_DATA);
  }
  return INGOT_OK;
}

ingot_status Shapes::derive(ingot_error* error) {
  const int symbols = program_->symbol_count;
  for (int i = symbols - program_->late_count; i < symbols; ++i)
    sizes_[i] = values_[i] = program_->symbols[i].min;
  for (int i = 0; i < program_->formula_count; ++i) compute(symbols + i);
  for (int i = 0; i < program_->check_count; ++i) {
    if (values_[program_->checks[i].holds] == 0) return refuse(program_->checks[i].message, error);
  }

  const int* number = program_->output_dims;
  for (int i = 0; i < program_->signature.output_count; ++i) {
    const ingot_tensor_info& info = program_->signature.outputs[i];
    Size dims[INGOT_MAX_RANK];
    first_output_dims_[i] = number - program_->output_dims;
    for (int axis = 0; axis < info.rank; ++axis) dims[axis] = sizes_[*number++];
    output_bytes_[i] = tensor_bytes(info, dims);
  }
  for (const int late : program_->late_outputs) output_bytes_[late] = 0;
  for (int i = 0; i < program_->signature.output_count; ++i) {
    if (output_bytes_[i] < 0) return refuse("an output would be too large", error);
  }

  Arena arena{offsets_, ends_};
  for (int i = 0; i < program_->buffer_count && program_->buffers[i].cell < 0; ++i)
    arena.place(i, sizes_[program_->buffers[i].bytes], program_->buffers[i].below);
  workspace_bytes_ = arena.bytes.value;
  return arena.bytes <= most_bytes ? INGOT_OK : refuse("the workspace would be too large", error);
}

ingot_status Shapes::refuse(const char* why, ingot_error* error, ingot_status status) const {
  ingot_error values{};
  for (int symbol = 0; symbol < program_->symbol_count; ++symbol) {
    constexpr int few_symbols = 8;  // More would push those that matter off the message's end.
    const bool is_late = symbol >= program_->symbol_count - program_->late_count;
    if ((is_late || program_->symbol_count > few_symbols) &&
        !strstr(why, program_->symbols[symbol].name))
      continue;
    add_to_report(&values, "%s%s = %lld", values.message[0] == 0 ? ", with " : ", ",
                  program_->symbols[symbol].name, printed(values_[symbol]));
  }
  return report(error, status, "%s%s", why, values.message);
}

ingot_shape Shapes::output_shape(int output) const {
  ingot_shape shape{program_->signature.outputs[output].rank, {}};
  const int* numbers = program_->output_dims + first_output_dims_[output];
  for (int axis = 0; axis < shape.rank; ++axis) shape.dims[axis] = values_[numbers[axis]];
  return shape;
}

ingot_status Shapes::check_memory(const ingot_input* inputs, const ingot_output* outputs,
                                  ingot_error* error) const {
  if (!outputs) return report(error, INGOT_INVALID_ARGUMENT, "the outputs are null");
  for (int i = 0; i < program_->of_calls.input_count; ++i) {
    INGOT_TRY(check_pointer("input", program_->signature.inputs[i], inputs[i].data, input_bytes_[i],
                            error));
  }
  for (int i = 0; i < program_->of_calls.output_count; ++i) {
    const ingot_tensor_info& info = program_->signature.outputs[i];
    INGOT_TRY(check_pointer("output", info, outputs[i].data, output_bytes_[i], error));
    if (outputs[i].capacity < static_cast<size_t>(output_bytes_[i])) {
      return report(error, INGOT_INVALID_ARGUMENT,
                    "output '%s' needs %lld bytes, but has room for %zu", info.name,
                    printed(output_bytes_[i]), outputs[i].capacity);
    }
  }
  return INGOT_OK;
}

}  // namespace ingot::rt
