#include "plan/stored_weights.h"

#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "plan/packing.h"
#include "runtime/program.h"

namespace ingot {
namespace {

using Axis = rt::Move::Axis;
using Place = rt::Move::Place;

int64_t bytes_of(const Recipe& recipe) { return recipe.size() * size_of(recipe.dtype()); }

int64_t aligned(int64_t bytes) {
  return rt::ceil_div(bytes, rt::Arena::alignment) * rt::Arena::alignment;
}

struct SameElements {
  size_t operator()(const Recipe& recipe) const { return recipe.hash(); }
  bool operator()(const Recipe& a, const Recipe& b) const { return a.has_elements_of(b); }
};
using RecipeSet = std::unordered_set<Recipe, SameElements, SameElements>;

void add_with_operands(const Recipe& recipe, RecipeSet& all) {
  if (!all.insert(recipe).second) return;
  for (const Recipe& operand : recipe.unreshaped().operands()) add_with_operands(operand, all);
}

RecipeSet steps_of_all(const std::vector<StoredWeights>& variants) {
  std::vector<RecipeSet> sets(variants.size());
  for (size_t i = 0; i < variants.size(); ++i) {
    for (const auto& [offset, recipe] : variants[i].by_offset) add_with_operands(recipe, sets[i]);
  }
  for (const RecipeSet& other : std::span(sets).subspan(1))
    std::erase_if(sets.front(), [&](const Recipe& step) { return !other.contains(step); });
  return sets.front();
}

/// Whether a move can take this step.
struct IsMovable {
  const Recipe& result;
  const std::vector<Recipe>& in = result.operands();

  bool operator()(const Recipe::View& /*step*/) const { return true; }
  bool operator()(const Recipe::Join& /*step*/) const { return true; }
  bool operator()(const Recipe::Reinterpret& /*step*/) const { return true; }
  bool operator()(const Recipe::Regroup& /*step*/) const {
    return result.shape()[1] * in[0].shape()[1] == 2;
  }
  bool operator()(const Recipe::Map& /*step*/) const {
    return in.size() == 1 && in[0].dtype() == DType::u8 && size_of(result.dtype()) == 1;
  }
  /// Only a short one that makes its weights larger, as Winograd's transform does.
  bool operator()(const Recipe::Multiply& /*step*/) const {
    constexpr int64_t most_terms = 16;
    return in[0].dtype() == DType::f64 && in[1].dtype() == DType::f32 &&
           result.dtype() == DType::f32 && in[0].shape()[2] <= most_terms &&
           result.size() > in[1].size();
  }
  bool operator()(const auto& /*step*/) const { return false; }
};

/// Copies a tensor of that shape between two sets of strides, which count elements.
Arrangement::Move strided_copy(int64_t to, const Extents& to_strides, Place from,
                               const Extents& from_strides, const Recipe& tensor) {
  const int64_t element = size_of(tensor.dtype());
  Arrangement::Move move{rt::Move::copy, to, from, element};
  for (int i = tensor.rank() - 1; i >= 0; --i) {
    const Axis axis{tensor.shape()[i], to_strides[i] * element, from_strides[i] * element};
    if (axis.count == 1) continue;
    if (move.axes.empty() && axis.to_stride == move.size && axis.from_stride == move.size)
      move.size *= axis.count;
    else
      move.axes.insert(move.axes.begin(), axis);
  }
  if (move.axes.empty()) move.axes.push_back({1, 0, 0});
  return move;
}

class Sharer {
 public:
  explicit Sharer(RecipeSet shared) : shared_(std::move(shared)) {}

  Arrangement arrange(const StoredWeights& variant) {
    own_ = {variant.bytes};
    bool is_as_stored = true;
    for (const auto& [offset, packed] : variant.by_offset) {
      is_as_stored &= is_cut(packed.unreshaped()) && store(packed).offset == offset;
      scratch_ = 0;
      write(packed, offset, false);
    }
    return is_as_stored ? Arrangement{} : own_;
  }

  const StoredWeights& stored() const { return stored_; }

 private:
  bool is_cut(const Recipe& recipe) const {
    return shared_.contains(recipe) || !std::visit(IsMovable{recipe}, recipe.step());
  }

  Place store(const Recipe& recipe) {
    const auto [entry, is_new] = offsets_.try_emplace(recipe, stored_.bytes);
    if (is_new) {
      stored_.by_offset.emplace(stored_.bytes, recipe);
      stored_.bytes += aligned(bytes_of(recipe));
    }
    return {true, entry->second};
  }

