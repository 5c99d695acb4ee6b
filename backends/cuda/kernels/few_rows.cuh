// A projection of a few rows; see plan/projection.h. Reading the weights takes all the time, so
// they go straight into the tensor cores' registers, as the larger operand there. A tile is 8 left
// sides above their 8 right sides. A block goes through several tiles, and its warps deal out K.
#pragma once

#include "backends/cuda/kernels/coded_product.cuh"

namespace ingot::rt {

/// Weights of 16 bits, in the manner of CodedRows.
template <class View>
struct PlainRows {
  static constexpr int terms = 8, octets = 1;

  struct Piece {
    uint4 words;

    template <class T>
    INGOT_DEVICE uint4 decode(int /*octet*/) const {
      return words;
    }
  };

  View view;

  INGOT_DEVICE Piece load(Index row, int term) const {
    return {__ldcs(reinterpret_cast<const uint4*>(view.at(0, row, term)))};
  }
};

template <class View>
INGOT_DEVICE PlainRows<View> plain_rows(View view) {
  return {view};
}

/// A as it lies.
template <class View>
struct GivenTerms {
  using T = ElementOf<View>;

  View a;
  bool is_aligned;

  template <FewRowsConfig config>
  INGOT_DEVICE void prefetch() const {}
  template <FewRowsConfig config>
  INGOT_DEVICE void prepare(int /*m*/) {}
  INGOT_DEVICE uint4 load(int row, int term) const {
    return is_aligned ? *reinterpret_cast<const uint4*>(a.at(0, row, term))
                      : bit_cast<uint4>(load_padded(a, 0, row, term, 8));
  }
};

template <class View>
INGOT_DEVICE GivenTerms<View> given_terms(View a) {
  return {a, has_vectors<8>(a)};
}

/// A as a norm makes it. Each block works that out for itself, into its shared memory.
template <class Element, bool takes_off_mean, class Input, class Epilogue>
struct NormedTerms {
  using T = Element;

  float epsilon;
  Input x;
  Epilogue epilogue;
  const T* terms = nullptr;
  int pitch = 0;

  template <FewRowsConfig config>
  INGOT_DEVICE void prefetch() const {
    constexpr int line_terms = 32;
    for (int term = thread_index() * line_terms; term < config.k;
         term += config.threads() * line_terms)
      prefetch_operands(epilogue, {0, 0, term});
  }

  template <FewRowsConfig config>
  INGOT_DEVICE void prepare(int m) {
    constexpr int held = ceil_div(config.k, config.threads()), length = config.k + 8;
    __shared__ alignas(vector_bytes) T normed[config.rows * length];
    terms = normed;
    pitch = length;
#pragma unroll 1
    for (int row = 0; row < m; ++row) {
      const auto term = [](int i) { return i * config.threads() + thread_index(); };
      const auto place = [&](int i) { return Lanes<1>{0, row, ::min(term(i), config.k - 1)}; };
      auto own = generate<held>([&](int i) { return place(i).load(x)[0]; });
      touch_operands<held>(epilogue, place);
      const auto mean_of = [&](auto function) {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < held; ++i) sum += term(i) < config.k ? function(own[i]) : 0;
        return sum_of_block<config.warps>(sum) / config.k;
      };
      if constexpr (takes_off_mean) {
        const float mean = mean_of([](float y) { return y; });
        own = generate<held>([&](int i) { return own[i] - mean; });
        __syncthreads();
      }
      const float factor = rsqrtf(mean_of([](float y) { return y * y; }) + epsilon);
      const auto results = generate<held>(
          [&](int i) { return pack<T>(epilogue(Vec<float, 1>{own[i] * factor}, place(i))[0]); });
#pragma unroll
      for (int i = 0; i < held; ++i) {
        if (term(i) < config.k) normed[row * length + term(i)] = results[i];
      }
      __syncthreads();
    }
  }

  INGOT_DEVICE uint4 load(int row, int term) const {
    return *reinterpret_cast<const uint4*>(terms + row * pitch + term);
  }

 private:
  /// A barrier must follow before it is called again.
  template <int warps>
  static INGOT_DEVICE float sum_of_block(float sum) {
    __shared__ float of_warps[warps];
#pragma unroll
    for (int mask = 1; mask < warp_size; mask *= 2) sum += exchange(sum, mask);
    if (lane_index() == 0) of_warps[warp_index()] = sum;
    __syncthreads();
    sum = 0;
#pragma unroll
    for (int i = 0; i < warps; ++i) sum += of_warps[i];
    return sum;
  }
};

