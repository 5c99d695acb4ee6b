"""One run of a library, between the caller's tensors and the device's memory."""

import ctypes as ct
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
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


def byte_count(memory: Memory) -> int:
    return math.prod(memory.shape) * c.ELEMENT_BYTES[memory.dtype]


def as_inputs(given: Sequence[Memory]) -> Any:
    table = (c.Input * len(given))()
    for entry, memory in zip(table, given, strict=True):
        entry.data, entry.rank = memory.address, len(memory.shape)
        entry.shape = (ct.c_int64 * entry.rank)(*memory.shape)
    return table


class Runner:
    def __init__(self, library: Library) -> None:
        self._library = library
        signature = library.api.signature.contents
        self.inputs = tuple(map(_describe, signature.inputs[: signature.input_count]))
        self.outputs = tuple(map(_describe, signature.outputs[: signature.output_count]))
        states = library.state_api.states.contents if library.state_api else c.Signature()
        self.states = tuple(_describe(states.inputs[i]) for i in range(states.input_count))

    def run(self, context: ct.c_void_p, inputs: Mapping[str, Any]) -> dict[str, Any]:
        given = self._memory_of(inputs)
        torch_inputs = [value for value in inputs.values() if is_torch(value)]
        like = max(torch_inputs, key=lambda tensor: tensor.is_cuda, default=None)
        with ExitStack() as copies:
            self._library.busy.add(context.value)
            copies.callback(self._library.busy.discard, context.value)
            table = as_inputs(given)
            for entry, memory in zip(table, given, strict=True):
                entry.data = self._on_device(memory, context, copies)
                self._copy(context, entry.data, memory.address, memory)

            if self._library.flow_api:
                results = self._run_held(self._library.flow_api, context, table, like)
            else:
                results = self._run_into_outputs(context, table, like, copies)
        return {
            info.name: finished_output(output, info.dtype)
            for info, (output, _) in zip(self.outputs, results, strict=True)
        }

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
            *(c.Output(self._on_device(y, context, copies), byte_count(y)) for _, y in results)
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
            if memory.gpu not in (None, self._library.gpu):
                home = "the CPU" if self._library.gpu is None else f"GPU {self._library.gpu}"
                raise Error(f"input {info.name!r} is on GPU {memory.gpu}, but the model on {home}")
            given.append(memory)
        return given

    def _is_copied(self, memory: Memory) -> bool:
        return memory.gpu != self._library.gpu and byte_count(memory) > 0

    def _on_device(self, memory: Memory, context: ct.c_void_p, copies: ExitStack) -> int | None:
        """The memory itself, or as much of the model's device."""
        if not self._is_copied(memory):
            return memory.address
        tools, address = self._library.api.tools.contents, ct.c_void_p()
        call(tools.allocate, context, byte_count(memory), ct.byref(address))
        copies.callback(tools.release, context, address)
        return address.value

    def _copy(self, context: ct.c_void_p, to: int, source: int, memory: Memory) -> None:
        if self._is_copied(memory):
            call(self._library.api.tools.contents.copy, context, to, source, byte_count(memory))
