#!/usr/bin/env python3
"""Times single operators, as they occur at the edges of models, on one CPU thread.

ingot, ONNX Runtime and OpenVINO are called from a native loop, and write into bound outputs.
"""

import argparse
import statistics
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from artifact import DEFAULT_INGOT, Artifact, compile_model
from cpu_peers import OnnxRuntime, OpenVino
from timing import Repeat, check_answer, markdown_table, median_microseconds, microseconds

Array = NDArray[Any]
PEERS = ("ONNX Runtime", "OpenVINO")
rng = np.random.default_rng(0)


@dataclass
class Operator:
    kind: str
    inputs: Sequence[Array]
    weights: Sequence[Array] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    dynamic_axes: Sequence[int] = ()  # Of the first input.

    @property
    def feed(self) -> dict[str, Array]:
        return {f"x{i}": x for i, x in enumerate(self.inputs)}

    def write(self, path: Path) -> None:
        inputs = []
        for name, x in self.feed.items():
            dynamic = self.dynamic_axes if name == "x0" else ()
            shape = [f"n{axis}" if axis in dynamic else size for axis, size in enumerate(x.shape)]
            kind = helper.np_dtype_to_tensor_dtype(x.dtype)
            inputs.append(helper.make_tensor_value_info(name, kind, shape))
        weights = [numpy_helper.from_array(w, f"w{i}") for i, w in enumerate(self.weights)]
        operands = [*self.feed, *(w.name for w in weights)]
        node = helper.make_node(self.kind, operands, ["y"], **self.attributes)
        output = helper.make_empty_tensor_value_info("y")
        graph = helper.make_graph([node], self.kind, inputs, [output], weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)


def normal(*shape: int) -> Array:
    return rng.standard_normal(shape, np.float32)


def whole(limit: int, *shape: int, dtype: type[np.signedinteger[Any]] = np.int64) -> Array:
    return rng.integers(0, limit, shape).astype(dtype)


def op(kind: str, *inputs: Array, dynamic: Sequence[int] = (), **attributes: Any) -> Operator:
    return Operator(kind, inputs, (), attributes, dynamic)


def conv(
    x: Sequence[int], weight: Sequence[int], dynamic: Sequence[int] = (), **attributes: Any
) -> Operator:
    weights = [0.1 * normal(*weight), normal(weight[0])]
    return Operator("Conv", [normal(*x)], weights, attributes, dynamic)


def cumsum(x: Array, axis: int) -> Operator:
    return Operator("CumSum", [x], [np.array(axis)])


def operators() -> dict[str, Operator]:
    return {
        "max pool 9x9, [1, 1, 480, 640]": op(
            "MaxPool", normal(1, 1, 480, 640), kernel_shape=[9, 9]
        ),
        "max pool 3x3 by 2, [1, 64, 112, 112]": op(
            "MaxPool", normal(1, 64, 112, 112), kernel_shape=[3, 3], strides=[2, 2]
        ),
        "conv 10 by 5, [1, 1, 48000] to 512": conv((1, 1, 48000), (512, 1, 10), strides=[5]),
        "depthwise 4, [1, 1536, 512]": conv((1, 1536, 512), (1536, 1, 4), group=1536, pads=[3, 3]),
        "depthwise 3x3, [1, 32, 56, 56] to 64": conv(
            (1, 32, 56, 56), (64, 1, 3, 3), group=32, pads=[1] * 4
        ),
        "conv 3x3 dilated by 12, [1, 256, 33, 33] to 128": conv(
            (1, 256, 33, 33), (128, 256, 3, 3), dilations=[12, 12], pads=[12] * 4
        ),
        "conv 3x3, [1, 3, 256, 256] to 64": conv((1, 3, 256, 256), (64, 3, 3, 3), pads=[1] * 4),
        "transpose [2048, 2048]": op("Transpose", normal(2048, 2048)),
        "to channels-last, [1, 3, 640, 640]": op(
            "Transpose", normal(1, 3, 640, 640), perm=[0, 2, 3, 1]
        ),
        "[m = 1, 1024] x input [1024, 2048]": op(
            "MatMul", normal(1, 1024), normal(1024, 2048), dynamic=[0]
        ),
        "i32 [256, 256] x [256, 256]": op("MatMul", *whole(9, 2, 256, 256, dtype=np.int32)),
        "gather elements, 256 of [12, 256, 512]": op(
            "GatherElements", normal(12, 256, 512), whole(512, 12, 256, 256), axis=2
        ),
        "sin [1000, 1000]": op("Sin", 3 * normal(1000, 1000)),
        "f32 to i64, [1000, 1000]": op("Cast", 9 * normal(1000, 1000), to=onnx.TensorProto.INT64),
        "cumsum down [2048, 512]": cumsum(normal(2048, 512), 0),
    }