template <class T, bool takes_off_mean, class Input, class Epilogue>
INGOT_DEVICE NormedTerms<T, takes_off_mean, Input, Epilogue> normed_terms(float epsilon, Input x,
                                                                          Epilogue epilogue) {
  return {epsilon, x, epilogue};
}

/// `columns_of(pair)` gives its rows in the `left` and the `right` weights.
template <FewRowsConfig config, class Terms, class Weights, class Columns, class Sink>
INGOT_DEVICE void few_rows(int m, Terms a, Weights left, Weights right, Columns columns_of,
                           Sink sink) {
  using T = typename Terms::T;
  constexpr int step = 4 * Weights::terms, turn_terms = config.warps * config.unroll * step;
  constexpr int turns = ceil_div(config.k, turn_terms), pairs = config.tile_pairs;
  __shared__ alignas(vector_bytes) float of_warps[2][config.warps][warp_size][4];
  const int line = lane_index() / 4,
            own_term = warp_index() * config.unroll * step + lane_index() % 4 * Weights::terms;

  // A block counts its turns through all its tiles.
  const auto tile_of = [](int number) {
    return static_cast<int>(blockIdx.x + number / turns * gridDim.x);
  };
  const auto term_of = [&](int number, int i) {
    return number % turns * turn_terms + own_term + i * step;
  };
  typename Weights::Piece pieces[config.unroll][2];
  const auto load_turn = [&](int number) {
    if (tile_of(number) >= config.tiles) return;
    const auto [upper, lower] = columns_of(tile_of(number) * pairs + line);
#pragma unroll
    for (int i = 0; i < config.unroll; ++i) {
      const int term = ::min(term_of(number, i), config.k - Weights::terms);
      pieces[i][0] = left.load(upper, term);
      pieces[i][1] = right.load(lower, term);
    }
  };
  load_turn(0);  // Weights do not wait for earlier kernels.
  a.template prefetch<config>();
  const int own_row = thread_index() / pairs;
  const auto place = [&](int tile) {
    return Lanes<1>{0, own_row, tile * pairs + thread_index() % pairs};
  };
  const auto sink_of_one = [&](auto sum, auto at) { sink(sum, sum, at); };
  if (own_row == 0) prefetch_operands(sink_of_one, place(tile_of(0)));
  await_earlier_kernels();
  a.template prepare<config>(m);

#pragma unroll 1
  for (int first = 0, parity = 0; tile_of(first) < config.tiles; first += turns, parity ^= 1) {
    float sums[4] = {};
#pragma unroll 1
    for (int number = first; number < first + turns; ++number) {
      constexpr int octets = config.unroll * Weights::octets;
      const auto terms = generate<octets>([&](int i) {
        const int term = term_of(number, i / Weights::octets) + 8 * (i % Weights::octets);
        return line < m && term < config.k ? a.load(line, term) : uint4{};
      });
      if (number == first && own_row < m)
        touch_operands<1>(sink_of_one, [&](int) { return place(tile_of(first)); });
#pragma unroll
      for (int i = 0; i < octets; ++i) {
        const auto& piece = pieces[i / Weights::octets];
        const uint4 upper = piece[0].template decode<T>(i % Weights::octets),
                    lower = piece[1].template decode<T>(i % Weights::octets);
        multiply_add<T>(sums, {upper.x, lower.x, upper.y, lower.y}, {terms[i].x, terms[i].y});
        multiply_add<T>(sums, {upper.z, lower.z, upper.w, lower.w}, {terms[i].z, terms[i].w});
      }
      load_turn(number + 1);
    }
    store_vector<4>(of_warps[parity][warp_index()][lane_index()],
                    {sums[0], sums[1], sums[2], sums[3]});
    __syncthreads();
    if (own_row >= m) continue;
    Vec<float, 1> sides[2] = {};
#pragma unroll
    for (int i = 0; i < 2 * config.warps; ++i)
      sides[i % 2][0] += of_warps[parity][i / 2][thread_index() % pairs * 4 + own_row / 2]
                                 [i % 2 * 2 + own_row % 2];
    sink(sides[0], sides[1], place(tile_of(first)));
  }
}

}  // namespace ingot::rt
