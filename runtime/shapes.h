#pragma once

#include "runtime/program.h"

namespace ingot::rt {

/// All that follows from the inputs' shapes. It is worked out again only when they change.
class Shapes {
 public:
  explicit Shapes(const Program* program);
  Shapes(const Shapes&) = delete;
  Shapes& operator=(const Shapes&) = delete;
  ~Shapes();

  const Program& program() const { return *program_; }
  bool is_allocated() const { return indices_ && sizes_; }

  ingot_status bind(const ingot_input* inputs, ingot_error* error);

  // These hold after a `bind` that succeeded.
  const Index* sizes() const { return values_; }
  Index* offsets() const { return offsets_; }
  Index output_bytes(int output) const { return output_bytes_[output]; }
  /// -1 if that is no size that memory can have.
  Index byte_count(int size) const;
  Index workspace_bytes() const { return workspace_bytes_; }
  ingot_shape output_shape(int output) const;
  /// Whether each tensor of a call has memory that is aligned and, for an output, large enough.
  ingot_status check_memory(const ingot_input* inputs, const ingot_output* outputs,
                            ingot_error* error) const;

  /// Makes `sizes` and `apply` those of another, for the same program.
  void copy_sizes(const Shapes& other);

  /// `own` is the value of a read or a draw.
  ingot_status apply(const Update& update, const Index* own, const char* origin,
                     ingot_error* error);

 private:
  bool matches(const ingot_input* inputs) const;
  ingot_status read_symbols(const ingot_input* inputs, ingot_error* error);
  ingot_status check_state_size(int state, int axis, int symbol, Index size,
                                ingot_error* error) const;
  void compute(int size);
  ingot_status derive(ingot_error* error);
  ingot_status refuse(const char* why, ingot_error* error,
                      ingot_status status = INGOT_BAD_SHAPE) const;

  const Program* program_;
  bool is_bound_ = false;
  Index workspace_bytes_ = 0;
  Index* indices_ = nullptr;  // Owns the arrays of Index below.
  Index *values_ = nullptr, *symbol_givers_ = nullptr, *offsets_ = nullptr, *ends_ = nullptr;
  Index* assigned_ = nullptr;
  Index *input_dims_ = nullptr, *input_bytes_ = nullptr, *output_bytes_ = nullptr;
  Index* first_output_dims_ = nullptr;
  Size* sizes_ = nullptr;  // What `values_` holds, and whether it overflowed.
};

}  // namespace ingot::rt
