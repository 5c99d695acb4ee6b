// Copies tiles of a product's A to shared memory, with the work for each row done once.
//
// A row operand splits an address in two, `row(batch, i)` and `column(k)`. Both are given to
// `holds`, which is false for padding, and to `at`. Rows past the end get addresses that are not
// read. It `expects_vectors` if its sizes and strides may allow them, and `has_vectors()` says
// whether they and its pointer do.
#pragma once

#include "backends/cuda/kernels/staging.cuh"
#include "backends/cuda/kernels/window.cuh"

namespace ingot::rt {

template <class Operand>
inline constexpr bool is_row_operand = requires { Operand::expects_vectors; };

/// A view as a row operand.
template <bool may_have_vectors, class View>
struct MatrixRows : View {
  static constexpr bool expects_vectors = may_have_vectors;
  using Row = const ElementOf<View>*;

  INGOT_DEVICE bool has_vectors() const {
    return rt::has_vectors<vector_width<ElementOf<View>>>(View(*this));
  }
  INGOT_DEVICE Row row(Index batch, Index i) const { return settled(View::at(batch, i, 0)); }
  INGOT_DEVICE Index column(int k) const { return offset(View::columns, k); }
  static INGOT_DEVICE bool holds(Row /*row*/, Index /*column*/) { return true; }
  static INGOT_DEVICE Row at(Row row, Index column) { return row + column; }
};

template <bool expects_vectors, class View>
INGOT_DEVICE MatrixRows<expects_vectors, View> matrix_rows(View view) {
  return {view};
}

/// A convolution's input as a row operand: its batches are the groups, its
/// rows are output pixels, and its columns run over a group's channels and then over the taps.
template <bool may_have_vectors, int group_inputs, class Window>
struct Patches {
  static constexpr bool expects_vectors = may_have_vectors;
  static constexpr int channels = group_inputs;
  using T = typename Window::T;
  using Row = typename Window::Corner;
  using Column = typename Window::Tap;

  const T* data;
  Window window;

  INGOT_DEVICE bool has_vectors() const {
    return group_inputs % vector_width<T> == 0 && rt::has_vectors<vector_width<T>>(window.images);
  }

  INGOT_DEVICE Row row(Index group, Index pixel) const {
    Row corner = window.corner(pixel);
    corner.address = settled(corner.address + offset(window.images.columns, group * group_inputs));
    return corner;
  }

  INGOT_DEVICE Column column(unsigned k) const {
    Column tap = window.tap(k / group_inputs);
    tap.offset += offset(window.images.columns, k % group_inputs);
    return tap;
  }

  INGOT_DEVICE bool holds(Row row, Column column) const { return window.holds(row, column); }
  static INGOT_DEVICE const T* at(Row row, Column column) { return row.address + column.offset; }
};

template <bool expects_vectors, int group_inputs, class Window>
INGOT_DEVICE Patches<expects_vectors, group_inputs, Window> patches(Window window) {
  return {window.images.data, window};
}

template <int threads, int lines, int line_length, class Operand>
class TileReader {
  using T = ElementOf<Operand>;
  static constexpr int width = vector_width<T>, line_threads = line_length / width;
  static constexpr int lines_at_once = threads / line_threads;
  static constexpr int own_lines = ceil_div(lines, lines_at_once);
  static_assert(threads % line_threads == 0);

 public:
  /// For the tiles whose first row is that of `corner`, in a matrix of `rows` by `columns`.
  INGOT_DEVICE TileReader(Operand operand, Lanes<1> corner, Index rows, Index columns)
      : operand_(operand),
        present_lines_(static_cast<int>(min(rows - corner.row, lines))),
        columns_(static_cast<int>(columns)),
        takes_vectors_(Operand::expects_vectors && columns % width == 0 && operand.has_vectors()) {
#pragma unroll
    for (int i = 0; i < own_lines; ++i) rows_[i] = operand.row(corner.batch, corner.row + line(i));
  }

  /// If not, `copy` makes ordinary stores.
  INGOT_DEVICE bool copies_asynchronously() const { return takes_vectors_; }

  /// Starts to copy a tile, with zeros for what lies outside the matrix. `place(line, inset)` says
  /// where each vector goes.
  template <class Place>
  INGOT_DEVICE void copy(Index first_column, Place place) const {
    if (lines_at_once > lines && line(0) >= lines) return;
    const int inset = member() % line_threads * width;
    const int k = static_cast<int>(first_column) + inset;
    if (takes_vectors_) {
      const auto column = operand_.column(k);
#pragma unroll
      for (int i = 0; i < own_lines; ++i)
        copy_async(place(line(i), inset), operand_.at(rows_[i], column), holds(i, k, column));
    } else if constexpr (Operand::expects_vectors) {
      // Only a caller's misaligned tensor comes here, so small code counts for more than speed.
#pragma unroll 1
      for (int j = 0; j < width; ++j) {
#pragma unroll
        for (int i = 0; i < own_lines; ++i) place(line(i), inset)[j] = element(i, k + j);
      }
    } else {
      constexpr int in_flight = min(own_lines, 4);
#pragma unroll
      for (int first = 0; first < own_lines; first += in_flight) {
        const auto vectors = generate<in_flight>([&](int i) {
          return generate<width>([&](int j) { return element(first + i, k + j); });
        });
#pragma unroll
        for (int i = 0; i < in_flight; ++i) store_vector(place(line(first + i), inset), vectors[i]);
      }
    }
  }

 private:
  static INGOT_DEVICE int member() { return thread_index() % threads; }
  static INGOT_DEVICE int line(int i) { return member() / line_threads + i * lines_at_once; }

  template <class Column>
  INGOT_DEVICE bool holds(int i, int k, Column column) const {
    return (line(i) < present_lines_) & (k < columns_) & operand_.holds(rows_[i], column);
  }

  INGOT_DEVICE T element(int i, int k) const {
    const auto column = operand_.column(k);
    return holds(i, k, column) ? *operand_.at(rows_[i], column) : T{};
  }

  Operand operand_;
  int present_lines_, columns_;
  bool takes_vectors_;
  typename Operand::Row rows_[own_lines];
};

/// The same for MatrixRows, slowly and with hardly any registers.
template <int threads, int lines, int line_length, class View>
struct ElementReader {
  View view;
  Lanes<1> corner;
  Index rows, columns;

  static INGOT_DEVICE bool copies_asynchronously() { return false; }

  template <class Place>
  INGOT_DEVICE void copy(Index first_column, Place place) const {
    constexpr int width = vector_width<ElementOf<View>>;
#pragma unroll 1
    for (int i = thread_index() % threads; i < lines * line_length; i += threads) {
      const int line = i / line_length, inset = i % line_length;
      const Index row = corner.row + line, column = first_column + inset;
      place(line, inset / width * width)[inset % width] =
          row < rows && column < columns
              ? *view.at(view.row(corner.batch, row), view.column(static_cast<int>(column)))
              : ElementOf<View>{};
    }
  }
};

}  // namespace ingot::rt
