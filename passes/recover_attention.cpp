#include <cmath>

#include "graph/leaves.h"
#include "ops/constants.h"
#include "ops/ops.h"
#include "ops/product.h"
#include "passes/converter.h"
#include "passes/fusion.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/rewrite.h"

namespace ingot {
namespace {

Shape leading_dims(Value x) { return dims_between(x.shape(), 0, std::max(x.rank() - 2, 0)); }

Shape matrix_dims(Value x) {
  const Shape shape = padded_to_rank(x.shape(), std::max(x.rank(), 2));
  return {shape.end() - 2, shape.end()};
}

/// Whether the node is a reshape that leaves each matrix as it is.
bool regroups_matrices(Value node) {
  return node.as<Reshape>() && node.operand(0).rank() >= 2 && node.rank() >= 2 &&
         matrix_dims(node) == matrix_dims(node.operand(0));
}

/// Matrices whose leading dims broadcast to `from`, as ones that broadcast alike to `to`.
Value regrouped(Value x, const Shape& from, const Shape& to) {
  if (from == to) return x;
  if (element_count(leading_dims(x)) == 1)
    return reshape(x, joined(Shape(to.size(), 1), matrix_dims(x)));
  return reshape(broadcast_to(x, joined(from, matrix_dims(x))), joined(to, matrix_dims(x)));
}

/// What lies between a softmax and the product that reads it.
struct Weights {
  Value softmax;
  bool zeroes_nan;
};

std::optional<Weights> find_weights(Value x) {
  // Weights may skip a rounding to the type that they end in, but not one to a narrower type.
  const auto is_precise = [last = x.dtype()](Value y) {
    return y.dtype() == DType::f32 || y.dtype() == last;
  };
  bool zeroes_nan = false;
  for (size_t users = 1; !x.is_output() && x.users().size() == users;) {
    users = 1;
    if (const auto* op = x.as<Softmax>())
      return !op->logarithmic && op->epilogue.empty() ? std::optional(Weights{x, zeroes_nan})
                                                      : std::nullopt;
    const auto* op = x.as<Elementwise>();
    if (regroups_matrices(x) || (op && op->program.is_cast() && is_precise(x.operand(0)) &&
                                 x.operand(0).shape() == x.shape())) {
      x = x.operand(0);
      continue;
    }
    const auto p = pattern::Pattern::value(), test = is_nan(p);
    const auto guard = where(test, 0, p).claim(x);
    if (!guard || !guard->at(test).value() || !guard->value(test).has_one_user()) break;
    zeroes_nan = true;
    users = 2;
    x = guard->value(p);
  }
  return std::nullopt;
}

/// The nodes from a product up to `x`, which nothing else reads: elementwise ops that do not
/// broadcast it, unless along the keys, and reshapes of the leading dims. Empty if there are none.
std::vector<Value> find_spine(Value x, int most_nodes = 16) {
  if (!x.has_one_user() || most_nodes == 0) return {};
  if (general_layout(x)) return {x};
  if (!x.as<Elementwise>() && !regroups_matrices(x)) return {};
  for (const Value operand : x.operands()) {
    if (!x.as<Reshape>() &&
        (operand.rank() != x.rank() || dims_between(operand.shape(), 0, x.rank() - 1) !=
                                           dims_between(x.shape(), 0, x.rank() - 1)))
      continue;
    if (std::vector<Value> spine = find_spine(operand, most_nodes - 1); !spine.empty()) {
      spine.push_back(x);
      return spine;
    }
  }
  return {};
}

/// False for a short formula of constants and sizes, such as `1 / sqrt(depth)`.
bool depends_on_data(Value x, int most_steps = 8) {
  return most_steps == 0 || x.as<Input>() || std::ranges::any_of(x.operands(), [&](Value operand) {
           return depends_on_data(operand, most_steps - 1);
         });
}

/// Takes a factor that is one number off `x`, also from behind views, and adds it to `factors`.
Value without_scale(Value x, std::vector<Value>& factors) {
  if (!x.has_one_user()) return x;
  if (is_view(x)) {
    const Value bare = without_scale(x.operand(0), factors);
    return bare == x.operand(0) ? x : x.graph().add(x.op(), {bare});
  }
  for (const Fn fn : {Fn::mul, Fn::div}) {
    const std::vector<Expression> terms = Expression(x).arguments(fn);
    for (size_t i = fn == Fn::div ? 1 : 0; i < terms.size(); ++i) {
      const std::optional<Value> bare = terms[1 - i].value();
      std::optional<Value> factor = terms[i].value();
      if (const std::optional<double> number = terms[i].number()) {
        // An extreme one may be what keeps the product in range.
        constexpr int most_exponent = 12;
        if (!std::isnormal(*number) || std::abs(std::ilogb(*number)) > most_exponent) continue;
        factor = x.graph().constant(Tensor::of({}, std::vector{static_cast<float>(*number)}));
      }
      if (!bare || bare->shape() != x.shape() || !factor || element_count(factor->shape()) != 1 ||
          depends_on_data(*factor))
        continue;
      terms[i].fix_number();
      const Value scale = cast(reshape(*factor, {}), DType::f32);
      factors.push_back(fn == Fn::mul ? scale : 1 / scale);
      return *bare;
    }
  }
  return x;
}

/// Whether `x` has an element for each query and each key.
bool is_quadratic(Value x) { return std::ranges::count(matrix_dims(x), Dim(1)) == 0; }

/// The program from a product of a query and a key to its score.
class Scores {
 public:
  /// For an attention whose leading dims are `space`, and whose queries have the type
  /// `factor_type`.
  Scores(Shape space, DType factor_type) : space_(std::move(space)), factor_type_(factor_type) {}

