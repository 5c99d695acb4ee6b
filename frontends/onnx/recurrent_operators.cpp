// RNN, GRU and LSTM.
#include "frontends/onnx/operators.h"
#include "ops/ops.h"
#include "ops/recurrent.h"

namespace ingot {
namespace {

/// Hands out the activations that a node names, each with the parameters that it takes.
class Activations {
 public:
  Activations(OnnxNode& node, const std::vector<std::string>& usual, size_t directions)
      : alphas_(
            node.attribute<std::vector<float>>("activation_alpha").value_or(std::vector<float>())),
        betas_(
            node.attribute<std::vector<float>>("activation_beta").value_or(std::vector<float>())) {
    for (size_t i = 0; i < directions; ++i) names_.insert(names_.end(), usual.begin(), usual.end());
    const size_t count = names_.size();
    names_ = node.attribute<std::vector<std::string>>("activations").value_or(names_);
    if (names_.size() < count)
      fail("{} activations are needed, but {} are named", count, names_.size());
  }

  Cell::Activation next(std::optional<float> clip) {
    Cell::Activation plain = named(lower_case(names_.at(used_++)));
    if (!clip) return plain;
    return [plain, limit = double{*clip}](Value x) { return plain(clamp(x, -limit, limit)); };
  }

 private:
  static double take(std::vector<float>& list, double otherwise) {
    if (list.empty()) return otherwise;
    const double first = list.front();
    list.erase(list.begin());
    return first;
  }

  Cell::Activation named(const std::string& name) {
    if (name == "relu") return relu;
    if (name == "tanh") return [](Value x) { return tanh(x); };
    if (name == "sigmoid") return sigmoid;
    if (name == "softplus") return softplus;
    if (name == "softsign") return [](Value x) { return x / (abs(x) + 1); };
    if (name == "leakyrelu") return [a = take(alphas_, 0.01)](Value x) { return leaky_relu(x, a); };
    if (name == "elu") return [a = take(alphas_, 1)](Value x) { return elu(x, a); };
    if (name == "thresholdedrelu")
      return [a = take(alphas_, 1)](Value x) { return where(greater(x, a), x, 0); };
    if (name == "affine")
      return [a = take(alphas_, 1), b = take(betas_, 0)](Value x) { return x * a + b; };
    if (name == "scaledtanh")
      return [a = take(alphas_, 1), b = take(betas_, 1)](Value x) { return tanh(x * b) * a; };
    if (name == "hardsigmoid")
      return [a = take(alphas_, 0.2), b = take(betas_, 0.5)](Value x) {
        return clamp(x * a + b, 0, 1);
      };
    fail("the activation {} is not supported", in_quotes(name));
  }

  std::vector<std::string> names_;
  std::vector<float> alphas_, betas_;
  size_t used_ = 0;
};

std::vector<Value> import_layer(OnnxNode& node, Cell cell, const std::vector<std::string>& usual) {
  enum class Direction : uint8_t { forward, reverse, both };
  const auto direction =
      node.choice<Direction>("direction", {"forward", "reverse", "bidirectional"});
  const int directions = direction == Direction::both ? 2 : 1;
  const bool is_lstm = cell.kind == Cell::Kind::lstm, is_batch_first = node.flag("layout");
  const auto turned = [&](Value x) { return is_batch_first ? transpose(x, 0, 1) : x; };
  if (const auto size = node.attribute<int64_t>("hidden_size");
      size && node.input(2).size(-1) != *size)
    fail("hidden_size is {}, but the weights are {}", *size, node.input(2).shape());
  if (node.input(1).size(0) != directions)
    fail("the weights {} are not those of {} directions", node.input(1).shape(), directions);
  Activations activations(node, usual, directions);

  std::vector<Value> sequences, hiddens, cells;
  for (int i = 0; i < directions; ++i) {
    const auto own = [&](size_t input, bool is_state = false) -> std::optional<Value> {
      const std::optional<Value> all = node.optional_input(input);
      return all ? std::optional(node.folded(select(is_state ? turned(*all) : *all, 0, i)))
                 : std::nullopt;
    };
    RecurrentOptions options{.hidden = own(5, true),
                             .lengths = node.optional_input(4),
                             .backward = i == 1 || direction == Direction::reverse};
    if (const std::optional<Value> biases = own(3)) {
      options.input_bias = select(reshape(*biases, {2, -1}), 0, 0);
      options.hidden_bias = select(reshape(*biases, {2, -1}), 0, 1);
    }
    if (is_lstm) {
      options.cell = own(6, true);
      cell.peepholes = own(7);
    }
    // The clip does not touch an LSTM's cell.
    cell.activations.clear();
    for (size_t k = 0; k < usual.size(); ++k)
      cell.activations.push_back(
          activations.next(k < 2 ? node.attribute<float>("clip") : std::nullopt));
    const Recurrent result = recurrent(cell, turned(node.input(0)), own(1).value(),
                                       select(node.input(2), 0, i), options);
    sequences.push_back(result.sequence);
    hiddens.push_back(result.hidden);
    cells.push_back(result.cell);
  }
  // The directions lie side by side, as the next layer reads them.
  const Value all = stack(sequences, 2);
  std::vector outputs{permute(all, is_batch_first ? Axes{1, 0, 2, 3} : Axes{0, 2, 1, 3}),
                      turned(stack(hiddens, 0))};
  if (is_lstm) outputs.push_back(turned(stack(cells, 0)));
  return outputs;
}

std::vector<Value> import_gru(OnnxNode& node) {
  return import_layer(node,
                      {.kind = Cell::Kind::gru,
                       .gate_places = {1, 0, 2},
                       .activations = {},
                       .resets_after_product = node.flag("linear_before_reset")},
                      {"Sigmoid", "Tanh"});
}

std::vector<Value> import_lstm(OnnxNode& node) {
  return import_layer(node,
                      {.kind = Cell::Kind::lstm,
                       .gate_places = {0, 2, 3, 1},
                       .activations = {},
                       .couples_gates = node.flag("input_forget")},
                      {"Sigmoid", "Tanh", "Tanh"});
}

}  // namespace

OnnxOperators recurrent_operators() {
  using N = OnnxNode&;
  return {
      {"GRU", import_gru},
      {"LSTM", import_lstm},
      {"RNN", [](N n) { return import_layer(n, {Cell::Kind::rnn, {0}, {}}, {"Tanh"}); }},
  };
}

}  // namespace ingot
