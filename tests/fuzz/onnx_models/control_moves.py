"""Moves with branches, loops and recurrent layers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from draft import Draft, typed


def step(d: Draft, x: str, outer: str, depth: int) -> str:
    """Something of the shape of x, made of it and of a value of that shape from further out."""
    kind = d.between(0, 3 if depth > 1 else 6)
    if kind == 0:
        return d.node("Tanh", d.node(d.one_of("Add", "Mul", "Sub"), x, outer))
    if kind == 1:
        return d.node("Add", d.node("Softmax", x, axis=d.one_of(0, -1)), d.weight(1))
    if kind == 2:
        return d.node("Sub", outer, d.node("ReduceMean", x, d.constant([d.one_of(0, -1)])))
    if kind == 3:
        return d.node("Slice", x, *(d.constant([n]) for n in (-1, -9999, d.one_of(0, -1), -1)))
    if kind == 4:
        return step(d, step(d, x, outer, depth + 1), x, depth + 1)
    return either(d, x, outer, depth + 1) if kind == 5 else repeated(d, x, outer, depth + 1)[0]


def condition(d: Draft, x: str) -> str:
    if d.chance():
        return d.input([], np.bool_, (0, 1)).name
    size = d.node("Gather", d.node("Shape", x), d.constant(d.one_of(0, -1)))
    return d.node("Less", size, d.constant(d.between(2, 9)))


def either(d: Draft, x: str, outer: str, depth: int, may_grow: bool = False) -> str:
    branches = {}
    for side in ("then_branch", "else_branch"):
        with d.body() as branches[side]:
            y = step(d, x, outer, depth)
            y = d.node("Concat", y, x, axis=0) if may_grow and d.chance() else y
            branches[side].output.append(typed(y, np.float32))
    return d.node("If", condition(d, x), **branches)


def repeated(d: Draft, x: str, outer: str, depth: int, may_grow: bool = False) -> list[str]:
    """The last value, and the sum of each turn's."""
    turn, going, carried = d.name(), d.name(), d.name()
    with d.body((turn, np.int64, []), (going, np.bool_, []), (carried, np.float32, None)) as body:
        if may_grow:
            y = d.node("Concat", d.node("Sin", carried), step(d, x, outer, depth), axis=0)
        else:
            y = step(d, carried, outer, depth)
        goes_on = d.node("Less", turn, d.input([], np.int64, (0, 4)))
        total = d.node("ReduceSum", d.node("Abs", y), keepdims=0)
        body.output.extend(
            [typed(goes_on, np.bool_, []), typed(y, np.float32), typed(total, np.float32, [])]
        )
    limit = d.one_of("", d.constant(d.between(1, 3)), d.input([], np.int64, (0, 4)).name)
    return d.nodes("Loop", [limit, d.constant(True, np.bool_), x], 2, body=body)


def branch(d: Draft) -> None:
    x = d.floats(1, 2, 3, 4).name
    d.keep(either(d, x, d.node("Cos", x), 0, may_grow=True))


def loop(d: Draft) -> None:
    x = d.floats(1, 2, 3).name
    d.keep(*repeated(d, x, d.node("Cos", x), 0, may_grow=d.chance(0.3)))


def scan(d: Draft) -> None:
    x, axis = d.floats(2, 3), d.between(0, 1)
    state, row = d.name(), d.name()
    with d.body((state, np.float32, None), (row, np.float32, None)) as body:
        y = step(d, d.node("Add", state, row), row, 1)
        body.output.extend(typed(name, np.float32) for name in (y, d.node("Neg", y)))
    first = d.node("ReduceMax", x, d.constant([axis]), keepdims=0)
    fields = {
        "scan_input_axes": [axis],
        "scan_input_directions": [d.between(0, 1)],
        "scan_output_axes": [d.between(0, 1)],
        "scan_output_directions": [d.between(0, 1)],
    }
    d.keep(*d.nodes("Scan", [first, x], 2, body=body, num_scan_inputs=1, **fields))


def recurrent(d: Draft) -> None:
    op, gates = d.one_of(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    x, hidden = d.floats(3), d.one_of(1, 5, 16, 33)
    direction = d.one_of("forward", "reverse", "bidirectional")
    ways, (length, batch, inputs) = 1 + (direction == "bidirectional"), x.shape
    optional: list[Callable[[], str]] = [
        lambda: d.weight(ways, 2 * gates * hidden),
        lambda: d.input([batch], np.int32, (1, length)).name,
        lambda: d.input([ways, batch, hidden]).name,
    ]
    fields: dict[str, Any] = {"hidden_size": hidden, "direction": direction}
    if op == "LSTM":
        optional += [optional[-1], lambda: d.weight(ways, 3 * hidden)]
    if op == "GRU":
        fields["linear_before_reset"] = d.between(0, 1)
    operands = [
        x.name,
        d.weight(ways, gates * hidden, inputs),
        d.weight(ways, gates * hidden, hidden),
    ]
    operands += [make() if d.chance(0.4) else "" for make in optional]
    d.keep(*d.nodes(op, operands, 3 if op == "LSTM" else 2, **fields))


MOVES = (branch, loop, scan, recurrent)
