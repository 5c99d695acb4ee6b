"""The single ops of gpu.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from onnx import helper
from torch import Tensor

from gpu_artifact import Dims, GpuModel, require_close, save_onnx
from gpu_timing import as_cuda_graph, in_turns, median_us

COPIES = 10


@dataclass(frozen=True)
class Op:
    name: str
    shapes: Sequence[Sequence[int]]
    onnx_type: str
    attributes: Mapping[str, object]
    peer: Callable[..., Tensor]  # Takes the inputs, then the weights.
    weights: Mapping[str, Tensor] = field(default_factory=dict)
    activation: str | None = None  # An ONNX operator that follows.
    opset: int = 17
    # The inputs' deviation. They are small and off centre, so that long sums neither overflow
    # float16 nor vanish in it.
    spread: float = 0.06


def small_nk(k: int, n: int) -> Op:
    generator = torch.Generator().manual_seed(k)
    weights = {
        "w": torch.randn(k, n, generator=generator).half(),
        "bias": torch.randn(n, generator=generator).half() / 16,
    }

    def peer(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
        return torch.addmm(bias, x, w).relu_()

    name = f"small_nk + bias + relu, M=2^24 K={k} N={n}"
    return Op(name, [[2**24, k]], "Gemm", {}, peer, weights, activation="Relu")


def addmm_gelu(m: int, k: int, n: int) -> Op:
    generator = torch.Generator().manual_seed(k)
    weights = {
        "w": (torch.randn(k, n, generator=generator) * 16 / k**0.5).half(),
        "bias": torch.randn(n, generator=generator).half() / 16,
    }

    def peer(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
        return torch._addmm_activation(bias, x, w, use_gelu=True)  # One kernel of cuBLASLt.

    return Op(f"addmm + gelu, M={m} K={k} N={n}", [[m, k]], "Gemm", {}, peer, weights, "Gelu", 20)


def batched_product(batch: int, m: int, k: int, n: int) -> Op:
    name = f"product of two inputs, {batch} of M={m} K={k} N={n}"
    return Op(name, [[batch, m, k], [batch, k, n]], "MatMul", {}, torch.bmm)


def attention(*shape: int, causal: bool = False) -> Op:
    """The shape is that of Q, K and V: batch, heads, length and depth."""

    def peer(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        if q.dtype == torch.double and len(q) > 1:  # The reference stores all its scores.
            return torch.cat(
                [peer(*one) for one in zip(q.split(1), k.split(1), v.split(1), strict=True)]
            )
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    name = f"attention {shape}" + (", causal" if causal else "")
    return Op(name, [shape] * 3, "Attention", {"is_causal": int(causal)}, peer, opset=23, spread=1)


def mean(shape: list[int], dim: int) -> Op:
    attributes = {"axes": [dim], "keepdims": 0}
    return Op(
        f"mean, dim {dim} of {shape}", [shape], "ReduceMean", attributes, lambda x: x.mean(dim)
    )


def argmax(shape: list[int], dim: int) -> Op:
    attributes = {"axis": dim, "keepdims": 0}
    return Op(
        f"argmax, dim {dim} of {shape}", [shape], "ArgMax", attributes, lambda x: x.argmax(dim)
    )


REDUCED = [([2**28], 0), ([16384, 16384], 1), ([1024, 512, 512], 1), ([2**22, 64], 1)]
PRODUCTS = [
    (128, 768, 768),
    (128, 768, 3072),
    (128, 3072, 768),
    (1024, 1024, 1024),
    (8192, 768, 3072),
    (4096, 4096, 4096),
]
OPS = [
    *(addmm_gelu(*sizes) for sizes in PRODUCTS),
    batched_product(1, 4096, 4096, 4096),
    batched_product(16, 1024, 1024, 1024),
    batched_product(96, 512, 64, 512),
    batched_product(96, 512, 512, 64),
    attention(4, 32, 4096, 128),
    attention(4, 32, 4096, 128, causal=True),
    attention(8, 12, 512, 64),
    attention(2, 8, 4096, 40),
    attention(2, 8, 1024, 80),
    attention(2, 8, 256, 160),
    attention(1, 1, 4096, 512),
    *(small_nk(k, n) for k, n in [(3, 3), (8, 4), (16, 8)]),
    Op("dot of 2^28", [[2**28], [2**28]], "MatMul", {}, torch.dot),
    *(make(shape, dim) for make in (mean, argmax) for shape, dim in REDUCED),
    Op(
        "global_avg_pool of [1024, 2048, 7, 7]",
        [[1024, 2048, 7, 7]],
        "GlobalAveragePool",
        {},
        lambda x: x.mean((2, 3), keepdim=True),
    ),
]


def write_op(op: Op, path: Path) -> Path:
    nodes, inputs = [], {}
    for copy in range(COPIES):
        own: dict[str, Dims] = {
            f"x{copy}_{i}": ["m", *shape[1:]] for i, shape in enumerate(op.shapes)
        }
        inputs.update(own)
        result = f"sum{copy}" if op.activation else f"y{copy}"
        node = helper.make_node(op.onnx_type, [*own, *op.weights], [result])
        node.attribute.extend(helper.make_attribute(*item) for item in op.attributes.items())
        nodes.append(node)
        if op.activation:
            nodes.append(helper.make_node(op.activation, [result], [f"y{copy}"]))
    outputs = [f"y{copy}" for copy in range(COPIES)]
    return save_onnx(path, nodes, inputs, outputs, op.weights, op.opset)


def time_op(op: Op, library: Path) -> str:
    copies = [
        [
            torch.empty(*s, dtype=torch.half, device="cuda").normal_(0.006, op.spread)
            for s in op.shapes
        ]
        for _ in range(COPIES)
    ]
    weights = [w.cuda() for w in op.weights.values()]
    with GpuModel(library) as model:
        run, outputs = model.bind([x for copy in copies for x in copy])
        replay = as_cuda_graph(lambda: [op.peer(*copy, *weights) for copy in copies])
        ours, peer = in_turns(
            lambda: median_us(run, 1) / COPIES, lambda: median_us(replay, 1) / COPIES
        )
        model.wait()
    for copy, got in zip(copies, outputs, strict=True):
        require_close(op.name, got, op.peer(*(x.double() for x in copy + weights)))
    megabytes = (sum(x.nbytes for x in copies[0]) + outputs[0].nbytes) / 1e6
    return f"| {op.name} | {ours:.1f} | {peer:.1f} | {peer / ours:.2f} | {megabytes / ours:.2f} |"
