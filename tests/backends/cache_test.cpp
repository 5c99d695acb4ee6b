#include "artifact/build/cache.h"

#include "artifact/build/jobs.h"
#include "tests/support/errors.h"

namespace ingot {
namespace {

TEST(BuildCache, IgnoresADamagedEntry) {
  const TemporaryFolder folder;
  const BuildCache cache(folder.path());
  cache.store("key", "some code");
  EXPECT_EQ(cache.find("key"), "some code");
  fs::resize_file(folder.path() / "key", fs::file_size(folder.path() / "key") - 1);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(BuildCache, DropsWhatWasUnusedTheLongest) {
  const TemporaryFolder folder;
  const BuildCache cache(folder.path(), 2500);
  for (int age = 3; const char* key : {"used again", "old", "new"}) {
    cache.store(key, std::string(1000, 'x'));
    fs::last_write_time(folder.path() / key,
                        fs::file_time_type::clock::now() - std::chrono::hours(age--));
  }
  cache.find("used again");
  cache.trim();
  EXPECT_TRUE(cache.find("used again") && cache.find("new"));
  EXPECT_FALSE(cache.find("old"));
}

TEST(BuildCache, RunsAJobAgainOnlyIfItsInputsChange) {
  const TemporaryFolder folder;
  const BuildCache cache(folder.path() / "cache");
  SourceTree tree;
  tree.files = {{"a.cpp", "#include \"b.h\"\n"}, {"b.h", "one"}, {"unrelated.h", ""}};
  tree.jobs = {{"a.cpp", "a.o", {"sh", "-c", "cp b.h a.o && printf x >> runs"}}};
  const auto runs_after_build = [&] {
    write_sources(tree, folder.path());
    run_jobs(tree, folder.path(), cache);
    EXPECT_EQ(read_file(folder.path() / "a.o"), tree.files["b.h"]);
    fs::remove(folder.path() / "a.o");
    return read_file(folder.path() / "runs").size();
  };
  EXPECT_EQ(runs_after_build(), 1);
  tree.files["unrelated.h"] = "changed";
  EXPECT_EQ(runs_after_build(), 1);
  tree.files["b.h"] = "two";
  EXPECT_EQ(runs_after_build(), 2);
  tree.jobs[0].command.emplace_back("a flag");
  EXPECT_EQ(runs_after_build(), 3);
}

}  // namespace
}  // namespace ingot
