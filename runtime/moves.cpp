#include "runtime/moves.h"

#include <string.h>

#include "runtime/float_mode.h"

namespace ingot::rt {
namespace {

using Byte = unsigned char;

/// With a size that is known here, a copy is a load and a store.
template <Index size>
void copy_along(const Move::Axis& axis, Byte* to, const Byte* from) {
  for (Index i = 0; i < axis.count; ++i)
    memcpy(to + i * axis.to_stride, from + i * axis.from_stride, size);
}

void copy_along(const Move::Axis& axis, Byte* to, const Byte* from, Index size) {
  switch (size) {
    case 1: return copy_along<1>(axis, to, from);
    case 2: return copy_along<2>(axis, to, from);
    case 4: return copy_along<4>(axis, to, from);
    case 8: return copy_along<8>(axis, to, from);
    default:
      for (Index i = 0; i < axis.count; ++i)
        memcpy(to + i * axis.to_stride, from + i * axis.from_stride, size);
  }
}

/// In doubles, as a compile for one target does it.
void combine_along(const Move::Axis& axis, Byte* to, const Byte* from, const Byte* factors,
                   Index size) {
  constexpr Index width = 8, bytes = width * sizeof(float);
  for (Index at = 0; at < size; at += bytes) {
    const bool is_whole = at + bytes <= size;
    float part[width] = {};
    double sums[width] = {};
    for (Index i = 0; i < axis.count; ++i) {
      const Byte* row = from + i * axis.from_stride + at;
      is_whole ? memcpy(part, row, bytes) : memcpy(part, row, size - at);
      double factor = 0;
      memcpy(&factor, factors + i * axis.factor_stride, sizeof factor);
      for (Index j = 0; j < width; ++j) sums[j] += factor * part[j];
    }
    for (Index j = 0; j < width; ++j) part[j] = static_cast<float>(sums[j]);
    is_whole ? memcpy(to + at, part, bytes) : memcpy(to + at, part, size - at);
  }
}

void move_along(const Move& move, const Move::Axis* axis, Byte* to, const Byte* from,
                const Byte* factors) {
  if (axis + 1 == move.axes.end()) {
    return move.kind == Move::copy ? copy_along(*axis, to, from, move.size)
                                   : combine_along(*axis, to, from, factors, move.size);
  }
  for (Index i = 0; i < axis->count; ++i) {
    move_along(move, axis + 1, to + i * axis->to_stride, from + i * axis->from_stride,
               factors + i * axis->factor_stride);
  }
}

void carry_out(const Move& move, Byte* to, const Byte* from, const Byte* factors) {
  const Index size = move.size;
  switch (move.kind) {
    case Move::copy:
    case Move::combine: return move_along(move, move.axes.begin(), to, from, factors);
    case Move::pack:
      for (Index i = 0; i < size; ++i) to[i] = from[2 * i] | from[2 * i + 1] << 4;
      return;
    case Move::unpack:
      for (Index i = 0; i < 2 * size; ++i) to[i] = from[i / 2] >> i % 2 * 4 & 15;
      return;
    case Move::translate:
      for (Index i = 0; i < size; ++i) to[i] = factors[from[i]];
  }
}

}  // namespace

bool ArrangedWeights::arrange(const Arrangement& arrangement, const char*& weights) {
  if (arrangement.moves.size() == 0) return true;
  constexpr Index page = huge_page;
  const Index all = arrangement.bytes + arrangement.scratch_bytes,
              kept = ceil_div(arrangement.bytes, page) * page;
  memory_ = allocate_aligned(all, all >= page ? page : 256);
  if (!memory_) return false;
  Byte* const own = static_cast<Byte*>(memory_);
  prefer_huge_pages(own, arrangement.bytes);

  const StandardFloatMode mode;
  const auto at = [&](Move::Place place) {
    return (place.is_stored ? reinterpret_cast<const Byte*>(weights) : own) + place.offset;
  };
  for (const Move& move : arrangement.moves)
    carry_out(move, own + move.to, at(move.from), at(move.factors));
  if (all > kept) discard_pages(own + kept, (all - kept) / page * page);
  weights = reinterpret_cast<const char*>(own);
  return true;
}

}  // namespace ingot::rt