  void multiply(Value factor) {
    current_ = fused_.builder().call(Fn::mul, {current_, fused_.read(factor)});
  }

  /// Appends the program of a node of the spine, which reads the scores so far as `before`.
  void append(Value node, const ScalarProgram& program, const std::vector<Value>& operands,
              Value before) {
    std::vector<Register> inputs;
    inputs.reserve(operands.size());
    for (const Value operand : operands)
      inputs.push_back(operand == before ? current_ : read(operand, leading_dims(node)));
    current_ = inlined(program, inputs);
  }

  ScalarProgram program() { return fused_.builder().finish(current_); }
  const std::vector<Value>& operands() const { return fused_.operands(); }

 private:
  /// Whether each element of the node is that of its operand, broadcast.
  static bool only_broadcasts(Value node) {
    return node.as<Broadcast>() ||
           (node.as<Reshape>() && node.operand(0).rank() <= node.rank() &&
            padded_to_rank(node.operand(0).shape(), node.rank()) == node.shape());
  }

  /// Whether a few elementwise steps make `x` from operands that are not quadratic.
  static bool is_made_of_vectors(Value x, int most_steps = 8) {
    if (!is_quadratic(x)) return true;
    return most_steps > 0 && (x.as<Elementwise>() || only_broadcasts(x)) &&
           std::ranges::all_of(x.operands(), [&](Value operand) {
             return is_made_of_vectors(operand, most_steps - 1);
           });
  }

  /// An operand that broadcasts to the leading dims `from`. A mask made of vectors is computed in
  /// place, so that memory stays linear in the length of the sequence.
  Register read(Value x, const Shape& from) {
    // Kernels skip what a mask hides, and fold a scale, only if they know the numbers.
    if (const auto number = x.is_constant() && !x.constant() ? peek(x) : std::nullopt) {
      fix_weights_behind(x);
      x = x.graph().constant(*number);
    }
    if (!is_quadratic(x) || !is_made_of_vectors(x))
      return fused_.read(is_constant_scalar(x) ? x : regrouped(x, from, space_));
    std::vector<Register> inputs;
    for (const Value operand : x.operands()) inputs.push_back(read(operand, from));
    const auto* op = x.as<Elementwise>();
    return op ? inlined(op->program, inputs) : inputs.front();
  }

  /// Like the product, the scores stay in f32, where a mask of -3e38 and a large score both fit.
  Register inlined(const ScalarProgram& program, const std::vector<Register>& inputs) {
    return fused_.builder().inline_program(with_f32_for(factor_type_, program), inputs);
  }

