"""Compiles for the GPU, and calls the artifact through its C interface on PyTorch's tensors."""

import ctypes
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import NodeProto, TensorProto, helper
from torch import Tensor

from artifact import compile_model
from interface import ContextOptions, Input, Output, Shape
from tolerance import F16_L2_LIMIT, L2_LIMITS_IN_ONE_ELEMENT

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i64": torch.int64,
    "i32": torch.int32,
    "bool": torch.bool,
}

Dims = Sequence[int | str]


def save_onnx(
    path: Path,
    nodes: Sequence[NodeProto],
    inputs: Mapping[str, Dims],
    outputs: Sequence[str],
    weights: Mapping[str, Tensor],
    opset: int = 17,
) -> Path:
    """Inputs are float16, but for those whose names start with 'indices'."""
    ports = [
        helper.make_tensor_value_info(
            name, TensorProto.INT64 if name.startswith("indices") else TensorProto.FLOAT16, dims
        )
        for name, dims in inputs.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    constants = [onnx.numpy_helper.from_array(w.numpy(), name) for name, w in weights.items()]
    graph = helper.make_graph(nodes, path.stem, ports, results, constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), path)
    return path


def compile_beside(ingot: Path, model: Path, flags: Sequence[str]) -> Path:
    """Returns the path of the library."""
    return compile_model(ingot, model, model.with_suffix(".artifact"), list(flags))


def as_inputs(tensors: Sequence[Tensor]) -> Any:
    return (Input * len(tensors))(
        *(Input(x.data_ptr(), x.dim(), (ctypes.c_int64 * x.dim())(*x.shape)) for x in tensors)
    )


class GpuModel:
    """An artifact with one context, on PyTorch's current stream, which must not be the default."""

    def __init__(self, library: Path) -> None:
        self._manifest = json.loads(library.with_name("manifest.json").read_text())
        self._library = ctypes.CDLL(str(library))
        self._error = ctypes.create_string_buffer(512)
        self._model, self._context = ctypes.c_void_p(), ctypes.c_void_p()
        stream = torch.cuda.current_stream().cuda_stream
        options = ContextOptions(ctypes.sizeof(ContextOptions), 0, stream)
        self._call("open", None, ctypes.byref(self._model))
        self._call(
            "create_context", self._model, ctypes.byref(options), ctypes.byref(self._context)
        )

    def __enter__(self) -> "GpuModel":
        return self

    def __exit__(self, *_: object) -> None:
        self._library.model_destroy_context(self._context)
        self._library.model_close(self._model)

    def _call(self, function: str, *arguments: Any) -> None:
        if self._library[f"model_{function}"](*arguments, self._error):
            raise RuntimeError(self._error.value.decode())

    def call(self, function: str, *arguments: Any) -> None:
        self._call(function, self._context, *arguments)

    def set_state(self, tensors: Sequence[Tensor]) -> None:
        """They are in the host's memory."""
        self.call("set_state", as_inputs(tensors))

    def bind(self, tensors: Sequence[Tensor]) -> tuple[Callable[[], None], list[Tensor]]:
        """A function that enqueues one run on these inputs, and the outputs that it fills."""
        inputs = as_inputs(tensors)
        ports = self._manifest["outputs"]
        shapes = (Shape * len(ports))()
        self.call("output_shapes", inputs, shapes)
        results = [
            torch.full(shape.dims[: shape.rank], -1, dtype=DTYPES[port["dtype"]], device="cuda")
            for shape, port in zip(shapes, ports, strict=True)
        ]
        outputs = (Output * len(results))(*(Output(y.data_ptr(), y.nbytes) for y in results))
        enqueue, context, error = self._library.model_run, self._context, self._error

        def run() -> None:
            if enqueue(context, inputs, outputs, error):
                raise RuntimeError(error.value.decode())

        return run, results

    def wait(self) -> None:
        self.call("wait")


def require_close(what: str, got: Tensor, want: Tensor, integer_share: float = 0) -> None:
    """The float16 tolerance, on the GPU. Of the integers, `integer_share` may differ."""
    if got.shape != want.shape:
        raise AssertionError(f"{what}: the shape is {got.shape}, not {want.shape}")
    if got.is_floating_point():
        error, size = (got.double() - want).abs(), want.double().abs()
        is_close = error.norm() <= F16_L2_LIMIT * size.norm()
        is_close &= error.max() <= L2_LIMITS_IN_ONE_ELEMENT * F16_L2_LIMIT * size.max()
    else:
        is_close = (got != want).sum() <= integer_share * want.numel()
    if not is_close:
        raise AssertionError(f"{what}: the answer is wrong")


def require_cosine(what: str, got: Tensor, want: Tensor, least: float) -> None:
    """For a quantised model."""
    cosine = torch.cosine_similarity(got.double().flatten(), want.double().flatten(), 0).item()
    if not cosine >= least:
        raise AssertionError(f"{what}: the cosine to the answer is {cosine}")
