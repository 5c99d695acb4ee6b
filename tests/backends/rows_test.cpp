// Softmax, the norms and lookups.
#include <limits>

#include "ops/ops.h"
#include "tests/support/cases.h"

namespace ingot::test {
namespace {

class Rows : public OnEachTarget {};
INGOT_ON_EACH_TARGET(Rows);

TEST_P(Rows, Softmax) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  Cases c;
  const Dim rows = c.dim({3, 0, 1, 70, 2, 2, 5}),
            length = c.dim({1, 5, 0, 129, 131'072, 131'081, 8});
  const Value x = c.input({rows, length}, DType::f32, normal(0, 4));
  c.check("plain", softmax(x));
  c.check("log", log_softmax(x));
  c.check("large", softmax(c.input({rows, 77}, DType::f32, normal(1e4, 30))) * c.weight({77}));
  c.check("masked", softmax(c.input({rows, 3}, DType::f32, sometimes(-inf, 2, normal()))));
  c.check("poisoned", softmax(c.input({rows, 20}, DType::f32,
                                      sometimes(inf, 60, sometimes(std::nan(""), 60, normal())))));
  c.check("strided", softmax(transpose(c.input({19, rows}))));
  c.check("other axis", log_softmax(c.input({4, 9, rows}), 1));
  c.check("f16", softmax(c.input({rows, 300}, DType::f16)));
  c.run(GetParam());
}

TEST_P(Rows, Norms) {
  Cases c;
  const Dim rows = c.dim({3, 0, 1, 70, 2}), length = c.dim({1, 5, 0, 129, 100'003});
  const Value x = c.input({rows, length}, DType::f32, normal(1, 2));
  c.check("layer", layer_norm(x));
  c.check("rms", rms_norm(x));
  c.check("affine", layer_norm(c.input({2, rows, 384}), c.weight({384}), c.weight({384}), 1e-12));
  c.check("far from zero", layer_norm(c.input({rows, 100}, DType::f32, normal(1e5, 1))));
  c.check("two axes", layer_norm(c.input({rows, 3, 7}), c.weight({3, 1}), {}, 1e-5, 1));
  c.check("strided", rms_norm(transpose(c.input({19, rows})), c.weight({19})));
  const auto grouped = [&](const Shape& shape, int64_t groups, DType dtype, const Fill& fill) {
    const Value images = to_channels_first(c.input(shape, dtype, fill));
    const Dim rest = images.size(1).value() / groups * element_count(dims_between(shape, 1, 3));
    const Value normed = layer_norm(reshape(images, {shape[0], groups, rest}));
    return to_channels_last(reshape(normed, images.shape()));
  };
  c.check("groups", silu(grouped({2, rows, 3, 20}, 2, DType::f16, normal(1, 2)) +
                         c.weight({20}, DType::f16)));
  c.check("groups far from zero", grouped({rows, 50, 3, 6}, 3, DType::f32, normal(1e5, 1)));
  c.check("f16",
          rms_norm(c.input({rows, 64}, DType::f16, normal(0, 500)), c.weight({64}, DType::f16)));
  c.run(GetParam());
}

TEST_P(Rows, Lookups) {
  Cases c;
  const Dim batch = c.dim({2, 0, 1, 30}), seq = c.dim({5, 3, 1, 77}), length = c.dim({9, 12});
  const Value ids = c.input({batch, seq}, DType::i64, integers(-9, 8)),
              places = c.input({seq}, DType::i32, integers(0, 4));
  c.check("sum",
          gather(c.weight({9, 43}), ids) + gather(c.weight({5, 43}), places) + c.input({seq, 1}));
  c.check("strided table", gather(transpose(c.input({16, length})), transpose(ids)) * 3);
  c.check("f16", gather(c.weight({9, 64}, DType::f16), ids) + c.weight({64}, DType::f16));
  c.run(GetParam());
}

}  // namespace
}  // namespace ingot::test
