"""An ONNX model that grows by random moves, with ONNX Runtime's answers for what it has so far."""

import multiprocessing
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Tensors = dict[str, Array]
Item = TypeVar("Item")
OPSETS = {"": 20, "com.microsoft": 1}


class UnfitMove(Exception):
    """ONNX Runtime refuses it, or its results are of no use."""


@dataclass(frozen=True)
class Value:
    name: str
    sample: Array  # At the first sizes.
    is_exact: bool  # No runtime rounds it, so it may decide a comparison or a rank.

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.sample.shape)


def typed(name: str, dtype: DTypeLike, shape: Sequence[int | str] | None = None) -> Any:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def answers(model: Any, inputs: Mapping[str, Array]) -> Tensors:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")  # Or 8-bit sums saturate.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [output.name for output in model.graph.output]
    return dict(zip(names, session.run(None, dict(inputs)), strict=True))


def model_of(graph: Any) -> Any:
    opsets = [helper.make_opsetid(*entry) for entry in OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


class Draft:
    """All names begin with the seed, so that drafts can be joined into one model."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.graph = helper.make_graph([], "draft", [], [])
        self.cases: list[Tensors] = [{}, {}]  # In the second, the dynamic sizes are others.
        self.values: list[Value] = []
        self._random, self._numbers = random.Random(seed), np.random.default_rng(seed)
        self._nodes, self._names = self.graph.node, 0

    def between(self, low: int, high: int) -> int:
        return self._random.randint(low, high)

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def one_of(self, *items: Item) -> Item:
        return self._random.choice(items)

    def chance(self, share: float = 0.5) -> bool:
        return self._random.random() < share

    def shuffled(self, count: int) -> list[int]:
        return self._random.sample(range(count), count)

    def name(self) -> str:
        self._names += 1
        return f"s{self.seed}_{self._names}"

    def numbers(self, shape: Sequence[int], dtype: DTypeLike, low: float, high: float) -> Array:
        """Floats are multiples of 1/64, so ties occur and small sums are exact."""
        steps = 64 if np.dtype(dtype).kind == "f" else 1
        drawn = self._numbers.integers(int(low * steps), int(high * steps), shape, endpoint=True)
        return np.array(drawn / steps).astype(dtype)

    def constant(self, elements: Any, dtype: DTypeLike = np.int64) -> str:
        self.graph.initializer.append(
            numpy_helper.from_array(np.array(elements, dtype), self.name())
        )
        return str(self.graph.initializer[-1].name)

    def weight(self, *shape: int) -> str:
        return self.constant(self.numbers(shape, np.float32, -0.5, 0.5), np.float32)

    def input(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = np.float32,
        between: tuple[float, float] = (-2, 2),
        may_change: Sequence[int] = (),
    ) -> Value:
        name = self.name()
        changing = [axis for axis in may_change if self.chance()]
        sizes = [f"{name}_{axis}" if axis in changing else n for axis, n in enumerate(shape)]
        self.graph.input.append(typed(name, dtype, sizes))
        others = [n + self.between(1, 5) * (axis in changing) for axis, n in enumerate(shape)]
        for case, extents in zip(self.cases, (shape, others), strict=True):
            case[name] = self.numbers(extents, dtype, *between)
        return Value(name, self.cases[0][name], is_exact=True)

    def floats(self, *ranks: int, exact: bool = False) -> Value:
        """An earlier result if one fits, or else an input."""
        fitting = [
            x
            for x in self.values
            if x.sample.dtype == np.float32 and x.sample.ndim in ranks and x.sample.size
            if x.is_exact or not exact
        ]
        if fitting and self.chance(0.85):
            return self.one_of(*fitting)
        rank = self.one_of(*ranks)
        shape = self.several(rank, 1, 9 if rank < 5 else 5)
        if rank > 2:
            shape[:2] = self.between(1, 2), self.one_of(1, 3, 4, 8, 18, 32)
        return self.input(shape, may_change=[axis for axis in range(rank) if axis != 1])

    def nodes(self, op: str, inputs: Sequence[Value | str], count: int, **fields: Any) -> list[str]:
        domain, _, op = op.rpartition(".")
        names = [x.name if isinstance(x, Value) else x for x in inputs]
        outputs = [self.name() for _ in range(count)]
        self._nodes.append(helper.make_node(op, names, outputs, domain=domain, **fields))
        return outputs

    def node(self, op: str, *inputs: Value | str, **fields: Any) -> str:
        return self.nodes(op, inputs, 1, **fields)[0]

    @contextmanager
    def body(self, *inputs: tuple[str, DTypeLike, Sequence[int] | None]) -> Iterator[Any]:
        """Nodes go into this graph for a while."""
        graph = helper.make_graph([], self.name(), [typed(*info) for info in inputs], [])
        outer, self._nodes = self._nodes, graph.node
        try:
            yield graph
        finally:
            self._nodes = outer

    def keep(self, *names: str, exact: bool = False) -> None:
        """Makes them outputs, and operands of later moves."""
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        # Some sizes crash ONNX Runtime.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
            try:
                first, second = child.map(answers, [model_of(self.graph)] * 2, self.cases)
            except Exception as error:
                raise UnfitMove from error
        for name in names:
            if not all(
                np.isfinite(y).all() and y.size < 50000 for y in (first[name], second[name])
            ):
                raise UnfitMove
            self.values.append(Value(name, first[name], exact))

    def attempt(self, move: Callable[["Draft"], None]) -> bool:
        """An unfit move leaves no trace."""
        graph, cases, values = (
            self.graph.SerializeToString(),
            [*map(dict, self.cases)],
            self.values[:],
        )
        try:
            move(self)
        except UnfitMove:
            self.graph.ParseFromString(graph)
            self._nodes, self.cases, self.values = self.graph.node, cases, values
            return False
        return True
