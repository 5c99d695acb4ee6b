"""Moves that rearrange, select and convert, some of them to sizes that depend on data."""

import numpy as np
from onnx import helper

from draft import Draft


def arithmetic(d: Draft) -> None:
    x = d.floats(1, 2, 3, 4)
    other = d.node("ReduceMean", x, d.constant([d.between(0, x.sample.ndim - 1)]))
    y = d.node(d.one_of("Add", "Sub", "Mul", "Max"), x, d.one_of(other, d.weight(1)))
    d.keep(d.node(d.one_of("Relu", "Tanh", "Atan", "Celu", "HardSwish", "Softmax", "Asinh"), y))


def view(d: Draft) -> None:
    x = d.floats(2, 3, 4, 5)
    y = d.node("Transpose", x, perm=d.shuffled(x.sample.ndim))
    y = d.node("Concat", y, d.node("Neg", y), axis=d.one_of(0, -1)) if d.chance() else y
    d.keep(d.node("Flatten", y, axis=d.between(0, 2)) if d.chance() else y, exact=x.is_exact)


def product(d: Draft) -> None:
    x = d.floats(2, 3)
    d.keep(d.node("MatMul", x, d.weight(x.shape[-1], d.between(1, 40))))


def top_k(d: Draft) -> None:
    x = d.floats(1, 2, 3, exact=True)
    axis = d.between(-x.sample.ndim, x.sample.ndim - 1)
    most = x.shape[axis]
    k = d.constant([d.between(1, most)]) if d.chance() else d.input([1], np.int64, (1, most)).name
    d.keep(*d.nodes("TopK", [x, k], 2, axis=axis, largest=d.between(0, 1)), exact=True)


def selection(d: Draft) -> None:
    x = d.floats(1, 2, 3, exact=True)
    chosen = d.node("Greater", x, d.constant(d.one_of(-3, 0, 1, 3), np.float32))
    if d.chance():
        places = d.node("Transpose", d.node("NonZero", chosen))
        found = d.node("GatherND", x, places)
        d.keep(places, found, d.node("ScatterND", x, places, d.node("Neg", found)), exact=True)
    elif d.chance():
        d.keep(d.node("Compress", x, d.node("Reshape", chosen, d.constant([-1]))), exact=True)
    else:
        axis = d.between(0, x.sample.ndim - 1)
        flags = d.input([d.between(1, x.shape[axis])], np.bool_, (0, 1))
        d.keep(d.node("Compress", x, flags, axis=axis), exact=True)


def computed_bounds(d: Draft) -> None:
    x = d.floats(1, 2, 3, 4)
    start, end = (d.input([1], np.int64, (-10, 10)) for _ in range(2))
    axis, step = d.between(0, x.sample.ndim - 1), d.one_of(1, 1, 2, -1, -3)
    d.keep(d.node("Slice", x, start, end, d.constant([axis]), d.constant([step])), exact=x.is_exact)
    dtype = d.one_of(np.int64, np.int32, np.float32)
    bounds = [d.input([], dtype, (-9, 9)) for _ in range(2)]
    d.keep(d.node("Range", *bounds, d.constant(d.one_of(1, 2, -1), dtype)), exact=True)


def scatter(d: Draft) -> None:
    x = d.floats(1, 2, 3)
    reduction = d.one_of("add", "mul", "max", "min")
    if d.chance():
        axis = d.between(0, x.sample.ndim - 1)
        shape = [d.between(1, 9 if i == axis else n) for i, n in enumerate(x.shape)]
        places = d.input(shape, np.int64, (-x.shape[axis], x.shape[axis] - 1))
        d.keep(d.node("ScatterElements", x, places, d.input(shape), axis=axis, reduction=reduction))
    else:
        depth, count = d.between(1, x.sample.ndim), d.between(1, 6)
        limit = min(x.shape[:depth])
        places, updates = (
            d.input([count, depth], np.int64, (-limit, limit - 1)),
            d.input([count, *x.shape[depth:]]),
        )
        d.keep(d.node("ScatterND", x, places, updates, reduction=reduction))


def suppression(d: Draft) -> None:
    batch, classes, count = d.between(1, 2), d.between(1, 3), d.between(1, 70)
    boxes, scores = d.input([batch, count, 4], between=(0.25, 4)), d.input([batch, classes, count])
    most = d.input([1], np.int64, (0, 20)).name if d.chance() else d.constant([d.between(1, 99)])
    thresholds = [d.constant([d.one_of(0.1234, 0.4567)], np.float32), d.constant([0.3], np.float32)]
    operands = [boxes.name, scores.name, most, *thresholds[: d.between(1, 2)]]
    d.keep(d.node("NonMaxSuppression", *operands, center_point_box=d.between(0, 1)), exact=True)


def sequence(d: Draft) -> None:
    x = d.input([d.between(1, 4), d.between(2, 6), 3], may_change=[0])
    items = d.node("SplitToSequence", x, axis=1, keepdims=d.between(0, 1))
    item = d.node("Neg", d.node("SequenceAt", items, d.constant(d.between(-2, 1))))
    items = d.node("SequenceInsert", items, item, d.constant(d.between(-2, 2)))
    items = d.node("SequenceErase", items) if d.chance() else items
    d.keep(d.node("ConcatFromSequence", items, axis=d.between(0, 1), new_axis=d.between(0, 1)))


def other_types(d: Draft) -> None:
    dtype = d.one_of(np.uint8, np.int8, np.int16, np.uint16, np.float64)
    shape = d.several(d.between(1, 4), 1, 9)
    x = d.input(shape, dtype, (0, 100), may_change=[0])
    y = d.node(d.one_of("Add", "Sub", "Mul", "Max"), x, d.constant(d.between(1, 99), dtype))
    y = d.node("Transpose", y, perm=d.shuffled(len(shape)))
    as_float = d.node("Cast", y, to=helper.np_dtype_to_tensor_dtype(np.dtype(np.float32)))
    d.keep(y, d.node("Mul", as_float, d.constant(1 / 64, np.float32)), exact=dtype != np.float64)


def quantised(d: Draft) -> None:
    x, dtype = d.floats(2, 3, exact=True), d.one_of(np.uint8, np.int8)
    scale, zero = d.constant(1 / 32, np.float32), d.constant(d.between(0, 100), dtype)
    bytes_ = d.node("QuantizeLinear", x, scale, zero)
    weights = d.constant(d.numbers([x.shape[-1], d.between(1, 20)], np.int8, -128, 127), np.int8)
    sums = d.node("MatMulInteger", bytes_, weights, zero, d.constant(d.between(-3, 3), np.int8))
    d.keep(bytes_, sums, d.node("DequantizeLinear", bytes_, scale, zero), exact=True)


MOVES = (
    arithmetic,
    view,
    product,
    top_k,
    selection,
    computed_bounds,
    scatter,
    suppression,
    sequence,
    other_types,
    quantised,
)
