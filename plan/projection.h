// Products of one A with weights, together with the norm before them and the maps after them. For a
// decoder that is norm + QKV + rotation + the cache's write, or norm + gate + up + activation.
#pragma once

#include "plan/task.h"

namespace ingot {

/// Columns that a kernel takes in pairs, since what is made of them needs two sums at once.
struct ColumnGroup {
  /// Where each pair has one of its columns.
  struct Side {
    size_t product;
    int64_t first;
    IndexMap columns;  ///< Static.

    /// Of the first `count` pairs.
    std::vector<int64_t> all_columns(int64_t count) const;
    bool operator==(const Side&) const = default;
  };

  int64_t pairs;
  Side left, right;
  /// Over (0, row, pair). Each epilogue starts with two inputs: the f32 sums of both sides.
  std::vector<Sink> sinks;
};

struct Projection {
  /// What is common to a `ProductTask` and a `CodedProductTask` with a matrix of weights.
  struct Product {
    Task task;
    Dim m;
    int64_t n, k;
    Access a;
    Sink sink;
  };

  std::optional<RowTask> norm;    ///< Only the products read its result, which is their A.
  std::vector<Product> products;  ///< One, or two of which the second's epilogue reads the first.
  std::vector<ColumnGroup> groups;
  bool has_maps = false;  ///< If not, and there is one product, the groups do what its sink does.

  const Product& product() const { return products.front(); }
  /// Whether the weights of all products are stored alike.
  bool has_one_format() const;
};

}  // namespace ingot
