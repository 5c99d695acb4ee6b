// The importer's handling of files and graphs, whatever the operators.
#include "frontends/onnx/operators.h"
#include "tests/frontends/onnx_model.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

using namespace std::string_literals;

OnnxModel with_x() { return OnnxModel().input("x", "2"); }

TEST(OnnxImport, TakesNodesInAnyOrderAndSkipsUnusedOnes) {
  const OnnxModel model = with_x()
                              .node("Neg", "a", "y")
                              .node("LSTM", "a s", "unused")
                              .weight("s", "data_type: 8 string_data: 'text'")
                              .node("Add", "x x", "a");
  EXPECT_EQ(model.run({{"x", floats({2}, {1, 2})}}), floats({2}, {-2, -4}));
}

TEST(OnnxImport, TakesVeryDeepGraphs) {
  constexpr int depth = 20'000;
  OnnxModel model = OnnxModel().input("v0", "1", onnx::TensorProto::INT64);
  for (int i = 0; i < depth; ++i)
    model.node("Neg", fmt::format("v{}", i), fmt::format("v{}", i + 1));
  EXPECT_EQ(model.node("Identity", fmt::format("v{}", depth), "y").load().nodes().size(),
            depth + 1);
}

TEST(OnnxImport, RefusesBrokenGraphs) {
  EXPECT_REFUSED(with_x().node("Add", "x a", "y").node("Neg", "y", "a").load(), "cycle");
  EXPECT_REFUSED(with_x().node("Add", "x gone", "y").load(), "node 'y' (Add) reads 'gone'");
  EXPECT_REFUSED(with_x().node("Neg", "x", "y").node("Abs", "x", "y").load(),
                 "'y' is defined twice");
  EXPECT_REFUSED(with_x().node("Neg", "x", "x").load(), "by an input or initializer and by node");
  EXPECT_REFUSED(with_x().load(), "output 'y' is not defined");
  EXPECT_REFUSED(OnnxModel(6).input("y", "2").load(), "opset 6 is too old");
}

TEST(OnnxImport, RefusesABiasOfTheWrongLength) {
  const auto with_bias = [](const std::string& type, const std::string& x, const std::string& w) {
    return OnnxModel().input("x", x).input("w", w).input("b", "3").node(type, "x w b", "y");
  };
  for (const OnnxModel& model :
       {with_bias("Gemm", "n 2", "2 4"), with_bias("Conv", "n 2 5", "4 2 1"),
        with_bias("LayerNormalization", "n 4", "4")}) {
    EXPECT_THAT([&] { model.load(); },
                testing::ThrowsMessage<Error>(testing::ContainsRegex("node 'y'.*bias.*\\[3\\]")));
  }
}

TEST(OnnxImport, ListsAllUnsupportedOperators) {
  EXPECT_REFUSED(
      with_x().node("Det", "x", "a").node("Unique", "a", "b").node("Det", "b", "y").load(),
      "model.onnx: 2 operators are not supported: Det (2 nodes, first 'a'), Unique (1 node, 'b')");
}

TEST(OnnxImport, ErrorsNameTheNodeAndTheFacts) {
  EXPECT_REFUSED(
      OnnxModel().input("a", "batch 32").input("b", "24 16").node("MatMul", "a b", "y").load(),
      "model.onnx: node 'y' (MatMul): inner dimensions differ: A is [batch, 32], B is [24, 16]");
  EXPECT_REFUSED(with_x().node("Add", "x", "y").load(), "input 1 is missing");
  EXPECT_REFUSED(with_x().node("Neg", "x x", "y").load(), "input 1 ('x') is one too many");
  EXPECT_REFUSED(with_x().node("Neg", "x", "y z").load(), "output 1 ('z') is not supported");
  EXPECT_REFUSED(with_x().node("Neg", "x", "y", {{"axis", 1}}).load(),
                 "attribute 'axis' is not supported");
  EXPECT_REFUSED(with_x().node("Elu", "x", "y", {{"alpha", 1}}).load(),
                 "must be of type FLOAT, not INT");
  EXPECT_REFUSED(OnnxModel().input("y", "2", onnx::TensorProto::UINT32).load(),
                 "input 'y': the element type uint32");
}

TEST(OnnxImport, NamesEachDynamicDimension) {
  const OnnxModel model = OnnxModel().input("y", "? ? y_0 None");
  EXPECT_EQ(to_string(model.load().inputs()[0].value.type()), "f32[y_0_, y_1, y_0, y_3]");
  const Graph fixed = model.load({{"y_1", {5, 5}}, {"y_0", {1, 9}}});
  EXPECT_EQ(fixed.inputs()[0].value.size(1), 5);
  EXPECT_EQ(fixed.inputs()[0].value.size(2).range(), (Range{1, 9}));
  EXPECT_REFUSED(model.load({{"batch", {1, 1}}}), "no dimension 'batch', only y_0, y_0_, y_1, y_3");
}

