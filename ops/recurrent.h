#pragma once

#include <functional>

#include "ops/builders.h"

namespace ingot {

/// What ONNX's recurrent layers have beyond PyTorch's.
struct Cell {
  enum class Kind : uint8_t { rnn, gru, lstm };
  using Activation = std::function<Value(Value)>;

  Kind kind;
  /// Where PyTorch's gates lie among the rows of the weights.
  std::vector<int> gate_places;
  /// Of the gates, of the candidate, and of an LSTM's cell. A plain layer has only the first.
  std::vector<Activation> activations;
  bool resets_after_product = true;  ///< Of a GRU.
  bool couples_gates = false;        ///< An LSTM forgets what it does not take in.
  std::optional<Value> peepholes{};  ///< [3 * hidden], for the gates in, out and forget.
};

Recurrent recurrent(const Cell& cell, Value x, Value input_weight, Value hidden_weight,
                    const RecurrentOptions& options);

}  // namespace ingot
