#!/usr/bin/env python3
"""Runs each family of CUDA kernels past 2^31 elements, or on a batch over 65,535.

    PYTHONPATH=bench large_cases.py [--ingot PATH] [--target PROFILE]

It needs about 30 GB on the GPU. The answers come from PyTorch, a piece at a time.
"""

import argparse
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from onnx import helper
from torch import Tensor

from artifact import DEFAULT_INGOT
from gpu_artifact import Dims, GpuModel, compile_beside, require_close, save_onnx

PAST = 2**31 + 2**20
TABLE_ROWS = 1000


@dataclass(frozen=True)
class Case:
    """The inputs that have the first one's first size are cut into pieces along it."""

    onnx_type: str
    inputs: Mapping[str, Sequence[int]]
    reference: Callable[..., Tensor]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    order: Sequence[str] = ()  # The node's operands, if not in the order of `inputs`.
    weights: Mapping[str, Tensor] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.onnx_type} of {list(self.inputs.values())}"


def reduction(onnx_type: str, shape: list[int]) -> Case:
    if onnx_type == "ArgMax":
        return Case(onnx_type, {"x": shape}, lambda x: x.argmax(1), {"axis": 1, "keepdims": 0})
    return Case(onnx_type, {"x": shape}, lambda x: x.mean(1), {"axes": [1], "keepdims": 0})


def product(a: list[int], b: list[int]) -> Case:
    return Case("MatMul", {"a": a, "b": b}, torch.matmul)


def layer(width: int, has_residual: bool) -> Case:
    w = (torch.randn(width, width, generator=torch.Generator().manual_seed(0)) / 16).half()
    terms = ["c"] if has_residual else []
    return Case(
        "Gemm",
        {name: [PAST // width, width] for name in ["a", *terms]},
        lambda a, *c: a @ w.to(a) + sum(c),
        order=("a", "w", *terms),
        weights={"w": w},
    )


CASES = [
    Case("Relu", {"x": [PAST + 3]}, torch.relu),
    Case("Add", {"x": [PAST // 7, 7], "y": [7]}, torch.add),
    Case(
        "Gather",
        {"indices": [PAST // 64], "table": [TABLE_ROWS, 64]},
        lambda indices, table: table[indices],
        order=("table", "indices"),
    ),
    *(
        reduction(onnx_type, shape)
        for onnx_type in ("ReduceMean", "ArgMax")
        for shape in ([1, PAST], [PAST // 49, 49], [PAST // 64, 64], [PAST // 4096, 64, 64])
    ),
    product([PAST // 8, 8], [8, 8]),
    product([PAST // 64, 64], [64, 64]),
    layer(384, has_residual=False),
    layer(384, has_residual=True),
    product([70_000, 5, 40], [70_000, 40, 9]),
    product([70_000, 40, 24], [70_000, 24, 40]),
]


def write(case: Case, path: Path) -> Path:
    length = next(iter(case.inputs.values()))[0]
    inputs: dict[str, Dims] = {
        n: ["m", *s[1:]] if s[0] == length else s for n, s in case.inputs.items()
    }
    node = helper.make_node(case.onnx_type, case.order or list(inputs), ["out"], **case.attributes)
    return save_onnx(path, [node], inputs, ["out"], case.weights)


def random_input(name: str, shape: Sequence[int]) -> Tensor:
    if name == "indices":
        return torch.randint(TABLE_ROWS, shape, device="cuda")
    x = torch.empty(*shape, dtype=torch.half, device="cuda").normal_(0.5)
    x.view(-1)[-2] = 9  # The largest element lies past what 32 bits can count.
    return x


def check(case: Case, library: Path) -> None:
    inputs = [random_input(name, shape) for name, shape in case.inputs.items()]
    with GpuModel(library) as model:
        run, (output,) = model.bind(inputs)
        run()
        model.wait()
    length = len(inputs[0])
    for start in range(0, length, step := length // 16 + 1):
        pieces = [x[start : start + step] if len(x) == length else x for x in inputs]
        want = case.reference(*(x.float() if x.is_floating_point() else x for x in pieces))
        require_close(str(case), output[start : start + step], want)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--target", default="nvidia-h100")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(4) as threads:
        paths = [write(case, Path(scratch) / f"case{i}.onnx") for i, case in enumerate(CASES)]
        libraries = threads.map(
            lambda p: compile_beside(args.ingot, p, ["--target", args.target]), paths
        )
        torch.manual_seed(0)
        torch.cuda.set_stream(torch.cuda.Stream())
        for case, library in zip(CASES, libraries, strict=True):
            check(case, library)
            torch.cuda.empty_cache()
            print(f"passed: {case}", flush=True)


if __name__ == "__main__":
    main()
