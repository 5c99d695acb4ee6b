import ctypes as ct
import math
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ingot import _interface as c
from ingot._dlpack import Memory
from ingot._error import Error
from ingot._library import Library, call
from ingot._tensors import finished_output, input_memory, is_torch, new_output


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: str  # As NumPy and PyTorch name it, such as "float32".
    shape: tuple[int | str, ...]  # A dynamic size is its name or formula.


def _describe(info: c.TensorInfo) -> TensorInfo:
    shape = (
        info.shape[axis] if info.shape[axis] >= 0 else os.fsdecode(info.dim_names[axis])
        for axis in range(info.rank)
    )
    return TensorInfo(os.fsdecode(info.name), c.DTYPES[info.dtype], tuple(shape))


def _byte_count(memory: Memory) -> int:
    return math.prod(memory.shape) * c.ELEMENT_BYTES[memory.dtype]


class Model:
    """A loaded artifact. Threads may share it, and it pickles with its code and weights."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        threads: int = 0,
        device: int = 0,
        weights: str | os.PathLike[str] | None = None,
        seed: int = 0,
    ) -> None:
        self._options = threads, device, seed
        self._library = Library(
            Path(folder), threads, device, None if weights is None else Path(weights), seed
        )
        # Not at exit, when a daemon thread may still be running.
        weakref.finalize(self, self._library.close).atexit = False
        signature = self._library.api.signature.contents
        self.inputs = tuple(map(_describe, signature.inputs[: signature.input_count]))
        self.outputs = tuple(map(_describe, signature.outputs[: signature.output_count]))

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Takes NumPy arrays or DLPack tensors by name, and returns the outputs when they are done.

        If an input is a torch tensor, so are the outputs, on its device. Otherwise they are arrays.
        """
        given = self._memory_of(inputs)
        torch_inputs = [value for value in inputs.values() if is_torch(value)]
        like = max(torch_inputs, key=lambda tensor: tensor.is_cuda, default=None)
        with self._library.context() as context, ExitStack() as copies:
            table = (c.Input * len(given))()
            for entry, memory in zip(table, given, strict=True):
                entry.data = self._on_device(memory, context, copies)
                entry.rank = len(memory.shape)
                entry.shape = (ct.c_int64 * entry.rank)(*memory.shape)
                self._copy(context, entry.data, memory.address, memory)

            if self._library.flow_api:
                results = self._run_held(self._library.flow_api, context, table, like)
            else:
                results = self._run_into_outputs(context, table, like, copies)
        return {
            info.name: finished_output(output, info.dtype)
            for info, (output, _) in zip(self.outputs, results, strict=True)
        }

    def stop(self) -> None:
        """From another thread: the runs that are under way raise at the next turn of a loop."""
        self._library.stop()

    def _new_outputs(self, shapes: Iterable[c.Shape], like: Any) -> list[tuple[Any, Memory]]:
        return [
            new_output(tuple(shape.dims[: shape.rank]), info.dtype, like)
            for info, shape in zip(self.outputs, shapes, strict=True)
        ]

    def _run_into_outputs(
        self, context: ct.c_void_p, table: Any, like: Any, copies: ExitStack
    ) -> list[tuple[Any, Memory]]:
        api, shapes = self._library.api, (c.Shape * len(self.outputs))()
        call(api.output_shapes, context, table, shapes)
        results = self._new_outputs(shapes, like)
        places = (c.Output * len(results))(
            *(c.Output(self._on_device(y, context, copies), _byte_count(y)) for _, y in results)
        )
        call(api.run, context, table, places)
        call(api.wait, context)
        for place, (_, memory) in zip(places, results, strict=True):
            self._copy(context, memory.address, place.data, memory)
        return results

    def _run_held(
        self, api: c.Api2, context: ct.c_void_p, table: Any, like: Any
    ) -> list[tuple[Any, Memory]]:
        held = (c.Result * len(self.outputs))()
        call(api.run_held, context, table, held)
        call(api.base.wait, context)
        results = self._new_outputs((result.shape for result in held), like)
        for result, (_, memory) in zip(held, results, strict=True):
            if size := _byte_count(memory):
                call(api.base.tools.contents.copy, context, memory.address, result.data, size)
        return results

    def _memory_of(self, inputs: Mapping[str, Any]) -> Sequence[Memory]:
        names = [info.name for info in self.inputs]
        if set(inputs) != set(names):
            if constants := sorted(self._library.constant_inputs.intersection(inputs)):
                raise Error(
                    f"input {constants[0]!r} has an initializer, so it is a constant and takes no "
                    "value; leave it out, or remove the initializer and compile again"
                )
            raise Error(f"the model takes the inputs {names}, not {list(inputs)}")
        given = []
        for info in self.inputs:
            try:
                memory = input_memory(info.name, inputs[info.name], info.dtype)
            except (ValueError, BufferError) as error:
                raise Error(f"input {info.name!r}: {error}") from None
            if memory.gpu not in (None, self._library.gpu):
                home = "the CPU" if self._library.gpu is None else f"GPU {self._library.gpu}"
                raise Error(f"input {info.name!r} is on GPU {memory.gpu}, but the model on {home}")
            given.append(memory)
        return given

    def _is_copied(self, memory: Memory) -> bool:
        return memory.gpu != self._library.gpu and _byte_count(memory) > 0

    def _on_device(self, memory: Memory, context: ct.c_void_p, copies: ExitStack) -> int | None:
        """The memory itself, or as much of the model's device."""
        if not self._is_copied(memory):
            return memory.address
        tools, address = self._library.api.tools.contents, ct.c_void_p()
        call(tools.allocate, context, _byte_count(memory), ct.byref(address))
        copies.callback(tools.release, context, address)
        return address.value

    def _copy(self, context: ct.c_void_p, to: int, source: int, memory: Memory) -> None:
        if self._is_copied(memory):
            call(self._library.api.tools.contents.copy, context, to, source, _byte_count(memory))

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        return _from_files, (self._library.file_contents(), *self._options)


def _from_files(files: Mapping[str, bytes], threads: int, device: int, seed: int = 0) -> Model:
    with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return Model(folder, threads=threads, device=device, seed=seed)


def load(
    folder: str | os.PathLike[str],
    *,
    threads: int = 0,
    device: int = 0,
    weights: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Model:
    """Opens an artifact. A run takes `threads` threads (0 is one per core), or GPU `device`.

    `weights` is a file of external weights to use in place of the artifact's own. `seed` starts
    the model's random numbers.
    """
    return Model(folder, threads=threads, device=device, weights=weights, seed=seed)
