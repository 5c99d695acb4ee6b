"""`torch.compile(model, backend="ingot")`."""

import ctypes
import inspect
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch

from ingot import _compile
from ingot._error import Error
from ingot._model import Model
from ingot._model_cache import open_cached
from ingot._torch_export import export

MOST_VERSIONS = 8  # For one module: as its weights change, or sizes that the export has fixed.
MOST_MODULES = 128  # That share a graph, as the layers of a model do.


def _example(node: torch.fx.Node) -> Any:
    return node.meta.get("example_value")


def _is_weight(node: torch.fx.Node, value: Any) -> bool:
    """Dynamo makes inputs of a module's parameters and buffers, and marks them."""
    is_marked = "_dynamo_static_input_type" in node.meta.get("tensor_dict", {})
    return isinstance(value, torch.nn.Parameter) or is_marked


def _is_number(node: torch.fx.Node) -> bool:
    """With dynamic shapes, Dynamo passes a float such as a norm's epsilon inside a tensor."""
    return bool(node.users) and all(user.target == "item" for user in node.users)


def _number(value: Any) -> Any:
    return np.array(value.item())[()] if torch.is_tensor(value) else value


def _stamp(weight: torch.Tensor) -> tuple[int, int, bytes]:
    """A change through `.data` or in inference mode leaves the version, so some bytes count too."""
    address, size = weight.data_ptr(), weight.nbytes
    can_peek = size > 0 and weight.is_cpu and weight.is_contiguous()
    sample = ctypes.string_at(address + max(size // 2 - 32, 0), min(size, 64)) if can_peek else b""
    return address, 0 if weight.is_inference() else weight._version, sample


def _random_state(tensors: Sequence[torch.Tensor]) -> list[Any]:
    gpus = {x.device for x in tensors if x.is_cuda}
    return [s.tolist() for s in (torch.get_rng_state(), *map(torch.cuda.get_rng_state, gpus))]


class _Arguments:
    """Sorts a graph's arguments into tensors that vary, their sizes, weights and other values."""

    def __init__(self, graph: torch.fx.GraphModule, examples: Sequence[Any]) -> None:
        nodes = [node for node in graph.graph.nodes if node.op == "placeholder"]
        tensors = [
            i for i, x in enumerate(examples) if torch.is_tensor(x) and not _is_number(nodes[i])
        ]
        self.weights = [i for i in tensors if _is_weight(nodes[i], examples[i])]
        self.tensors = [i for i in tensors if i not in self.weights]
        self.dynamic_axes: list[list[int]] = []
        places: dict[str, tuple[int, int]] = {}
        for number, i in enumerate(self.tensors):
            shape = _example(nodes[i]).shape
            self.dynamic_axes.append([a for a, n in enumerate(shape) if not isinstance(n, int)])
            places |= {str(shape[axis]): (number, axis) for axis in self.dynamic_axes[-1]}
        others = {i: str(_example(node)) for i, node in enumerate(nodes) if i not in tensors}
        self.sizes = {i: places[name] for i, name in others.items() if name in places}
        self.values = [i for i in others if i not in self.sizes]

    def fixed(self, arguments: Sequence[Any]) -> list[Any]:
        """All that a library is compiled for."""
        return [_stamp(arguments[i]) for i in self.weights] + [
            _number(arguments[i]) for i in self.values
        ]


class _OfTensors(torch.nn.Module):
    """The graph as a function of the tensors that vary."""

    def __init__(self, graph: Callable[..., Any], roles: _Arguments, given: Sequence[Any]) -> None:
        super().__init__()
        self.graph, self.roles = graph, roles
        self.others = [_number(x) if i in roles.values else None for i, x in enumerate(given)]
        for i in roles.weights:
            self.register_buffer(f"weight_{i}", given[i].detach())

    def forward(self, *tensors: torch.Tensor) -> Any:
        arguments = list(self.others)
        for i in self.roles.weights:
            arguments[i] = getattr(self, f"weight_{i}")
        for i, tensor in zip(self.roles.tensors, tensors, strict=True):
            arguments[i] = tensor
        for i, (number, axis) in self.roles.sizes.items():
            arguments[i] = tensors[number].shape[axis]
        return self.graph(*arguments)


class _WithoutGradient(torch.autograd.Function):
    """A result that seemed constant would make the gradients around it silently wrong."""

    @staticmethod
    def forward(context: Any, result: torch.Tensor, _source: torch.Tensor) -> torch.Tensor:
        context.mark_dirty(result)
        return result

    @staticmethod
    def backward(_context: Any, _gradient: torch.Tensor) -> NoReturn:
        raise Error("ingot compiles for inference, so what it computes has no gradient")


def _restorer(example: Any) -> Callable[[torch.Tensor], Any]:
    """From an output of the library to a result like this one. A later `view` needs its order."""
    if not torch.is_tensor(example):
        return int
    device, order = example.device, example.dim_order()
    if example.is_contiguous():
        return lambda y: y.to(device)
    return lambda y: torch.empty_permuted(y.shape, order, dtype=y.dtype, device=device).copy_(y)


@dataclass(frozen=True)
class _Version:
    fixed: list[Any]
    weights: list[torch.Tensor]  # Held, so that no others come to lie at their addresses.
    model: Model
    like: list[Any]  # For each result: None, or its `_restorer`.

    def takes(self, fixed: list[Any], tensors: Sequence[torch.Tensor]) -> bool:
        return fixed == self.fixed and all(
            isinstance(wanted, str) or wanted == size
            for info, tensor in zip(self.model.inputs, tensors, strict=True)
            for wanted, size in zip(info.shape, tensor.shape, strict=True)
        )

    def run(self, tensors: Sequence[torch.Tensor]) -> list[Any]:
        inputs = {info.name: x for info, x in zip(self.model.inputs, tensors, strict=True)}
        results = iter(self.model.run(inputs).values())
        return [like and like(next(results)) for like in self.like]


class _CompiledGraph:
    """Compiles at the first call, when Dynamo is no longer tracing."""

    def __init__(
        self, graph: torch.fx.GraphModule, examples: Sequence[Any], options: Mapping[str, Any]
    ) -> None:
        self._graph, self._roles, self._options = graph, _Arguments(graph, examples), options
        self._versions: list[_Version] = []
        self._compiles: Counter[tuple[int, ...]] = Counter()  # By where the weights lie.
        self._is_eager = not self._roles.tensors

    def __call__(self, *arguments: Any) -> Any:
        fixed, tensors = self._roles.fixed(arguments), [arguments[i] for i in self._roles.tensors]
        version = next((known for known in self._versions if known.takes(fixed, tensors)), None)
        if version is None and not self._is_eager:
            try:
                version = self._compile(arguments)
                self._versions = [
                    *(v for v in self._versions if v.fixed == fixed or self._is_live(v)),
                    version,
                ]
            except Error as error:
                self._is_eager = True
                warnings.warn(f"ingot leaves a graph to PyTorch: {error}", stacklevel=1)
        if version is None:
            return self._graph(*arguments)
        results = version.run(tensors)
        learning = (x for x in arguments if torch.is_tensor(x) and x.requires_grad)
        if not torch.is_grad_enabled() or (source := next(learning, None)) is None:
            return results
        return [
            _WithoutGradient.apply(y, source) if torch.is_tensor(y) and y.is_floating_point() else y
            for y in results
        ]

    @staticmethod
    def _is_live(version: _Version) -> bool:
        return list(map(_stamp, version.weights)) == version.fixed[: len(version.weights)]

    def _results_of(self, arguments: Sequence[Any]) -> list[Any]:
        """Runs the graph on copies, to see what it gives and whether a library can stand in."""
        with torch.inference_mode(False), torch.no_grad():
            copies = [x.detach().clone() if torch.is_tensor(x) else x for x in arguments]
            given = [x for x in copies if torch.is_tensor(x)]
            versions, random = [x._version for x in given], _random_state(given)
            results = self._graph(*copies)
        found = [y for y in results if torch.is_tensor(y)]
        if versions != [x._version for x in given]:
            raise Error("it changes an input or a buffer in place")
        if random != _random_state(given):
            raise Error("it draws random numbers, which must follow PyTorch's seed")
        storages = {x.untyped_storage().data_ptr() for x in given if x.numel() > 0}
        if any(y.untyped_storage().data_ptr() in storages for y in found):
            raise Error("one of its results is a view of an input")
        if any(y.dtype == torch.float64 for y in found):
            raise Error("it computes in float64, and the exporter rounds its numbers to float32")
        if not all(y is None or torch.is_tensor(y) or type(y) is int for y in results):
            raise Error("one of its results is neither a tensor nor a size")
        return [None if y is None else _restorer(y) for y in results]

    def _compile(self, arguments: Sequence[Any]) -> _Version:
        owner = tuple(arguments[i].data_ptr() for i in self._roles.weights)
        self._compiles[owner] += 1
        if len(self._compiles) > MOST_MODULES:
            raise Error(f"it has been compiled for {MOST_MODULES} sets of weights")
        if self._compiles[owner] > MOST_VERSIONS:
            raise Error(f"its weights, sizes or numbers have changed {MOST_VERSIONS} times")
        roles, like = self._roles, self._results_of(arguments)
        tensors = tuple(arguments[i].detach() for i in roles.tensors)
        axes = tuple(dict.fromkeys(own, torch.export.Dim.AUTO) for own in roles.dynamic_axes)
        gpu = next((x.device.index for x in tensors if x.is_cuda), None)
        options = {"target": "host" if gpu is None else "cuda", **self._options}
        with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
            module = _OfTensors(self._graph, roles, arguments)
            path = export(module, tensors, (axes,) if any(axes) else None, Path(folder))
            model, _ = open_cached(path, options, threads=torch.get_num_threads(), device=gpu or 0)
        if (len(model.inputs), len(model.outputs)) != (len(tensors), len(like) - like.count(None)):
            raise Error("its export has other inputs or outputs")
        return _Version(roles.fixed(arguments), [arguments[i] for i in roles.weights], model, like)


def backend(
    graph: torch.fx.GraphModule,
    examples: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """`options` are those of `ingot.compile`. Every `mode` is the same."""
    if unknown := sorted(set(options or ()) - set(inspect.signature(_compile.compile).parameters)):
        raise Error(f"ingot has no option {unknown[0]!r}; it takes those of ingot.compile")
    return _CompiledGraph(graph, examples, options or {})
