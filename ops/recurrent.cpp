// A recurrent layer is a loop whose product with the input is done before it.
#include "ops/recurrent.h"

#include "ops/flow.h"
#include "ops/positions.h"
#include "ops/slice.h"

namespace ingot {
namespace {

Value squashed(Value x) { return tanh(x); }

/// One position of a sequence.
struct Turn {
  const Cell& cell;
  Value projected, weight, bias, peepholes;

  std::vector<Value> next(const std::vector<Value>& state) const {
    if (cell.kind == Cell::Kind::gru) return {next_of_gru(state[0])};
    const Value sums = matmul(state[0], transpose(weight)) + projected;
    return cell.kind == Cell::Kind::lstm ? next_of_lstm(sums, state[1])
                                         : std::vector{cell.activations[0](sums)};
  }

 private:
  Value part(Value x, int place, int64_t axis = -1) const {
    return slice(x, axis, weight.size(1) * place, weight.size(1) * (place + 1));
  }
  Value gate(Value x, int number) const { return part(x, cell.gate_places[number]); }

  std::vector<Value> next_of_lstm(Value sums, Value old) const {
    const auto opening = [&](int number, int peephole, Value seen) {
      return cell.activations[0](cell.peepholes
                                     ? gate(sums, number) + part(peepholes, peephole) * seen
                                     : gate(sums, number));
    };
    const Value in = opening(0, 0, old), forget = cell.couples_gates ? 1 - in : opening(1, 2, old);
    const Value memory = forget * old + in * cell.activations[1](gate(sums, 2));
    return {opening(3, 1, memory) * cell.activations[2](memory), memory};
  }

  /// The candidate's rows come last.
  Value next_of_gru(Value hidden) const {
    const Value sums = cell.resets_after_product
                           ? matmul(hidden, transpose(weight)) + bias
                           : matmul(hidden, transpose(slice(weight, 0, 0, 2 * weight.size(1))));
    const auto opening = [&](int number) {
      return cell.activations[0](gate(projected, number) + gate(sums, number));
    };
    const Value reset = opening(0), update = opening(1);
    const Value recalled = cell.resets_after_product
                               ? reset * gate(sums, 2)
                               : matmul(reset * hidden, transpose(part(weight, 2, 0)));
    const Value candidate = cell.activations[1](gate(projected, 2) + recalled);
    return candidate + update * (hidden - candidate);
  }
};

}  // namespace

Recurrent recurrent(const Cell& cell, Value x, Value input_weight, Value hidden_weight,
                    const RecurrentOptions& options) {
  Graph& graph = x.graph();
  if (x.rank() != 3 || hidden_weight.rank() != 2)
    fail("takes [time, batch, inputs] and weights of two axes, not {} and {}", x.shape(),
         hidden_weight.shape());
  const Dim time = x.size(0), size = hidden_weight.size(1), rows = size * cell.gate_places.size();
  const Shape state_shape{x.size(1), size};
  const auto given = [&](const std::optional<Value>& value, const Shape& shape,
                         std::string_view what) {
    return value ? with_shape(*value, shape, what) : filled(graph, shape, x.dtype());
  };
  const Value input_bias = given(options.input_bias, {rows}, "the shape of a bias"),
              hidden_bias = given(options.hidden_bias, {rows}, "the shape of a bias");
  // The product with the input, and the biases that no gate scales, are done for all turns at once.
  const bool keeps_bias = cell.kind == Cell::Kind::gru && cell.resets_after_product;
  const Value projected = matmul(x, transpose(given(input_weight, {rows, x.size(2)},
                                                    "the shape of the input's weights"))) +
                          (keeps_bias ? input_bias : input_bias + hidden_bias);
  std::vector<Value> read{
      projected, given(hidden_weight, {rows, size}, "the shape of the hidden weights"), hidden_bias,
      given(cell.peepholes, {3 * size}, "the shape of the peepholes")};
  if (options.lengths) {
    const Value lengths =
        cast(with_shape(*options.lengths, {x.size(1)}, "the shape of the lengths"), DType::i64);
    // A negative one must not count from the end.
    read.push_back(unsqueeze(
        checked_positions(where(less(lengths, 0), lengths - (time + 1), lengths), time + 1), 1));
  }
  std::vector state{given(options.hidden, state_shape, "the shape of the first state")};
  if (cell.kind == Cell::Kind::lstm)
    state.push_back(given(options.cell, state_shape, "the shape of the first cell"));

  // Returns the output, and leaves the next state.
  const auto advance = [&](const std::vector<Value>& in, const Dim& position,
                           std::vector<Value>& own) {
    const std::vector<Value> next = Turn{cell, in[0], in[1], in[2], in[3]}.next(own);
    if (!options.lengths) return (own = next).front();
    const Value counts = less(position, in[4]);
    for (size_t i = 0; i < own.size(); ++i) own[i] = where(counts, next[i], own[i]);
    return where(counts, next.front(), 0);
  };
  Recurrent result;
  std::vector<Value> in = read;
  if (time == 1) {
    in[0] = squeeze(projected, 0);
    result.sequence = unsqueeze(advance(in, 0, state), 0);
  } else {
    LoopBuilder loop(graph, time, state, read);
    for (size_t i = 0; i < in.size(); ++i)
      in[i] = i == 0 ? loop.step_of(0, 0, options.backward) : loop.read(i);
    for (size_t i = 0; i < state.size(); ++i) state[i] = loop.carried(i);
    const Value output =
        advance(in, options.backward ? time - 1 - loop.turn() : loop.turn(), state);
    state = loop.finish(state, {output});
    result.sequence =
        options.backward ? graph.add(Slice{0, time - 1, time, -1}, {state.back()}) : state.back();
  }
  const auto last = [&](Value value) {
    return options.lengths ? where(greater(read[4], 0), value, 0) : value;
  };
  result.hidden = last(state[0]);
  if (cell.kind == Cell::Kind::lstm) result.cell = last(state[1]);
  return result;
}

Recurrent rnn(Value x, Value input_weight, Value hidden_weight, const RecurrentOptions& options) {
  return recurrent({Cell::Kind::rnn, {0}, {squashed}}, x, input_weight, hidden_weight, options);
}

Recurrent gru(Value x, Value input_weight, Value hidden_weight, const RecurrentOptions& options) {
  return recurrent({Cell::Kind::gru, {0, 1, 2}, {sigmoid, squashed}}, x, input_weight,
                   hidden_weight, options);
}

Recurrent lstm(Value x, Value input_weight, Value hidden_weight, const RecurrentOptions& options) {
  return recurrent({Cell::Kind::lstm, {0, 1, 2, 3}, {sigmoid, squashed, squashed}}, x, input_weight,
                   hidden_weight, options);
}

}  // namespace ingot
