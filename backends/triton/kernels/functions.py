"""What emitted kernels call. A module gets a copy of each function that it uses.

graph/scalar_function.cpp is the reference. Only `triton.language` is used, which all devices and
the interpreter have. The interpreter turns a comparison of two scalar floats into a float where it
meets a block, so a function that joins comparisons broadcasts its arguments first.
"""

import os

import triton
import triton.language as tl

INTERPRETED = tl.constexpr(os.environ.get("TRITON_INTERPRET") == "1")


@triton.jit
def f32(number: tl.tensor) -> tl.tensor:
    return tl.full((), number, tl.float32)


@triton.jit
def i64(number: tl.tensor) -> tl.tensor:
    return tl.full((), number, tl.int64)


@triton.jit
def i32(number: tl.tensor) -> tl.tensor:
    return tl.full((), number, tl.int32)


@triton.jit
def remainder(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    """Of integers. On Ascend, `%` of int64 holds only within 2^24."""
    return a - a // b * b


@triton.jit
def round_to_bf16(x: tl.tensor) -> tl.tensor:
    """To nearest, ties to even. The interpreter's own conversion truncates."""
    bits = x.to(tl.int32, bitcast=True)
    rounded = tl.where(x != x, 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return rounded.to(tl.int16).to(tl.bfloat16, bitcast=True)


@triton.jit
def widen_bf16(x: tl.tensor) -> tl.tensor:
    return (x.to(tl.int16, bitcast=True).to(tl.int32) << 16).to(tl.float32, bitcast=True)


@triton.jit
def saturate(x: tl.tensor, dtype: tl.constexpr) -> tl.tensor:
    """A float as an integer. NaN gives 0."""
    most = tl.full((), 2 ** (dtype.primitive_bitwidth - 1) - 1, dtype)
    limit = most.to(tl.float32)
    exact = tl.where(tl.abs(x) < limit, x, 0.0).to(dtype)
    return tl.where(x >= limit, most, tl.where(x <= -limit, -most - 1, exact))


@triton.jit
def is_nan(x: tl.tensor) -> tl.tensor:
    return x != x


@triton.jit
def is_inf(x: tl.tensor) -> tl.tensor:
    return tl.abs(x) == float("inf")


@triton.jit
def maximum(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    a, b = tl.broadcast(a, b)
    return tl.where((a > b) | is_nan(a), a, b)


@triton.jit
def minimum(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    a, b = tl.broadcast(a, b)
    return tl.where((a < b) | is_nan(a), a, b)


@triton.jit
def relu(x: tl.tensor) -> tl.tensor:
    return tl.where(x < 0, 0, x)


@triton.jit
def sign(x: tl.tensor) -> tl.tensor:
    return tl.where(x > 0, 1, tl.where(x < 0, -1, x))


@triton.jit
def with_sign_of(size: tl.tensor, x: tl.tensor) -> tl.tensor:
    return tl.where(x.to(tl.int32, bitcast=True) < 0, size * -1, size)


@triton.jit
def round_to_even(x: tl.tensor) -> tl.tensor:
    # From 2^23 on floats are whole, so the sum does the rounding.
    size = tl.abs(x)
    return with_sign_of(tl.where(size < 8388608.0, size + 8388608.0 - 8388608.0, size), x)


@triton.jit
def expm1(x: tl.tensor) -> tl.tensor:
    series = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return tl.where(tl.abs(x) < 0.25, series, tl.exp(x) - 1)


@triton.jit
def log1p(x: tl.tensor) -> tl.tensor:
    # The quotient undoes the rounding of 1 + x.
    total = x + 1
    return tl.where((total == 1) | (x == float("inf")), x, tl.log(total) * (x / (total - 1)))


@triton.jit
def atan(x: tl.tensor) -> tl.tensor:
    # Two halvings of the angle bring it to where a short series is exact.
    size = tl.abs(x)
    t = tl.where(size > 1, 1 / size, size)
    t = t / (1 + tl.sqrt_rn(1 + t * t))
    t = t / (1 + tl.sqrt_rn(1 + t * t))
    s = t * t
    angle = 4 * t * (1 - s * (1 / 3 - s * (1 / 5 - s * (1 / 7 - s / 9))))
    return with_sign_of(tl.where(size > 1, 1.5707963267948966 - angle, angle), x)


@triton.jit
def shift_left(a: tl.tensor, distance: tl.tensor) -> tl.tensor:
    inside = (distance >= 0) & (distance < 64)
    return tl.where(inside, a.to(tl.int64) << (distance & 63).to(tl.int64), 0).to(a.dtype)


@triton.jit
def shift_right(a: tl.tensor, distance: tl.tensor) -> tl.tensor:
    inside = (distance >= 0) & (distance < 64)
    return (a.to(tl.int64) >> tl.where(inside, distance, 63).to(tl.int64)).to(a.dtype)


@triton.jit
def tanh(x: tl.tensor) -> tl.tensor:
    t = expm1(tl.abs(x) * -2)
    return with_sign_of(tl.abs(t / (t + 2)), x)


@triton.jit
def sigmoid(x: tl.tensor) -> tl.tensor:
    return 1 / (1 + tl.exp(-x))


@triton.jit
def gelu(x: tl.tensor) -> tl.tensor:
    return x * (0.5 + 0.5 * tl.erf(x * 0.7071067811865476))


@triton.jit
def power(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    x, y = tl.broadcast(x, y)
    size = tl.abs(x)
    result = tl.where((y == 0) | ((size == 1) & ((x > 0) | is_inf(y))), 1, tl.exp(y * tl.log(size)))
    is_whole = tl.floor(y) == y
    result = tl.where(is_whole & (tl.floor(y * 0.5) != y * 0.5), with_sign_of(result, x), result)
    return tl.where((x < 0) & ~is_inf(x) & ~is_whole, float("nan"), result)


@triton.jit
def with_divisors_sign(rest: tl.tensor, divisor: tl.tensor) -> tl.tensor:
    rest, divisor = tl.broadcast(rest, divisor)
    return tl.where((rest != 0) & ((rest < 0) != (divisor < 0)), rest + divisor, rest)


@triton.jit
def fmod(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    # On a GPU, `%` gives infinity for two infinities.
    return tl.where(is_inf(a), a * 0, a % b)


@triton.jit
def mod(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return with_sign_of(tl.abs(with_divisors_sign(fmod(a, b), b)), b)


@triton.jit
def integer_div(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    is_trap = (b == 0) | (b == -1)
    return tl.where(is_trap, a * b, a // tl.where(is_trap, 1, b))


@triton.jit
def integer_fmod(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return remainder(a, tl.where((b == 0) | (b == -1), 1, b))


@triton.jit
def integer_mod(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return with_divisors_sign(integer_fmod(a, b), b)


@triton.jit
def integer_power(base: tl.tensor, exponent: tl.tensor) -> tl.tensor:
    square = base + exponent * 0
    result = square * 0 + 1
    for bit in range(base.dtype.primitive_bitwidth):
        result = tl.where(exponent >> bit & 1 != 0, result * square, result)
        square *= square
    return tl.where((exponent < 0) & (tl.abs(base) != 1), 0, result)


@triton.jit
def add_product(sums: tl.tensor, a: tl.tensor, b: tl.tensor) -> tl.tensor:
    if INTERPRETED and a.dtype == tl.bfloat16:  # It would multiply their bits as integers.
        a, b = widen_bf16(a), widen_bf16(b)
    return tl.dot(a, b, sums, input_precision="ieee")


@triton.jit
def fold_sum(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    return tl.sum(x, axis, keep_dims=True)


@triton.jit
def fold_prod(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    # The interpreter takes a `tl.reduce` one element at a time.
    is_last = tl.expand_dims(tl.arange(0, x.shape[axis]) == x.shape[axis] - 1, 1 - axis)
    return fold_sum(tl.where(is_last, tl.cumprod(x, axis), 0), axis)


@triton.jit
def keep_nan(folded: tl.tensor, x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    """`tl.max` and `tl.min` pass over NaN."""
    if x.dtype.is_floating():
        folded = tl.where(fold_sum(is_nan(x).to(tl.int32), axis) > 0, float("nan"), folded)
    return folded


@triton.jit
def fold_max(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    return keep_nan(tl.max(x, axis, keep_dims=True), x, axis)


@triton.jit
def fold_min(x: tl.tensor, axis: tl.constexpr) -> tl.tensor:
    return keep_nan(tl.min(x, axis, keep_dims=True), x, axis)


@triton.jit
def beats(a: tl.tensor, b: tl.tensor, is_max: tl.constexpr) -> tl.tensor:
    """NaN beats every number."""
    return (a > b if is_max else a < b) | (is_nan(a) & ~is_nan(b))


@triton.jit
def find_winner(
    values: tl.tensor, positions: tl.tensor, best: tl.tensor, axis: tl.constexpr, last: tl.constexpr
) -> tl.tensor:
    """The first or last position of `best`. Lanes that hold no element have the position -1."""
    wins = ((values == best) | is_nan(values)) & (positions >= 0)
    latest = fold_max(tl.where(wins, positions, -1), axis)
    return latest if last else fold_min(tl.where(wins, positions, latest), axis)


@triton.jit
def check_index(index: tl.tensor, size: tl.tensor, mask: tl.tensor, report: tl.tensor) -> tl.tensor:
    """Counts a negative index from the end. One that is out of range is reported, and gives -1."""
    index = index.to(tl.int64)
    position = tl.where(index < 0, index + size, index)
    is_outside = mask & ((position < 0) | (position >= size))
    slot = report + index * 0
    tl.store(slot, 1, mask=is_outside)
    tl.store(slot + 1, index, mask=is_outside)
    return tl.where(is_outside | ~mask, -1, position)