  Shape space_;
  DType factor_type_;
  FusedProgram fused_;
  Register current_ = fused_.builder().input(DType::f32);
};

/// Deeper heads leave a kernel room for so few rows that separate products are faster.
bool is_worth_fusing(Value heads) {
  constexpr int64_t most_row_bytes = 1024;
  return Attention::takes_depth(heads.size(-1)) &&
         heads.size(-1).value() * size_of(heads.dtype()) <= most_row_bytes;
}

std::optional<Value> as_attention(Value node) {
  const auto* second = node.as<Gemm>();
  if (!second || a_is_column_major(second->layout) || !second->epilogue.empty())
    return std::nullopt;
  const std::optional<Weights> weights = find_weights(node.operand(0));
  if (!weights || leading_dims(node.operand(0)) != leading_dims(node)) return std::nullopt;
  const std::vector<Value> spine = find_spine(weights->softmax.operand(0));
  std::optional<Product> first = spine.empty() ? std::nullopt : as_product(spine.front());
  if (!first) return std::nullopt;

  std::vector<Value> factors;
  Value q = without_scale(first->a, factors), k = without_scale(first->b, factors),
        v = node.operand(1);
  if (a_is_column_major(first->layout)) q = transpose(q);
  if (!b_is_column_major(first->layout)) k = transpose(k);
  if (b_is_column_major(second->layout)) v = transpose(v);
  // A mask may give the keys' number another name. If the values have as many, it broadcasts none.
  if (weights->softmax.size(-1) != k.size(-2) && v.size(-2) != k.size(-2)) return std::nullopt;
  // A mask of f32 makes an exporter widen all that follows it.
  const bool is_widened = narrow_type_behind(v) == q.dtype();
  if (is_widened) v = Converter().convert(v, q.dtype());
  if (q.dtype() != v.dtype() || !is_worth_fusing(q) || !is_worth_fusing(v)) return std::nullopt;

  Shape space = leading_dims(node);  // The finest grouping, to which the others reshape in place.
  for (const Value step : spine) {
    if (leading_dims(step).size() > space.size()) space = leading_dims(step);
  }
  Scores scores(space, q.dtype());
  if (!factors.empty()) scores.multiply(factors.size() == 1 ? factors[0] : factors[0] * factors[1]);
  first->epilogue_operands.insert(first->epilogue_operands.begin(),
                                  spine.front());  // The accumulator.
  scores.append(spine.front(), first->epilogue, first->epilogue_operands, spine.front());
  for (size_t i = 1; i < spine.size(); ++i) {
    if (const auto* op = spine[i].as<Elementwise>())
      scores.append(spine[i], op->program, spine[i].operands(), spine[i - 1]);
  }

  const Shape before = leading_dims(spine.front());
  std::vector operands{regrouped(q, before, space), regrouped(k, before, space),
                       regrouped(v, leading_dims(node), space)};
  std::ranges::copy(scores.operands(), std::back_inserter(operands));
  return node.graph().add(Attention{scores.program(), weights->zeroes_nan,
                                    is_widened ? Epilogue::identity(DType::f32) : Epilogue()},
                          operands);
}

/// Keys that are repeated for a group of query heads are read in place, if the group has its own
/// axis.
std::optional<Value> with_groups_apart(Value node) {
  if (!node.as<Attention>()) return std::nullopt;
  const Value keys = node.operand(1);
  const Shape space = leading_dims(node);
  if (!regroups_matrices(keys) || !keys.operand(0).as<Broadcast>() || leading_dims(keys) != space ||
      keys.operand(0).rank() <= keys.rank())
    return std::nullopt;
  std::vector<Value> operands = node.operands();
  for (Value& operand : operands)
    operand = regrouped(operand, space, leading_dims(keys.operand(0)));
  return node.graph().add(node.op(), operands);
}

}  // namespace

void recover_attention(Graph& graph) {
  if (!rewrite_once(graph, as_attention)) return;
  fold_views(graph);
  rewrite_once(graph, with_groups_apart);
}

}  // namespace ingot
