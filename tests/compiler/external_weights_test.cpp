// Weights in a file beside the library.
#include <dlfcn.h>

#include "backends/source/library_source.h"
#include "runtime/interface.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/shell.h"

namespace ingot::test {
namespace {

class ExternalWeights : public testing::Test {
 protected:
  static constexpr int64_t width = 256;

  /// Two weights, neither of which ends on an aligned offset.
  static Artifact compile_scaled(float factor, const fs::path& output,
                                 WeightStorage storage = WeightStorage::external) {
    Graph g;
    const Value w =
        g.constant(Tensor::of({width + 1, width}, std::vector((width + 1) * width, factor)));
    g.output("y", gather(w, g.input("row", {1}, DType::i64)) +
                      g.constant(Tensor::of<float>({1}, {0.5})));
    return compile(g, {.output = output, .weights = storage});
  }
  static float factor_of(Model model) {
    return model.run({{"row", Tensor::of<int64_t>({1}, {width})}}).at("y").values<float>().back() -
           0.5F;
  }

  /// What `open` of the C interface returns after the program has gone to another folder.
  ingot_status status_of_open(const std::string& relative_path) const {
    const fs::path start = fs::current_path();
    fs::current_path(folder.path());
    const std::shared_ptr<void> library(dlopen(relative_path.c_str(), RTLD_NOW), dlclose);
    fs::current_path(start);
    const ingot_api& api =
        *reinterpret_cast<const ingot_api* (*)(uint32_t)>(dlsym(library.get(), "model_api"))(1);
    ingot_model* model = nullptr;
    const ingot_status status = api.open(nullptr, &model, nullptr);
    api.close(model);
    return status;
  }

  TemporaryFolder folder;
  fs::path out = folder.path() / "out";
};

TEST_F(ExternalWeights, AreHeldOnceAndMoveAndRebuildWithTheLibrary) {
  compile_scaled(3, out);
  EXPECT_EQ(shell(out, "find . -type f -size +200k").out, "./model.weights\n");
  const fs::path moved = folder.path() / "moved";
  fs::rename(out, moved);
  EXPECT_EQ(factor_of(Model(moved)), 3);
  const Finished made = shell(moved, "make -s -j2 -C src && mv src/libmodel.so .");
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_EQ(factor_of(Model(moved)), 3);
}

TEST_F(ExternalWeights, ANewCompileReplacesThemWhileTheOldAreInUse) {
  const Model old = compile_scaled(2, out).load();
  EXPECT_EQ(factor_of(compile_scaled(5, out).load()), 5);
  EXPECT_EQ(factor_of(compile_scaled(7, out, WeightStorage::automatic).load()), 7);
  EXPECT_FALSE(fs::exists(out / "model.weights"));
  EXPECT_EQ(factor_of(old), 2);
}

TEST_F(ExternalWeights, AreFoundFromAnyFolderAndThroughLinks) {
  compile_scaled(2, out);
  EXPECT_EQ(status_of_open("out/libmodel.so"), INGOT_OK);
  shell(folder.path(), "ln -s out/libmodel.so link.so");
  EXPECT_EQ(status_of_open("./link.so"), INGOT_OK);
  shell(folder.path(), "mv out/model.weights .");
  EXPECT_EQ(status_of_open("./link.so"), INGOT_OK);
  EXPECT_EQ(status_of_open("out/libmodel.so"), INGOT_BAD_WEIGHTS);
}

TEST_F(ExternalWeights, AreFoundBesideAProgramOnThePath) {
  Graph g;
  g.output("y", g.input("x", {2}) * g.constant(Tensor::of<float>({2}, {2, 3})));
  compile(g, {.output = out, .weights = WeightStorage::external, .static_library = true});
  write_file(out / "opens.c", R"(#include "model.h"
int main(void) { ingot_model* model; return model_open(0, &model, 0); })");
  ASSERT_EQ(shell(out, "cc opens.c libmodel.a -lm -pthread -ldl -o opens").err, "");
  EXPECT_EQ(shell(folder.path(), "PATH=$PWD/out opens").status, INGOT_OK);
}

TEST_F(ExternalWeights, AFileThatIsNotTheLibrarysIsRefused) {
  compile_scaled(2, out);
  compile_scaled(3, folder.path() / "other");
  shell(out, "mv model.weights ../own");
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"true", "missing"},
           {"head -c -1 ../own > model.weights", "truncated"},
           {"head -c 40 ../own > model.weights", "truncated"},
           {": > model.weights", "truncated"},
           {"cat ../own ../own > model.weights", "too long"},
           {"cp ../other/model.weights .", "belongs to another library"},
           {"cp manifest.json model.weights", "no file of ingot's weights"},
           {"rm model.weights && mkdir model.weights", "Is a directory"}}) {
    ASSERT_EQ(shell(out, command).status, 0);
    EXPECT_REFUSED(Model{out}, cause);
    EXPECT_REFUSED(Model{out}, "out/model.weights");
  }
}

TEST(WeightStorage, IsExternalWhenAskedForOrNeeded) {
  using enum WeightStorage;
  constexpr int64_t limit = int64_t{2000} << 20;
  EXPECT_EQ(choose_storage(automatic, limit), embedded);
  EXPECT_EQ(choose_storage(automatic, limit + 1), external);
  EXPECT_EQ(choose_storage(external, 0), external);
  EXPECT_REFUSED(choose_storage(embedded, limit + 1), "--weights external");
}

}  // namespace
}  // namespace ingot::test
