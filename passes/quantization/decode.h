// Coded weights in the forms that their readers want.
#pragma once

#include "ops/dequantize.h"

namespace ingot {

/// The same numbers from u8 codes, if they are integers.
CodedWeight with_unsigned_codes(const CodedWeight& weights);

/// Whether all zeros are this number. If so, they can no longer be replaced.
bool claim_zeros(const CodedWeight& weights, double zero, Graph& graph);

/// Ops that decode the rows of a matrix, or those that the indices name, from their narrow form.
Value decoded_rows(const CodedWeight& weights, Graph& graph, DType dtype,
                   const std::optional<Value>& indices = std::nullopt);

bool has_whole_zeros(const CodedWeight& weights);

/// Whether all rows of a matrix share one scale for each column.
bool is_by_column(const CodedWeight& weights);

}  // namespace ingot
