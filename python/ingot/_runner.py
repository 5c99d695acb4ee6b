"""One run of a library, between the caller's tensors and the device's memory."""

import ctypes as ct
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from ingot import _interface as c
from ingot._dlpack import Memory
from ingot._error import Error
from ingot._library import Library, call
from ingot._tensors import (
    finished_output,
    input_memory,
    is_torch,
    new_output,
    output_memory,
)

if TYPE_CHECKING:
    from ingot._native import ArrayRunner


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


def byte_count(memory: Memory) -> int:
    return math.prod(memory.shape) * c.ELEMENT_BYTES[memory.dtype]


def as_inputs(given: Sequence[Memory]) -> Any:
    table = (c.Input * len(given))()
    for entry, memory in zip(table, given, strict=True):
        entry.data, entry.rank = memory.address, len(memory.shape)
        entry.shape = (ct.c_int64 * entry.rank)(*memory.shape)
    return table


def _overlap(a: Memory, b: Memory) -> bool:
    ends = a.address + byte_count(a), b.address + byte_count(b)
    return a.gpu == b.gpu and max(a.address, b.address) < min(ends)


def _short_way(library: Library, ports: Sequence[TensorInfo], module: Any) -> "ArrayRunner | None":
    """For tensors on the model's own device. A plain checkout has not built it."""
    is_held, gpu = library.late_output is not None, library.gpu
    lacks_type = module is np and any(port.dtype == "bfloat16" for port in ports)
    needs_copies = gpu is not None and (module is np or is_held)
    if needs_copies or lacks_type or not find_spec("ingot._native"):
        return None
    from ingot._native import ArrayRunner

    device = None if module is np else module.device("cpu" if gpu is None else f"cuda:{gpu}")
    dtypes = [np.dtype(p.dtype) if module is np else getattr(module, p.dtype) for p in ports]
    names = [port.name for port in ports]
    return ArrayRunner(ct.addressof(library.api), is_held, module, device, names, dtypes, Error)


def _is_on_default_stream(gpu: int) -> bool:
    """That of a context is ordered with it. The public call would take longer than a launch."""
    torch = sys.modules["torch"]
    return torch.cuda.is_initialized() and not torch._C._cuda_getCurrentRawStream(gpu)