TEST(OnnxImport, ReadsInitializersInEveryEncoding) {
  const auto read = [](const std::string& fields) {
    return OnnxModel().input("y", "2").weight("y", fields).run({});
  };
  EXPECT_EQ(read("data_type: 1 dims: 2 float_data: [0, 1]"), counting({2}));
  EXPECT_EQ(read("data_type: 10 dims: 2 int32_data: [0, 15360]"), counting({2}, DType::f16));
  EXPECT_EQ(read("data_type: 9 dims: 2 int32_data: [0, 1]"), counting({2}, DType::boolean));
  EXPECT_EQ(read(R"(data_type: 16 dims: 2 raw_data: "\0\0\x80\x3f")"), counting({2}, DType::bf16));
  EXPECT_REFUSED(read("data_type: 1 dims: 1000000000000 float_data: 0"),
                 "initializer 'y': the data is truncated");
}

TEST(OnnxImport, SaysWhatAMistakenFileIs) {
  const TemporaryFolder folder;
  const auto load = [&](const std::string& bytes, const char* name = "model.onnx") {
    write_file(folder.path() / name, bytes);
    load_model(folder.path() / name);
  };
  EXPECT_REFUSED(load(""), "empty");
  EXPECT_REFUSED(load("version https://git-lfs.github.com/spec/v1\n"), "Git LFS");
  EXPECT_REFUSED(load("\n<!DOCTYPE html><p>404"), "HTML");
  EXPECT_REFUSED(load("PK\3\4...."), "zip");
  EXPECT_REFUSED(load("\x08\x09\x3a\x7f\x0a"), "truncated");
  EXPECT_REFUSED(load("", "model.pt"), "must end in .onnx or .yaml");
  EXPECT_REFUSED(load_model(folder.path()), "this is a folder");
  EXPECT_REFUSED(load_model(folder.path() / "none.onnx"), "none.onnx: No such file");
}

class OnnxExternalData : public testing::Test {
 protected:
  OnnxExternalData() {
    for (const char* name : {"model", "blobs"}) fs::create_directory(root / name);
    for (const char* name : {"model/w.bin", "blobs/2", "secret"})
      write_file(root / name, "skip\0\0\xc0\x3f"s);
  }

  Tensor load(const std::string& location, const char* saved_as = "model/m.onnx",
              int offset = 4) const {
    OnnxModel()
        .weight("y", fmt::format("data_type: 1 data_location: EXTERNAL external_data "
                                 "[{{key: 'location' value: '{}'}}, {{key: 'offset' value: '{}'}}]",
                                 location, offset))
        .save(root / saved_as);
    return evaluate_reference(load_model(root / "model/m.onnx"), {}).at("y");
  }

  TemporaryFolder folder;
  fs::path root = folder.path();
};

TEST_F(OnnxExternalData, IsReadBesideTheModel) {
  EXPECT_EQ(load("./w.bin"), floats({}, {1.5}));
  EXPECT_REFUSED(load("w.bin", "model/m.onnx", 5), "'w.bin': the file is truncated");
  EXPECT_REFUSED(load("none.bin"), "'none.bin': No such file");
}

TEST_F(OnnxExternalData, StaysInTheFolder) {
  fs::create_symlink("../secret", root / "model/link");
  for (const std::string& location :
       {"../secret"s, "a/../../secret"s, "link"s, (root / "secret").string()})
    EXPECT_REFUSED(load(location), "outside the model's folder");
}

TEST_F(OnnxExternalData, FollowsTheLinksOfAHubCache) {
  fs::create_symlink("../blobs/1", root / "model/m.onnx");
  fs::create_symlink("../blobs/2", root / "model/m.data");
  EXPECT_EQ(load("m.data", "blobs/1"), floats({}, {1.5}));
}

TEST(OnnxManual, ListsJustTheSupportedOperators) {
  std::istringstream manual(read_file(fs::path(INGOT_SOURCE_DIR) / "docs/onnx.md"));
  EXPECT_THAT(manual.str(),
              testing::HasSubstr(fmt::format("opsets {} to {}", oldest_opset, newest_opset)));
  std::string line;
  while (std::getline(manual, line) && !line.starts_with("|---")) continue;
  std::set<std::string> listed, supported;
  while (std::getline(manual, line) && !line.empty()) {
    std::istringstream names(line.substr(line.find('|', 1) + 1));
    const std::string domain = line.starts_with("| `com.microsoft`") ? "com.microsoft." : "";
    for (std::string name; names >> name && name != "|";) listed.insert(domain + name);
  }
  for (const auto& [name, import] : onnx_operators()) supported.insert(name);
  EXPECT_EQ(listed, supported);
}

}  // namespace
}  // namespace ingot
