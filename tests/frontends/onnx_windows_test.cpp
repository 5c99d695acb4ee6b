// What ONNX's node tests of Conv and the pools leave out: dynamic sizes, and failures.
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

OnnxModel window_model(const std::string& type, const OnnxModel::Attributes& attributes,
                       const std::string& outputs = "y") {
  OnnxModel model;
  model.input("x", "batch 1 length")
      .weight("w", "data_type: 1 dims: [1, 1, 2] float_data: [1, 10]");
  return model.node(type, type == "Conv" ? "x w" : "x", outputs, attributes);
}

std::vector<float> on_counting(const OnnxModel& model, int64_t length) {
  return model.run({{"x", counting({1, 1, length})}}).to_vector<float>();
}

TEST(OnnxWindows, SamePaddingFollowsADynamicLength) {
  const auto same = [](const std::string& side, int64_t stride) {
    return window_model("Conv", {{"auto_pad", "SAME_" + side}, {"strides", Extents{stride}}});
  };
  EXPECT_EQ(on_counting(same("UPPER", 1), 3), (std::vector<float>{10, 21, 2}));
  EXPECT_EQ(on_counting(same("LOWER", 1), 3), (std::vector<float>{0, 10, 21}));
  EXPECT_EQ(on_counting(same("LOWER", 2), 4), (std::vector<float>{10, 32}));
  EXPECT_EQ(on_counting(same("LOWER", 2), 5), (std::vector<float>{0, 21, 43}));
  // A stride above the window's span would ask for negative padding.
  EXPECT_EQ(on_counting(same("UPPER", 4), 8), (std::vector<float>{10, 54}));
  EXPECT_EQ(on_counting(same("UPPER", 4), 5), (std::vector<float>{10, 4}));
}

TEST(OnnxWindows, PoolsMoveByOneAndLeaveOutThePaddingByDefault) {
  const OnnxModel model =
      window_model("AveragePool", {{"kernel_shape", Extents{2}}, {"pads", Extents{0, 1}}});
  EXPECT_EQ(on_counting(model, 3), (std::vector<float>{0.5, 1.5, 2}));
}

TEST(OnnxWindows, CeilModeAddsNothingToAutomaticPadding) {
  OnnxModel::Attributes attributes{
      {"kernel_shape", Extents{2}}, {"strides", Extents{2}}, {"ceil_mode", 1}};
  EXPECT_EQ(on_counting(window_model("MaxPool", attributes), 5), (std::vector<float>{1, 3, 4}));
  attributes["auto_pad"] = "VALID";
  EXPECT_EQ(on_counting(window_model("MaxPool", attributes), 5), (std::vector<float>{1, 3}));
}

TEST(OnnxWindows, RefuseWhatTheyCannotDoOrUnderstand) {
  EXPECT_REFUSED(
      window_model("MaxPool", {{"kernel_shape", Extents{INT64_MIN}}, {"auto_pad", "SAME_LOWER"}})
          .load(),
      "a kernel's size must be positive");
  EXPECT_REFUSED(window_model("MaxPool", {}).load(), "'kernel_shape' is missing");
  EXPECT_REFUSED(window_model("MaxPool", {{"kernel_shape", Extents{2, 2}}}).load(),
                 "a kernel of [2, 2] does not suit the input");
  EXPECT_REFUSED(window_model("Conv", {{"kernel_shape", Extents{3}}}).load(),
                 "kernel_shape is [3], but the weight is [1, 1, 2]");
  EXPECT_REFUSED(window_model("Conv", {{"pads", Extents{1}}}).load(), "'pads' must hold 2 values");
  EXPECT_REFUSED(window_model("Conv", {{"auto_pad", "SAME"}}).load(), "auto_pad must be");
  EXPECT_REFUSED(window_model("Conv", {{"auto_pad", "VALID"}, {"pads", Extents{1, 1}}}).load(),
                 "cannot be combined");
  EXPECT_REFUSED(window_model("Conv", {{"auto_pad", "SAME_UPPER"}, {"strides", Extents{0}}}).load(),
                 "a stride must be positive");
  EXPECT_REFUSED(window_model("Conv", {{"group", 2}}).load(), "do not make 2 equal groups");
}

}  // namespace
}  // namespace ingot
