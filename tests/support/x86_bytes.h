// Stands in for x86's instructions on bytes, lane by lane, where the processor lacks them or their
// width. See backends/cpu/kernels/dots/x86.h.
#pragma once

#include <stdint.h>

#define INGOT_X86(prefix, name, use, result, a, b) emulated::name(result, a, b)

namespace emulated {

template <class T, class V>
struct Elements {
  explicit Elements(V x) { __builtin_memcpy(all, &x, sizeof x); }
  int operator[](int i) const { return all[i]; }  // NOLINT(bugprone-signed-char-misuse)

  T all[sizeof(V) / sizeof(T)];
};

template <class T, class V, class Lane>
[[gnu::noinline]] void fill(V& result, Lane lane) {
  Elements<T, V> lanes(result);
  for (int i = 0; T & element : lanes.all) element = static_cast<T>(lane(i++));
  __builtin_memcpy(&result, lanes.all, sizeof result);
}

template <class V>
void vpmaddubsw(V& result, V a, V b) {
  fill<int16_t>(result = V{}, [x = Elements<uint8_t, V>(a), y = Elements<int8_t, V>(b)](int i) {
    const int sum = x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1];
    return sum < INT16_MIN ? INT16_MIN : sum > INT16_MAX ? INT16_MAX : sum;
  });
}

template <class V>
void vpmaddwd(V& result, V a, V b) {
  fill<int32_t>(result = V{}, [x = Elements<int16_t, V>(a), y = Elements<int16_t, V>(b)](int i) {
    return x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1];
  });
}

template <class V>
void vpaddw(V& result, V a, V b) {
  fill<int16_t>(result = V{}, [x = Elements<int16_t, V>(a), y = Elements<int16_t, V>(b)](int i) {
    return x[i] + y[i];
  });
}

template <class V>
void vpaddd(V& result, V a, V b) {
  result = a + b;
}

template <class V>
void vpdpbusd(V& result, V a, V b) {
  fill<int32_t>(result,
                [sums = result, x = Elements<uint8_t, V>(a), y = Elements<int8_t, V>(b)](int i) {
                  int sum = sums[i];
                  for (int j = 4 * i; j < 4 * i + 4; ++j) sum += x[j] * y[j];
                  return sum;
                });
}

}  // namespace emulated
