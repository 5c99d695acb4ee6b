// A move adds a few nodes to a draft.
#pragma once

#include "tests/fuzz/graphs/draft.h"

namespace ingot::fuzz {

using Move = Ref (*)(Draft&);

/// Together they use every op.
std::vector<Move> elementwise_moves();
std::vector<Move> shape_moves();
std::vector<Move> reduction_moves();
std::vector<Move> product_moves();
/// Sampling, ranking, scatters and recurrent layers.
std::vector<Move> position_moves();
/// What the passes look for, and near misses of it.
std::vector<Move> pattern_moves();

// Parts of several moves.

/// An old or new value of `x`'s type that broadcasts with it.
Ref partner(Draft& d, const Ref& x, DType dtype);
Ref activation(Draft& d, const Ref& x);
/// Positions along an axis of this size.
Ref indices(Draft& d, const Shape& shape, const Dim& size);
/// The factor of a product over `depth` terms, of a scale that keeps the result near 1.
Ref factor(Draft& d, const Shape& shape, DType dtype, const Dim& depth);
Ref convolution(Draft& d, const Ref& x);
/// A [batch, channels, spatial...] value.
Ref image(Draft& d);

/// The same for the same seed. It runs on the reference in each of its rounds.
Specimen random_specimen(uint32_t seed);

}  // namespace ingot::fuzz
