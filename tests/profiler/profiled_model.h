#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "targets/targets.h"
#include "tests/support/cases.h"
#include "tests/support/shell.h"

namespace ingot::test {

/// Each test starts with a model of four kernels in `out/`. Its names are markup, a terminal's
/// escape, a placeholder of the page and no UTF-8; its profile has made-up ceilings.
class ProfiledModel : public testing::Test {
 protected:
  static constexpr const char* closing_tag = "</script><img src=x>{{report}}<!--";

  void SetUp() override {
    std::mt19937 random;
    Graph g;
    const auto weight = [&](const Extents& shape) {
      return g.constant(random_tensor(shape, DType::f32, normal(), random));
    };
    const Value x = g.input("<script>", {g.dim("batch"), 64});
    g.set_origins({"<script>"});
    const Value hidden = relu(matmul(x, weight({64, 96})));
    g.set_origins({closing_tag});
    const Value scores = matmul(hidden, weight({96, 32}));
    g.output("scores", scores);
    g.set_origins({"red\x1b[31m\xff"});
    g.output("squashed", tanh(scores));
    g.set_origins({"pick"});
    g.output("label", argmax(scores, -1));

    DeviceProfile target = find_target("portable");
    target.peak_gflops = 50;
    target.peak_gbytes_per_second = 10;
    write_file(path("target.yaml"), to_yaml(target));
    compile(std::move(g), {.target = path("target.yaml"), .output = path("out")});
  }

  fs::path path(const std::string& name) const { return folder.path() / name; }
  nlohmann::json read_json(const std::string& name) const {
    return nlohmann::json::parse(read_file(path(name)));
  }

  /// Returns what `ingot profile` printed.
  std::string profile(const std::string& options) const {
    const Finished finished =
        shell(folder.path(), "ingot profile out --seconds 0.01 --threads 1 " + options);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }

  /// Gives the first kernel the trials that tuning would.
  void add_trials() const {
    nlohmann::json manifest = read_json("out/manifest.json");
    manifest["kernels"][0]["trials"] = nlohmann::json::parse(R"([
      {"range": "M=2..16", "dims": {"batch": 8}, "config": "slow", "microseconds": 9,
       "chosen": false, "failure": ""},
      {"range": "M=2..16", "dims": {"batch": 8}, "config": "broken", "microseconds": 0,
       "chosen": false, "failure": "it crashed"},
      {"range": "M=2..16", "dims": {"batch": 8}, "config": "fast", "microseconds": 4,
       "chosen": true, "failure": ""}])");
    write_file(path("out/manifest.json"), manifest.dump());
  }

  TemporaryFolder folder;
};

}  // namespace ingot::test
