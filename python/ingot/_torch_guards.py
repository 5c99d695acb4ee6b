"""The conditions on sizes under which PyTorch traced a module, and which its ONNX file lacks."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy
import torch

Bounds = Mapping[str, int | tuple[int, int]]


def _named_sizes(program: Any) -> dict[str, torch.SymInt]:
    """The dynamic sizes of the inputs, by their names in the file."""
    traced = program.exported_program
    examples = [
        node.meta["val"]
        for node in traced.graph.nodes
        if node.name in traced.graph_signature.user_inputs and torch.is_tensor(node.meta.get("val"))
    ]
    return {
        str(name): size
        for port, example in zip(program.model.graph.inputs, examples, strict=False)
        for name, size in zip(port.shape, example.shape, strict=False)
        if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol
    }


def _conditions(program: Any, environment: Any) -> list[Any]:
    found = {one.expr for group in environment.deferred_runtime_asserts.values() for one in group}
    found |= {guard.expr for guard in environment.guards}
    for symbol, span in program.exported_program.range_constraints.items():
        found |= {symbol >= span.lower, symbol <= span.upper}
    return sorted(found, key=lambda condition: (len(str(condition)), str(condition)))


def _sizes_near(example: int, bounds: int | tuple[int, int]) -> Iterator[int]:
    """PyTorch assumes of most sizes that they are not 0 or 1, though nothing depends on it."""
    least, most = (bounds, bounds) if isinstance(bounds, int) else bounds
    near = (
        example + 1,
        example + 2,
        example + 3,
        example - 1,
        example // 2,
        2 * example,
        64 * example,
    )
    return (size for size in (min(max(n, least), most) for n in near) if size > 1)


def broken_assumption(program: Any, dims: Bounds) -> str | None:
    """The shortest condition that fails near the example's sizes and within `dims`, and where."""
    sizes = _named_sizes(program)
    if not sizes:
        return None
    example = {size.node.expr: sympy.Integer(size.node.hint) for size in sizes.values()}
    names = {size.node.expr: sympy.Symbol(name) for name, size in sizes.items()}
    for condition in _conditions(program, next(iter(sizes.values())).node.shape_env):
        for symbol, name in names.items():
            if symbol not in condition.free_symbols:
                continue
            for size in _sizes_near(int(example[symbol]), dims.get(str(name), (0, 1 << 48))):
                try:
                    holds = condition.xreplace(example | {symbol: sympy.Integer(size)})
                except ZeroDivisionError:  # The module itself takes no such size.
                    continue
                if holds == sympy.false:
                    return f"{condition.xreplace(names)}, which fails for {name} = {size}"
    return None
