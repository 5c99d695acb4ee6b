#include "tests/fuzz/graphs/moves.h"

namespace ingot::fuzz {

Specimen random_specimen(uint32_t seed) {
  static const std::vector<std::vector<Move>> families{
      elementwise_moves(), elementwise_moves(), shape_moves(),   shape_moves(),   shape_moves(),
      reduction_moves(),   product_moves(),     pattern_moves(), pattern_moves(), position_moves()};
  Draft draft(seed);
  for (int64_t left = draft.between(2, 5); left > 0;) {
    try {
      draft.any_of(draft.any_of(families))(draft);
      --left;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the move did not fit.
    }
  }
  return std::move(draft).finish();
}

}  // namespace ingot::fuzz
