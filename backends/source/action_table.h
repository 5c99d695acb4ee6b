#pragma once

#include "backends/source/size_table.h"
#include "plan/memory.h"

namespace ingot {

/// A plan's flow as the runtime's table of actions (runtime/program.h). It is empty if it has none.
class ActionTable {
 public:
  /// `checks` are in the order of the runtime's table.
  ActionTable(const Plan& plan, const MemoryPlan& memory, const std::vector<ShapeCheck>& checks,
              SizeTable& sizes);

  /// The initialiser of each `Action`. By now the table of sizes must be whole.
  std::vector<std::string> rows() const;

 private:
  using Assignments = std::vector<std::pair<int, int>>;
  struct Row {
    std::string_view kind;
    int guard;
    int64_t first = 0, second = 0;
    std::string origin{};
    Assignments update{}, at_exit{};
    std::string source{};
  };

  void add(const Control& control);
  void add(int step);
  std::string update_text(const Assignments& assignments) const;

  const Plan& plan_;
  const MemoryPlan& memory_;
  SizeTable& sizes_;
  std::multimap<int, size_t> checks_;  // By the symbol that they wait for.
  std::vector<Row> rows_;
  std::vector<size_t> open_loops_;
};

}  // namespace ingot
