#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "graph/scalar_program.h"
#include "graph/validity.h"

namespace ingot {

/// The types of an op's operands.
using Operands = std::span<const Type>;

/// The values of an op's operands, and of the symbols. A float tensor may be f64.
struct Tensors {
  std::span<const Tensor> values;
  const Sizes& sizes;

  const Tensor& operator[](size_t i) const { return values[i]; }
};

/// A program run on each element of an op's result. Input 0 is that element, the accumulator;
/// the others are operands that follow the op's own and broadcast to the result.
using Epilogue = ScalarProgram;

/// One of the sizes that describe an op's work, such as a product's M, and where it comes from.
struct NamedDim {
  struct Carrier {
    int operand;
    Axes axes;  ///< Their product is the size.
  };

  std::string_view name;
  Dim size;
  std::vector<Carrier> carriers;

  /// Those of an operand that carries it.
  const Axes& axes_in(int operand) const;
};

struct DimMap {
  std::vector<NamedDim> dims;

  /// Adds a dim whose size is that of its first carrier.
  DimMap& add(std::string_view name, Operands in, std::vector<NamedDim::Carrier> carriers);
  const NamedDim& operator[](std::string_view name) const;
  bool contains(std::string_view name) const;
};

/// As in `M=batch N=256 K=48`.
std::string to_string(const DimMap& map);

/// What a struct needs to be an op. It may also have `std::string attributes()`, which tells it
/// from others of its kind; `bool reads_sizes()`, if its values depend on symbols;
/// `bool has_edges()`, if it compares or truncates its operands;
/// `needs_search = false`, if there is nothing to tune; `is_constant = true`; and a member
/// `Epilogue epilogue`. Its functions never see the epilogue's operands: `Op` deals with those.
template <class T>
concept OpDefinition = requires(const T op, Operands in, Tensors values) {
  { T::name } -> std::convertible_to<std::string_view>;
  { op.validate(in) } -> std::same_as<Validity>;
  { op.infer(in) } -> std::same_as<Type>;
  { op.extract_dims(in) } -> std::same_as<DimMap>;
  { op.evaluate(values) } -> std::same_as<Tensor>;
};

/// Any op, as an immutable value.
class Op {
 public:
  template <OpDefinition T>
  Op(T op) : self_(std::make_shared<const Holder<T>>(std::move(op))) {}  // NOLINT(*-explicit-*)

  std::string_view name() const { return self_->name(); }
  std::string attributes() const { return self_->attributes(); }
  bool reads_sizes() const;
  bool has_edges() const { return self_->has_edges() || (epilogue() && epilogue()->has_edges()); }
  bool needs_search() const { return self_->needs_search(); }
  bool is_constant() const { return self_->is_constant(); }

  Validity validate(Operands in) const;
  /// These three need operands that are valid.
  Type infer(Operands in) const;
  DimMap extract_dims(Operands in) const;
  Tensor evaluate(Tensors in) const;

  /// Null if this kind of op takes none.
  const Epilogue* epilogue() const { return self_->epilogue(); }
  Op with_epilogue(Epilogue epilogue) const { return self_->with_epilogue(std::move(epilogue)); }
  /// How many of the last operands belong to the epilogue.
  int epilogue_operand_count() const;

  template <OpDefinition T>
  const T* as() const {
    const auto* holder = dynamic_cast<const Holder<T>*>(self_.get());
    return holder ? &holder->op : nullptr;
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::string_view name() const = 0;
    virtual std::string attributes() const = 0;
    virtual bool reads_sizes() const = 0;
    virtual bool has_edges() const = 0;
    virtual bool needs_search() const = 0;
    virtual bool is_constant() const = 0;
    virtual Validity validate(Operands in) const = 0;
    virtual Type infer(Operands in) const = 0;
    virtual DimMap extract_dims(Operands in) const = 0;
    virtual Tensor evaluate(Tensors in) const = 0;
    virtual const Epilogue* epilogue() const = 0;
    virtual Op with_epilogue(Epilogue epilogue) const = 0;
  };

  template <class T>
  struct Holder final : Interface {
    static constexpr bool takes_epilogue = requires(T op) { op.epilogue; };

    explicit Holder(T held) : op(std::move(held)) {}
    std::string_view name() const override { return T::name; }
    Validity validate(Operands in) const override { return op.validate(in); }
    Type infer(Operands in) const override { return op.infer(in); }
    DimMap extract_dims(Operands in) const override { return op.extract_dims(in); }
    Tensor evaluate(Tensors in) const override { return op.evaluate(in); }

    std::string attributes() const override {
      if constexpr (requires { op.attributes(); }) return op.attributes();
      return {};
    }
    bool reads_sizes() const override {
      if constexpr (requires { op.reads_sizes(); }) return op.reads_sizes();
      return false;
    }
    bool has_edges() const override {
      if constexpr (requires { op.has_edges(); }) return op.has_edges();
      return false;
    }
    bool needs_search() const override {
      if constexpr (requires { T::needs_search; }) return T::needs_search;
      return true;
    }
    bool is_constant() const override {
      return requires { T::is_constant; };
    }
    const Epilogue* epilogue() const override {
      if constexpr (takes_epilogue) return &op.epilogue;
      return nullptr;
    }
    Op with_epilogue([[maybe_unused]] Epilogue epilogue) const override {
      if constexpr (takes_epilogue) {
        T copy = op;
        copy.epilogue = std::move(epilogue);
        return copy;
      }
      bug("this op takes no epilogue");
    }

    T op;
  };

  bool has_epilogue() const { return epilogue() && !epilogue()->empty(); }

  std::shared_ptr<const Interface> self_;
};

template <class T>
const T* Value::as() const {
  return op().as<T>();
}

/// The name, the attributes and the epilogue. Ops with equal text compute the same.
std::string to_string(const Op& op);

/// The first requirement of most ops.
Validity takes_operands(Operands in, size_t count);

}  // namespace ingot
