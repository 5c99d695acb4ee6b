"""Moves with the operators that ONNX Runtime's optimiser writes."""

import numpy as np

from draft import Draft


def activation(d: Draft) -> None:
    x, op = d.floats(2, 3), d.one_of("Gelu", "QuickGelu", "BiasGelu", "FastGelu")
    bias = [d.weight(x.shape[-1])] if op in ("BiasGelu", "FastGelu") else []
    d.keep(d.node(f"com.microsoft.{op}", x, *bias))


def skip_norm(d: Draft) -> None:
    width = d.between(8, 40)
    x = d.input([2, 5, width], may_change=[0, 1])
    operands = [x.name, d.node("Sin", x), *(d.weight(width) for _ in range(d.between(1, 3)))]
    d.keep(d.node("com.microsoft.SkipLayerNormalization", *operands, epsilon=1e-5))


def fused_product(d: Draft) -> None:
    x, flips_a, flips_b = d.floats(2, 3), d.between(0, 1), d.between(0, 1)
    shape = [x.shape[-1 - flips_a], d.between(1, 20)]
    weight = d.weight(*(shape[::-1] if flips_b else shape))
    d.keep(
        d.node("com.microsoft.FusedMatMul", x, weight, transA=flips_a, transB=flips_b, alpha=0.5)
    )


def key_mask(d: Draft, batch: int, keys: int) -> str:
    """The first key always counts: for a row without any, runtimes differ."""
    if d.chance():
        return d.one_of("", d.input([batch], np.int32, (1, keys)).name)
    first = d.constant([1] + [0] * (keys - 1), np.int32)
    return d.node("Max", d.input([batch, keys], np.int32, (0, 1)), first)


def attention(d: Draft) -> None:
    batch, length, heads, depth = (
        d.between(1, 2),
        d.between(1, 20),
        d.between(1, 3),
        d.one_of(4, 16),
    )
    width, fields = heads * depth, {"num_heads": heads, "unidirectional": d.between(0, 1)}
    x, mask = d.input([batch, length, width]), key_mask(d, batch, length)
    bias = d.weight(d.one_of(1, batch), heads, length, length) if d.chance(0.3) else ""
    if d.chance():
        operands = [d.weight(width, 3 * width), d.weight(3 * width), mask, "", bias]
        d.keep(d.node("com.microsoft.Attention", x, *operands, **fields))
    else:
        operands = [
            d.node("Sin", x),
            d.node("Cos", x),
            d.one_of("", d.weight(3 * width)),
            mask,
            bias,
        ]
        d.keep(d.node("com.microsoft.MultiHeadAttention", x, *operands, **fields))


MOVES = (activation, skip_norm, fused_product, attention)
