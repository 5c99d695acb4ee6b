import copy
import gc

import numpy as np
import pytest

import ingot

KEEPER = """
    dims: {new: , old: }
    inputs: {x: {shape: [new]}, past: {shape: [old]}}
    nodes:
      present: {op: concat, inputs: [past, x], axis: 0}
      total: {op: sum, inputs: present}
    outputs: [total, present]
"""


@pytest.fixture(scope="module")
def keeper(compiled):
    return compiled(KEEPER, state="auto")


def total(runner, *values):
    return runner.run({"x": np.array(values, np.float32)})["total"]


def test_a_session_keeps_the_state_and_the_model_does_not(keeper):
    model = ingot.load(keeper)
    assert model.states == (ingot.TensorInfo("past", "float32", ("old",)),)
    assert [total(model, 1), total(model, 2)] == [1, 2]
    session, fork = model.session(), model.session()
    del model
    gc.collect()
    session.reserve(1000)
    assert [total(session, 1, 2), total(session, 4), session.length] == [3, 7, 3]
    session.rewind(1)
    fork.set_state(session.get_state())
    session.reset()
    assert [total(session, 8), total(fork, 8)] == [8, 9]


def test_mistakes_leave_the_state(keeper):
    session = ingot.load(keeper).session()
    total(session, 5)
    for mistake, cause in (
        (lambda: session.rewind(2), "hold 1"),
        (lambda: copy.copy(session), "get_state"),
        (lambda: session.rewind(-1), "no number of positions"),
        (lambda: session.set_state({"other": np.zeros(1)}), "no state 'other'"),
        (lambda: session.set_state({"past": np.zeros((1, 1), np.float32)}), "rank"),
        (lambda: session.run({"x": np.zeros(1), "past": np.zeros(1)}), "is a state"),
    ):
        with pytest.raises(ingot.Error, match=cause):
            mistake()
    assert session.get_state()["past"].tolist() == [5]