class Runner:
    def __init__(self, library: Library) -> None:
        self._library = library
        signature = library.api.signature.contents
        self.inputs = tuple(map(_describe, signature.inputs[: signature.input_count]))
        self.outputs = tuple(map(_describe, signature.outputs[: signature.output_count]))
        states = library.state_api.states.contents if library.state_api else c.Signature()
        self.states = tuple(_describe(states.inputs[i]) for i in range(states.input_count))
        self._arrays = _short_way(library, self.inputs + self.outputs, np)

    @cached_property
    def _tensors(self) -> "ArrayRunner | None":
        return _short_way(self._library, self.inputs + self.outputs, sys.modules["torch"])

    def run(
        self, context: int, inputs: Mapping[str, Any], outputs: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        self._library.busy.add(context)
        try:
            results = self._arrays.run(context, inputs, outputs) if self._arrays else None
            if results is not None:
                return results
            if not hasattr(inputs, "keys") or not (outputs is None or hasattr(outputs, "keys")):
                raise Error("run takes a dict of inputs by name, and optionally one of outputs")
            if not outputs and any(map(is_torch, inputs.values())):
                gpu = self._library.gpu
                if (gpu is None or _is_on_default_stream(gpu)) and self._tensors:
                    results = self._tensors.run(context, inputs, None)
            return self._run_any(context, inputs, outputs or {}) if results is None else results
        finally:
            self._library.busy.discard(context)

    def _run_any(
        self, context: int, inputs: Mapping[str, Any], outputs: Mapping[str, Any]
    ) -> dict[str, Any]:
        given = self._memory_of(inputs)
        torch_inputs = [value for value in inputs.values() if is_torch(value)]
        like = max(torch_inputs, key=lambda tensor: tensor.is_cuda, default=None)
        late, flow_api = self._library.late_output, self._library.flow_api
        if outputs and late is not None:
            raise Error(f"the shape of output {late!r} depends on data, so a run takes no outputs")
        with ExitStack() as copies:
            table = as_inputs(given)
            for entry, memory in zip(table, given, strict=True):
                entry.data = self._on_device(memory, context, copies)
                self._copy(context, entry.data, memory.address, memory)

            if flow_api and not outputs:
                results = self._run_held(flow_api, context, table, like)
            else:
                shapes = (c.Shape * len(self.outputs))()
                call(self._library.api.output_shapes, context, table, shapes)
                results = self._callers_or_new(outputs, shapes, like, given)
                self._run_into(context, table, [memory for _, memory in results], copies)
        for tensor in filter(is_torch, outputs.values()):
            sys.modules["torch"].autograd.graph.increment_version(tensor)
        return {
            info.name: output if info.name in outputs else finished_output(output, info.dtype)
            for info, (output, _) in zip(self.outputs, results, strict=True)
        }

    def _callers_or_new(
        self,
        outputs: Mapping[str, Any],
        shapes: Iterable[c.Shape],
        like: Any,
        inputs: Sequence[Memory],
    ) -> list[tuple[Any, Memory]]:
        names = [info.name for info in self.outputs]
        if unknown := [name for name in outputs if name not in names]:
            raise Error(f"the model has no output {unknown[0]!r}, but only {names}")
        results: list[tuple[Any, Memory]] = []
        for info, shape in zip(self.outputs, shapes, strict=True):
            sizes = tuple(shape.dims[: shape.rank])
            if info.name not in outputs:
                results.append(new_output(sizes, info.dtype, like))
                continue
            try:
                memory = output_memory(outputs[info.name], sizes, info.dtype)
            except (ValueError, BufferError) as error:
                raise Error(f"output {info.name!r}: {error}") from None
            self._check_device(f"output {info.name!r}", memory)
            if any(_overlap(memory, other) for other in [*inputs, *(m for _, m in results)]):
                raise Error(f"output {info.name!r} overlaps an input or another output")
            results.append((outputs[info.name], memory))
        return results

    def _run_into(
        self, context: int, table: Any, outputs: Sequence[Memory], copies: ExitStack
    ) -> None:
        places = (c.Output * len(outputs))(
            *(c.Output(self._on_device(y, context, copies), byte_count(y)) for y in outputs)
        )
        call(self._library.api.run, context, table, places)
        call(self._library.api.wait, context)
        for place, memory in zip(places, outputs, strict=True):
            self._copy(context, memory.address, place.data, memory)

    def _run_held(
        self, api: c.Api2, context: int, table: Any, like: Any
    ) -> list[tuple[Any, Memory]]:
        held = (c.Result * len(self.outputs))()
        call(api.run_held, context, table, held)
        call(api.base.wait, context)
        results = self._callers_or_new({}, (result.shape for result in held), like, ())
        for result, (_, memory) in zip(held, results, strict=True):
            if size := byte_count(memory):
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
            if states := [info.name for info in self.states if info.name in inputs]:
                raise Error(
                    f"input {states[0]!r} is a state, which a session keeps from run to run; "
                    "its set_state replaces it"
                )
            raise Error(f"the model takes the inputs {names}, not {list(inputs)}")
        given = []
        for info in self.inputs:
            try:
                memory = input_memory(info.name, inputs[info.name], info.dtype)
            except (ValueError, BufferError) as error:
                raise Error(f"input {info.name!r}: {error}") from None
            self._check_device(f"input {info.name!r}", memory)
            given.append(memory)
        return given

    def _check_device(self, label: str, memory: Memory) -> None:
        if memory.gpu not in (None, self._library.gpu):
            home = "the CPU" if self._library.gpu is None else f"GPU {self._library.gpu}"
            raise Error(f"{label} is on GPU {memory.gpu}, but the model on {home}")

    def _is_copied(self, memory: Memory) -> bool:
        return memory.gpu != self._library.gpu and byte_count(memory) > 0

    def _on_device(self, memory: Memory, context: int, copies: ExitStack) -> int | None:
        """The memory itself, or as much of the model's device."""
        if not self._is_copied(memory):
            return memory.address
        tools, address = self._library.api.tools.contents, ct.c_void_p()
        call(tools.allocate, context, byte_count(memory), ct.byref(address))
        copies.callback(tools.release, context, address)
        return address.value

    def _copy(self, context: int, to: int, source: int, memory: Memory) -> None:
        if self._is_copied(memory):
            call(self._library.api.tools.contents.copy, context, to, source, byte_count(memory))
