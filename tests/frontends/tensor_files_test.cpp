#include "frontends/model.h"
#include "frontends/npy.h"
#include "frontends/npz.h"
#include "frontends/safetensors.h"
#include "frontends/tensor_folder.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

using namespace std::string_literals;

class TensorFiles : public testing::Test {
 protected:
  fs::path file(const std::string& name) const { return folder_.path() / name; }

  Tensor read_bytes(const std::string& bytes) const {
    write_file(file("x.npy"), bytes);
    return read_npy(file("x.npy"));
  }

  Tensor read(const std::string& descr, const std::string& shape, const std::string& data,
              bool fortran = false, char version = 1) const {
    const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}}}\n",
                                           descr, fortran ? "True" : "False", shape);
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size());
    return read_bytes("\x93NUMPY"s + version + '\0' + length + header + data);
  }

  SafetensorsFile safetensors(const std::string& header, const std::string& data) const {
    std::string length(8, '\0');
    length[0] = static_cast<char>(header.size());
    write_file(file("w.safetensors"), {length, header, data});
    return SafetensorsFile(file("w.safetensors"));
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(TensorFiles, NpyKeepsEveryTypeAndShape) {
  for (const DType dtype :
       {DType::f32, DType::f16, DType::f64, DType::i64, DType::i32, DType::boolean}) {
    for (const Extents& shape : std::vector<Extents>{{}, {3}, {2, 0}, {2, 3, 4}}) {
      write_npy(file("x.npy"), counting(shape, dtype));
      EXPECT_EQ(read_npy(file("x.npy")), counting(shape, dtype));
    }
  }
  write_npy(file("x.npy"), counting({3}, DType::bf16));
  EXPECT_EQ(read_npy(file("x.npy")), counting({3}));
  EXPECT_THAT(read_file(file("x.npy")),
              testing::AllOf(testing::HasSubstr("'shape': (3,)"), testing::SizeIs(128 + 12)));
}

TEST_F(TensorFiles, NpyReadsOtherLayouts) {
  const auto i32 = [](const Extents& shape, const std::vector<int32_t>& x) {
    return Tensor::of(shape, x);
  };
  EXPECT_EQ(read("'|u1'", "(2, 3)", "\1\4\2\5\3\xff", true), i32({2, 3}, {1, 2, 3, 4, 5, 255}));
  EXPECT_EQ(read("'>i2'", "(2,)", "\1\2\xff\xfe", false, 2), i32({2}, {258, -2}));
  EXPECT_EQ(read("'>f4'", "()", "\x3f\xc0\0\0"s, false, 3), floats({}, {1.5}));
  EXPECT_EQ(read("\"<u4\"", "(1L,)", "\xff\xff\xff\xff"), integers({1}, {4294967295}));
  EXPECT_EQ(read("'|b1'", "(2,)", "\0\7"s), counting({2}, DType::boolean));
}

TEST_F(TensorFiles, NpyRefusesBadFiles) {
  EXPECT_REFUSED(read_bytes("\x93NUMPY\x01\x00\x15\x00'descr': '<f4', shape"s + "': (0,)"),
                 "not a tuple of sizes");
  EXPECT_REFUSED(read_npy(file("none.npy")), "none.npy: No such file");
  EXPECT_REFUSED(read_bytes(""), "x.npy: the file is empty");
  EXPECT_REFUSED(read_bytes("1,2,3\n"), "not a .npy file");
  EXPECT_REFUSED(read_bytes("PK\3\4"), ".npz");
  EXPECT_REFUSED(read_bytes("\x93NUMPY\1\0\x40\0{"s), "the header is truncated");
  EXPECT_REFUSED(read("'<f4'", "(1,)", "1234", false, 4), "format 4");
  EXPECT_REFUSED(read("'<f4'", "(1000000000000,)", "1234"), "truncated");
  EXPECT_REFUSED(read("'<f4'", "(-1,)", ""), "negative");
  EXPECT_REFUSED(read("'<f4'", "(two,)", ""), "not a tuple");
  EXPECT_REFUSED(read("'<c8'", "(1,)", "12345678"), "'<c8' is not supported");
  EXPECT_REFUSED(read("[('a', '<f4')]", "(1,)", "1234"), "is not supported");
  EXPECT_REFUSED(read("'<u8'", "()", std::string(8, '\xff')), "does not fit in i64");
}

TEST_F(TensorFiles, SafetensorsDecodesOnlyWhatIsRead) {
  const SafetensorsFile weights =
      safetensors(R"({"weight":{"dtype":"BF16","shape":[2],"data_offsets":[1,5]},)"
                  R"("odd":{"dtype":"F8_E8M0","shape":[1],"data_offsets":[0,1]}})",
                  "\7\x80\x3f\0\xc0"s);
  EXPECT_EQ(weights.read("weight"), floats({2}, {1, -2}).cast(DType::bf16));
  EXPECT_REFUSED(weights.read("odd"), "tensor 'odd': the element type 'F8_E8M0'");
  EXPECT_REFUSED(weights.read("wieght"), "no tensor 'wieght'; did you mean 'weight'?");
}

TEST_F(TensorFiles, SafetensorsRefusesBadFiles) {
  const std::string header = R"({"w":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}})";
  EXPECT_REFUSED(safetensors(header, "12"), "truncated: tensor 'w'");
  EXPECT_REFUSED(safetensors(header, "1234").read("w"), "needs 8 bytes");
  EXPECT_REFUSED(safetensors(R"({"w":{"dtype":"F32"}})", ""), "the header is damaged");
  EXPECT_REFUSED(safetensors("{", ""), "the header is damaged");
  write_file(file("w.safetensors"), "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_REFUSED(SafetensorsFile(file("w.safetensors")), "Git LFS");
}

TEST_F(TensorFiles, FolderNamesFilesAfterTensors) {
  EXPECT_EQ(tensor_file_name("serving/größe:0.a-b"), "serving_gr__e_0.a-b.npy");
  const NamedTensors tensors{{"../a", counting({2})}, {"b", counting({}, DType::i64)}};
  write_tensor_folder(file("new/out"), tensors);
  EXPECT_TRUE(fs::exists(file("new/out/.._a.npy")));
  EXPECT_EQ(read_tensor_folder(file("new/out"), {{"../a", DType::f32}, {"b", DType::i64}}),
            tensors);

  EXPECT_REFUSED(read_tensor_folder(file("new"), {{"x:0", DType::f32}}),
                 "input 'x:0': cannot read " + file("new/x_0.npy").string());
  EXPECT_REFUSED(read_tensor_folder(file("none"), {{"x", DType::f32}}), "is not a folder");
}

TEST_F(TensorFiles, NamesThatWouldShareAFileAreSpeltOut) {
  NamedTensors tensors;
  std::vector<std::pair<std::string, DType>> wanted;
  for (const char* name : {"得分", "标签", "a/b", "a_b", "a%b", "c:0"}) {
    tensors[name] = counting({std::ssize(wanted)});
    wanted.emplace_back(name, DType::f32);
  }
  for (const char* place : {"out", "new/out.npz"}) {
    write_tensor_folder(file(place), tensors);
    EXPECT_EQ(read_tensor_folder(file(place), wanted), tensors);
  }
  for (const char* name : {"得分", "标签", "a%2Fb", "a_b", "a%25b", "c_0"})
    EXPECT_TRUE(fs::exists(file("out") / (std::string(name) + ".npy"))) << name;
  EXPECT_TRUE(fs::is_regular_file(file("new/out.npz")));
}

TEST_F(TensorFiles, AnNpzFileServesAsAFolder) {
  const fs::path samples = INGOT_SOURCE_DIR "/tests/frontends/samples";
  const NamedTensors read =
      read_tensor_folder(samples / "compressed.npz", {{"a/b", DType::i64}, {"pixels", DType::f32}});
  EXPECT_EQ(read.at("a/b"), integers({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(read.at("pixels").values<float>().back(), 127.0F / 8);
  EXPECT_EQ(NpzFile(samples / "plain.npz").read("arr_0"), floats({2}, {1.5, 2.5}));
  EXPECT_REFUSED(read_tensor_folder(samples / "plain.npz", {{"x", DType::f32}}),
                 "has no array 'x'; it has arr_0");

  std::string bytes = read_file(samples / "plain.npz");
  write_file(file("cut.npz"), bytes.substr(0, 150));
  EXPECT_REFUSED(NpzFile(file("cut.npz")), "cut.npz: the file is truncated");
  bytes[bytes.find("\xc0\x3f")] = 0;
  write_file(file("flipped.npz"), bytes);
  EXPECT_REFUSED(NpzFile(file("flipped.npz")).read("arr_0"),
                 "array 'arr_0': cannot unpack it: CRC");

  write_file(
      file("model.yaml"),
      fmt::format("{{version: 1, weights: {{w: {{file: '{}', tensor: arr_0}}}}, outputs: w}}",
                  (samples / "plain.npz").string()));
  EXPECT_EQ(evaluate_reference(load_model(file("model.yaml")), {}).at("w"),
            floats({2}, {1.5, 2.5}));
}

TEST_F(TensorFiles, FolderConvertsWhatFits) {
  const auto converted = [&](const Tensor& stored, DType dtype) {
    write_npy(file("x.npy"), stored);
    return read_tensor_folder(file(""), {{"x", dtype}}).at("x");
  };
  EXPECT_EQ(converted(Tensor::of<double>({2}, {0.1, -inf_f32}), DType::f32),
            floats({2}, {0.1F, -inf_f32}));
  EXPECT_EQ(converted(counting({3}, DType::i32), DType::i64), counting({3}, DType::i64));
  EXPECT_EQ(converted(counting({3}), DType::bf16), counting({3}, DType::bf16));
  EXPECT_REFUSED(converted(floats({2}, {1, 70000}), DType::f16), "element 1 is 70000");
  EXPECT_REFUSED(converted(floats({1}, {1.5}), DType::i64), "does not fit in i64");
  EXPECT_REFUSED(converted(integers({1}, {1LL << 31}), DType::i32), "does not fit in i32");
  EXPECT_REFUSED(converted(integers({1}, {2}), DType::boolean), "does not fit in bool");
}

}  // namespace
}  // namespace ingot