def relatives() -> dict[str, Operator]:
    """The same kinds of work at odd sizes, in batches, with other types and dynamic dimensions."""
    same = {"pads": [1] * 4}
    return {
        "average pool 5x5, [2, 3, 201, 333]": op(
            "AveragePool", normal(2, 3, 201, 333), kernel_shape=[5, 5], pads=[2] * 4
        ),
        "max pool 2x2 by 2, [n = 3, 40, h = 57, w = 75]": op(
            "MaxPool", normal(3, 40, 57, 75), dynamic=[0, 2, 3], kernel_shape=[2, 2], strides=[2, 2]
        ),
        "max pool 3x3 by 2, [4, 256, 14, 14]": op(
            "MaxPool", normal(4, 256, 14, 14), kernel_shape=[3, 3], strides=[2, 2], **same
        ),
        "conv 16 by 8, [2, 2, t = 30001] to 250": conv(
            (2, 2, 30001), (250, 2, 16), [2], strides=[8]
        ),
        "depthwise 31, [n = 2, 300, t = 401]": conv(
            (2, 300, 401), (300, 1, 31), [0, 2], group=300, pads=[15, 15]
        ),
        "depthwise 5x5 by 2, [2, 24, 75, 75] to 72": conv(
            (2, 24, 75, 75), (72, 1, 5, 5), group=24, strides=[2, 2], pads=[2] * 4
        ),
        "depthwise 3x3, [1, 512, 14, 14]": conv(
            (1, 512, 14, 14), (512, 1, 3, 3), group=512, **same
        ),
        "conv 3x3 dilated by 18, [2, 160, 41, 41] to 100": conv(
            (2, 160, 41, 41), (100, 160, 3, 3), dilations=[18, 18], pads=[18] * 4
        ),
        "conv 3x3 dilated by 2, [1, 128, 40, 40] to 128": conv(
            (1, 128, 40, 40), (128, 128, 3, 3), dilations=[2, 2], pads=[2] * 4
        ),
        "conv 7x7 by 2, [2, 3, 225, 225] to 48": conv(
            (2, 3, 225, 225), (48, 3, 7, 7), strides=[2, 2], pads=[3] * 4
        ),
        "conv 3x3, [1, 32, 128, 128] to 3": conv((1, 32, 128, 128), (3, 32, 3, 3), **same),
        "conv 3x3, [1, 64, 56, 56] to 64": conv((1, 64, 56, 56), (64, 64, 3, 3), **same),
        "conv 1x1, [1, 32, 100, 100] to 96": conv((1, 32, 100, 100), (96, 32, 1, 1)),
        "transpose [m = 1001, n = 777]": op("Transpose", normal(1001, 777), dynamic=[0, 1]),
        "transpose i64 [700, 900]": op("Transpose", whole(99, 700, 900)),
        "to channels-first, [2, 360, 481, 3]": op(
            "Transpose", normal(2, 360, 481, 3), perm=[0, 3, 1, 2]
        ),
        "reversed axes, [60, 70, 130]": op("Transpose", normal(60, 70, 130)),
        "[m = 3, 777] x input [777, 3001]": op(
            "MatMul", normal(3, 777), normal(777, 3001), dynamic=[0]
        ),
        "[m = 12, 1024] x input [1024, 1024]": op(
            "MatMul", normal(12, 1024), normal(1024, 1024), dynamic=[0]
        ),
        "[m = 1, 1024] x input [2048, 1024] transposed": op(
            "Gemm", normal(1, 1024), normal(2048, 1024), dynamic=[0], transB=1
        ),
        "i64 [3, 101, 150] x [150, 77]": op("MatMul", whole(9, 3, 101, 150), whole(9, 150, 77)),
        "gather elements, 300 down [500, 701]": op(
            "GatherElements", normal(500, 701), whole(500, 300, 701, dtype=np.int32), axis=0
        ),
        "cos [n = 777, 333] of large angles": op("Cos", 3000 * normal(777, 333), dynamic=[0]),
        "f32 to i32, [999, 501]": op("Cast", 9 * normal(999, 501), to=onnx.TensorProto.INT32),
        "i64 to f32, [999, 501]": op("Cast", whole(999, 999, 501), to=onnx.TensorProto.FLOAT),
        "cumsum down [3, 500, 301]": cumsum(normal(3, 500, 301), 1),
        "cumsum along [512, 2048]": cumsum(normal(512, 2048), 1),
    }


def time_operator(name: str, operator: Operator, ingot: Path, folder: Path) -> dict[str, float]:
    folder.mkdir()
    operator.write(model := folder / "model.onnx")
    with (
        Artifact(compile_model(ingot, model, folder / "artifact"), threads=1) as artifact,
        closing(OnnxRuntime(model, 1)) as onnx_runtime,
        closing(OpenVino(model, 1)) as openvino,
    ):
        run, outputs = artifact.bind(operator.feed)
        peers = (onnx_runtime.bind(operator.feed, outputs), openvino.bind(operator.feed, outputs))
        runs: dict[str, Repeat] = dict(zip(("ingot", *PEERS), (run, *peers), strict=True))
        runs[PEERS[0]](1)
        want = outputs["y"].copy()
        for who, repeat in runs.items():
            outputs["y"].fill(-1)
            repeat(1)
            check_answer(f"{who} on {name}", outputs["y"], want)
        return median_microseconds(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--relatives", action="store_true", help="time other sizes and types")
    args = parser.parse_args()
    rows: list[list[str]] = []
    speedups = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, operator in (relatives() if args.relatives else operators()).items():
            times = time_operator(name, operator, args.ingot, Path(scratch, str(len(rows))))
            speedups.append(min(times[peer] for peer in PEERS) / times["ingot"])
            rows.append([name, *map(microseconds, times.values()), f"{speedups[-1]:.2f}x"])
    rows.append(["Geometric mean", "", "", "", f"{statistics.geometric_mean(speedups):.2f}x"])
    print("Microseconds per call on one thread.\n")
    print(markdown_table(["Work", "ingot", *PEERS, "Against the faster"], rows))


if __name__ == "__main__":
    main()