  int64_t scratch(int64_t bytes) {
    const int64_t offset = own_.bytes + std::exchange(scratch_, scratch_ + aligned(bytes));
    own_.scratch_bytes = std::max(own_.scratch_bytes, scratch_);
    return offset;
  }

  /// Where its elements are after the moves so far. With `are_nibbles`, each is known to be below
  /// 16, and need not take a byte of the file.
  Place find(const Recipe& any, bool are_nibbles) {
    const Recipe& recipe = any.unreshaped();
    if (!is_cut(recipe)) {
      const int64_t to = scratch(bytes_of(recipe));
      write(recipe, to, are_nibbles);
      return {false, to};
    }
    if (!are_nibbles) return store(recipe);
    const Recipe pairs = padded_to_multiple(recipe.reshaped({recipe.size()}), 0, 2).packed(4);
    own_.moves.push_back({rt::Move::unpack, scratch(2 * pairs.size()), store(pairs), pairs.size()});
    return {false, own_.moves.back().to};
  }

  void write(const Recipe& any, int64_t to, bool are_nibbles) {
    const Recipe& recipe = any.unreshaped();
    if (recipe.size() == 0) return;
    const Extents dense = row_major_strides(recipe.shape());
    if (is_cut(recipe))
      return own_.moves.push_back(
          strided_copy(to, dense, find(recipe, are_nibbles), dense, recipe));
    const Recipe& x = recipe.operands().front();
    const int64_t element = size_of(recipe.dtype());
    if (const auto* view = std::get_if<Recipe::View>(&recipe.step())) {
      Place from = find(x, are_nibbles);
      from.offset += view->offset * element;
      own_.moves.push_back(strided_copy(to, dense, from, view->strides, recipe));
    } else if (const auto* join = std::get_if<Recipe::Join>(&recipe.step())) {
      for (const Recipe& part : recipe.operands()) {
        if (part.size() == 0) continue;
        const Place from = find(part, are_nibbles);
        own_.moves.push_back(strided_copy(to, dense, from, row_major_strides(part.shape()), part));
        to += part.shape()[join->axis] * dense[join->axis] * element;
      }
    } else if (std::holds_alternative<Recipe::Reinterpret>(recipe.step())) {
      write(x, to, false);
    } else {
      own_.moves.push_back(computing_move(recipe, to));
    }
  }

  Arrangement::Move computing_move(const Recipe& recipe, int64_t to) {
    const Recipe& x = recipe.operands().front();
    if (std::holds_alternative<Recipe::Regroup>(recipe.step())) {
      const bool packs = recipe.shape()[1] == 1;
      return {packs ? rt::Move::pack : rt::Move::unpack, to, find(x, packs), recipe.shape()[0]};
    }
    if (const auto* map = std::get_if<Recipe::Map>(&recipe.step())) {
      std::vector<uint8_t> all(UINT8_MAX + 1);
      std::iota(all.begin(), all.end(), 0);
      const Extents shape{std::ssize(all)};
      const Place table = store(Recipe::map(map->program, {Tensor::of(shape, all)}, shape));
      return {rt::Move::translate, to, find(x, false), recipe.size(), {}, table};
    }
    constexpr int64_t factor = sizeof(double);
    const int64_t m = recipe.shape()[1], k = x.shape()[2],
                  row = recipe.shape()[2] * size_of(DType::f32);
    return {rt::Move::combine,
            to,
            find(recipe.operands()[1], false),
            row,
            {{recipe.shape()[0], m * row, k * row, m * k * factor},
             {m, row, 0, k * factor},
             {k, 0, row, factor}},
            find(x, false)};
  }

  RecipeSet shared_;
  StoredWeights stored_;
  std::unordered_map<Recipe, int64_t, SameElements, SameElements> offsets_;
  Arrangement own_;      // Of the variant at hand,
  int64_t scratch_ = 0;  // and the bytes that its current weight uses.
};

}  // namespace

StoredWeights StoredWeights::of(const Plan& plan, const MemoryPlan& memory) {
  StoredWeights weights{{}, memory.weight_bytes};
  for (const auto& [id, offset] : memory.weight_offsets) {
    const Recipe& recipe = plan.buffers[id].recipe.value();
    if (recipe.size() > 0) weights.by_offset.emplace(offset, recipe);
  }
  return weights;
}

SharedWeights share_weights(const std::vector<StoredWeights>& variants) {
  if (variants.size() == 1) return {variants.front(), {Arrangement{}}};
  Sharer sharer(steps_of_all(variants));
  std::vector<Arrangement> arrangements;
  arrangements.reserve(variants.size());
  for (const StoredWeights& variant : variants) arrangements.push_back(sharer.arrange(variant));
  return {sharer.stored(), arrangements};
}

}  // namespace ingot
