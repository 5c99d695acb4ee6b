"""Compiles a model, and calls the artifact through the C interface of runtime/interface.h."""

import ctypes as ct
import math
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from interface import (
    API_VERSION,
    DTYPES,
    Api,
    Api2,
    ContextOptions,
    Input,
    ModelOptions,
    Output,
    Result,
    Shape,
)
from native_call import NativeCall, Tensors

DEFAULT_INGOT = Path(__file__).parent.parent / "build" / "ingot"


def compile_command(ingot: Path, model: Path, folder: Path) -> list[str | Path]:
    """The library is untuned whatever the user's database holds."""
    return [ingot, "compile", "--quiet", "--untuned", model, "-o", folder]


def compile_model(ingot: Path, model: Path, folder: Path, flags: Sequence[str] = ()) -> Path:
    """Returns the path of the library."""
    command = [*compile_command(ingot, model, folder), *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / "libmodel.so"


class Artifact:
    """A CPU artifact with one context. Use it in a `with` statement."""

    def __init__(self, library: Path, threads: int, max_variant: bytes | None = None) -> None:
        find_api = ct.CDLL(str(library))[library.stem.removeprefix("lib") + "_api"]
        find_api.restype = ct.POINTER(Api)
        self._api = find_api(API_VERSION).contents
        self._error = ct.create_string_buffer(512)
        self._model, self._context = ct.c_void_p(), ct.c_void_p()
        options = ContextOptions(ct.sizeof(ContextOptions), threads)
        wishes = ModelOptions(ct.sizeof(ModelOptions), max_variant=max_variant)
        self._call(self._api.open, ct.byref(wishes), ct.byref(self._model))
        self._call(
            self._api.create_context, self._model, ct.byref(options), ct.byref(self._context)
        )

    def __enter__(self) -> "Artifact":
        return self

    def __exit__(self, *exception: object) -> None:
        self._api.destroy_context(self._context)
        self._api.close(self._model)

    def _call(self, function: Any, *arguments: Any) -> None:
        if function(*arguments, self._error):
            raise RuntimeError(self._error.value.decode())

    @property
    def input_names(self) -> list[str]:
        signature = self._api.signature.contents
        return [info.name.decode() for info in signature.inputs[: signature.input_count]]

    def bind(self, inputs: Tensors) -> tuple[NativeCall, Tensors]:
        """Returns the run on these inputs, and the arrays that it writes."""
        signature = self._api.signature.contents
        given = (Input * signature.input_count)()
        for i, info in enumerate(signature.inputs[: signature.input_count]):
            array = inputs[info.name.decode()]
            if array.dtype != DTYPES[info.dtype] or not array.flags.c_contiguous:
                raise ValueError(f"{info.name.decode()} must be contiguous {DTYPES[info.dtype]}")
            given[i] = Input(array.ctypes.data, array.ndim, (ct.c_int64 * array.ndim)(*array.shape))

        shapes = (Shape * signature.output_count)()
        if self._api.output_shapes(self._context, given, shapes, self._error):
            return self._bind_held(given, inputs)
        outputs = {
            info.name.decode(): np.zeros(shape.dims[: shape.rank], DTYPES[info.dtype])
            for info, shape in zip(signature.outputs[: len(shapes)], shapes, strict=True)
        }
        wanted = (Output * len(shapes))(
            *(Output(a.ctypes.data, a.nbytes) for a in outputs.values())
        )
        run = NativeCall(
            self._api.run,
            [self._context, given, wanted, self._error],
            lambda _: self._error.value.decode(),
            keep=(inputs, outputs),
        )
        return run, outputs

    def _bind_held(self, given: Any, inputs: Tensors) -> tuple[NativeCall, Tensors]:
        """For shapes that depend on data. Equal runs leave their outputs in the same places."""
        signature = self._api.signature.contents
        results = (Result * signature.output_count)()
        run = NativeCall(
            Api2.from_address(ct.addressof(self._api)).run_held,
            [self._context, given, results, self._error],
            lambda _: self._error.value.decode(),
            keep=inputs,
        )
        run()
        outputs = {}
        for info, result in zip(signature.outputs[: len(results)], results, strict=True):
            shape, dtype = result.shape.dims[: result.shape.rank], np.dtype(DTYPES[info.dtype])
            memory = (ct.c_char * (math.prod(shape) * dtype.itemsize)).from_address(
                result.data or 0
            )
            outputs[info.name.decode()] = np.frombuffer(memoryview(memory), dtype).reshape(shape)
        return run, outputs
