#include <cmath>

#include "graph/files.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

using testing::ElementsAre;

/// The value of a positive 16-bit float, from the definition of the format.
float decoded(int bits, int fraction_bits) {
  const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int significand = exponent == 0 ? fraction : fraction + (1 << fraction_bits);
  return std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - fraction_bits);
}

/// Tries every finite value, and the three floats around the midpoint to the next one.
template <class Narrow>
void check_conversions(Narrow (*narrow)(float), int fraction_bits) {
  constexpr int sign = 0x8000;
  const int infinity = sign - (1 << fraction_bits);
  const auto widened = [](int bits) { return widen(Narrow{static_cast<uint16_t>(bits)}); };
  for (int bits = 0; bits < infinity; ++bits) {
    const float value = decoded(bits, fraction_bits);
    const float middle =
        value + (decoded(bits | 1, fraction_bits) - decoded(bits & ~1, fraction_bits)) / 2;
    ASSERT_EQ(widened(bits), value);
    ASSERT_EQ(widened(bits | sign), -value);
    ASSERT_EQ(narrow(-value).bits, bits | sign);
    ASSERT_EQ(narrow(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(narrow(middle).bits, bits + bits % 2);
    ASSERT_EQ(narrow(std::nextafter(middle, inf_f32)).bits, bits + 1);
  }
  EXPECT_EQ(widened(infinity), inf_f32);
  EXPECT_EQ(narrow(-inf_f32).bits, infinity | sign);
  EXPECT_TRUE(std::isnan(widened(infinity + 1)));
  EXPECT_TRUE(std::isnan(widen(narrow(std::bit_cast<float>(0x7f800001U)))));
}

TEST(NarrowFloats, HalfRoundsToNearestEven) { check_conversions(to_half, 10); }
TEST(NarrowFloats, BFloat16RoundsToNearestEven) { check_conversions(to_bfloat16, 7); }

TEST(DType, ParsesBothNamesInAnyCase) {
  EXPECT_EQ(parse_dtype("BF16"), DType::bf16);
  EXPECT_EQ(parse_dtype("Int32"), DType::i32);
  EXPECT_EQ(parse_dtype("int4"), std::nullopt);
  EXPECT_EQ(to_string(Type{DType::boolean, {Dim::symbol("n"), 2}}), "bool[n, 2]");
}

TEST(Tensor, ChecksItsShapeAndType) {
  EXPECT_EQ(Tensor(DType::i64, {2}), integers({2}, {0, 0}));
  EXPECT_EQ(Tensor(DType::f16, {3, 0}).bytes().size(), 0);
  EXPECT_REFUSED(floats({2, 2}, {1}), "1 values do not fill the shape [2, 2]");
  EXPECT_REFUSED(Tensor(DType::f32, {-1}), "negative");
  EXPECT_REFUSED(Tensor(DType::f32, {1LL << 40, 0, 1LL << 40}), "too large");
  EXPECT_REFUSED(counting({2}).values<int64_t>(), "f32[2] was read as i64");
  EXPECT_REFUSED(counting({6}).reshaped({4}), "cannot reshape [6] to [4]");
}

TEST(Tensor, EqualityIsOfBits) {
  EXPECT_EQ(floats({}, {nan_f32}), floats({}, {nan_f32}));
  EXPECT_NE(floats({}, {0}), floats({}, {-0.0F}));
  EXPECT_NE(counting({2}), counting({2, 1}));
}

TEST(Tensor, CastsTruncateAndSaturate) {
  const Tensor x = floats({6}, {-1.9F, 0.5, 3e9, -inf_f32, nan_f32, 0});
  EXPECT_THAT(x.to_vector<int32_t>(), ElementsAre(-1, 0, INT32_MAX, INT32_MIN, 0, 0));
  EXPECT_THAT(x.to_vector<int64_t>(), ElementsAre(-1, 0, 3'000'000'000, INT64_MIN, 0, 0));
  EXPECT_THAT(x.cast(DType::boolean).to_vector<int32_t>(), ElementsAre(1, 1, 1, 1, 1, 0));
  EXPECT_THAT(integers({1}, {(1LL << 32) + 5}).to_vector<int32_t>(), ElementsAre(5));
  EXPECT_THAT(Tensor::of<Bool>({1}, {Bool{7}}).to_vector<float>(), ElementsAre(1));
}

TEST(Tensor, CopiesThroughStrides) {
  EXPECT_THAT(row_major_strides({2, 3, 4}), ElementsAre(12, 4, 1));
  EXPECT_EQ(counting({2, 3}).transposed({1, 0}), floats({3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(counting({2, 1}).broadcast_to({2, 2, 2}), floats({2, 2, 2}, {0, 0, 1, 1, 0, 0, 1, 1}));
  EXPECT_EQ(counting({1}).broadcast_to({0}), floats({0}, {}));
  EXPECT_EQ(counting({6}).strided_copy({3}, {-2}, 5), floats({3}, {5, 3, 1}));
  EXPECT_EQ(counting({6}).strided_copy({}, {}, 4), floats({}, {4}));
}

TEST(Tensor, CopiesAnyMixOfStridesAsElementByElement) {
  const Tensor x = counting({4000});
  constexpr int64_t offset = 1500;
  for (const Extents& shape : {Extents{3, 5, 37}, Extents{2, 1, 37}, Extents{37, 5, 1}}) {
    for (const Extents& strides : {Extents{0, 37, 1}, Extents{5, 1, 40}, Extents{1, 0, 3},
                                   Extents{-37, 1, -1}, Extents{0, 0, 0}, Extents{10, 2, 7}}) {
      std::vector<float> want;
      for (int64_t i = 0; i < element_count(shape); ++i) {
        const int64_t row = i / shape[2];
        const int64_t place = offset + row / shape[1] * strides[0] + row % shape[1] * strides[1] +
                              i % shape[2] * strides[2];
        want.push_back(static_cast<float>(place));
      }
      EXPECT_EQ(x.strided_copy(shape, strides, offset), floats(shape, want));
    }
  }
}

TEST(Files, AreWrittenWholeAndNameTheCauseOfAFailure) {
  fs::path path;
  {
    const TemporaryFolder folder;
    path = folder.path() / "a b";
    write_file(path, {"one", "", std::string(20'000, '\0')});
    EXPECT_EQ(read_file(path), "one" + std::string(20'000, '\0'));
    fs::create_directory(folder.path() / "taken");
    EXPECT_REFUSED(write_file(folder.path() / "taken", "x"), "Is a directory");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  }
  EXPECT_REFUSED(read_file(path), "a b: No such file or directory");
}

}  // namespace
}  // namespace ingot
