// How weights get from a graph into an artifact's files.
#include <gmock/gmock.h>

#include "artifact/build/paged_file.h"
#include "backends/cpu/packing.h"
#include "plan/plan.h"
#include "tests/support/errors.h"
#include "tests/support/tensors.h"

namespace ingot {
namespace {

TEST(Weights, AreStoredOnceOnlyIfEveryElementIsEqual) {
  constexpr int64_t count = 1 << 20;
  Tensor odd(DType::f32, {count});
  odd.values<float>().back() = 1;  // No sample of the hash reads it.
  Plan plan;
  const BufferId zeros = plan.add_constant(Tensor(DType::f32, {count}));
  EXPECT_EQ(plan.add_constant(Tensor(DType::f32, {2, count / 2})), zeros);
  EXPECT_NE(plan.add_constant(Tensor(DType::i32, {count})), zeros);
  const BufferId other = plan.add_constant(odd);
  EXPECT_NE(other, zeros);
  EXPECT_EQ(plan.add_constant(odd), other);
}

TEST(Weights, ArePackedFromAnyStrides) {
  Plan plan;
  const IndexMap batches{{{2, 0}, {2, 6}}}, rows{{{2, 1}}}, columns{{{3, -2}}};
  const Access b{plan.add_constant(counting({12})), DType::f32, 4, batches, rows, columns};
  EXPECT_EQ(cpu::in_panels(plan.read_constant(b, {4, 2, 3}).value(), 2).evaluate().reshaped({32}),
            floats({16}, {4, 2, 5, 3, 0, 0, 1, 0, 10, 8, 11, 9, 6, 0, 7, 0})
                .broadcast_to({2, 16})
                .reshaped({32}));
}

TEST(PagedFile, KeepsEveryByteAcrossPages) {
  const TemporaryFolder folder;
  std::string content(5'000'000, '\0');
  for (size_t i = 0; i < content.size(); ++i) content[i] = static_cast<char>(i % 251);
  PagedFile file(folder.path() / "first");
  file.append("a");
  file.pad_to(3);
  file.append(content);
  file.close();
  fs::permissions(folder.path() / "first", fs::perms::owner_all);
  copy_in_pages(folder.path() / "first", folder.path() / "second");
  EXPECT_TRUE(read_file(folder.path() / "second") == std::string("a\0\0", 3) + content);
  EXPECT_EQ(fs::status(folder.path() / "second").permissions(), fs::perms::owner_all);
  EXPECT_REFUSED(PagedFile(folder.path() / "no/such"), "no/such: No such file");
}

}  // namespace
}  // namespace ingot
