"""Outputs of the caller's, and tensors of other libraries."""

import ml_dtypes
import numpy as np
import pytest

import ingot
from ingot._runner import Runner

BOTH = """
    dims: {n: }
    inputs: {x: {shape: [n, 2], type: %s}}
    nodes: {y: {op: mul, inputs: [x, 2]}, z: {op: neg, inputs: [x]}}
    outputs: [y, z]
"""
X = np.arange(6, dtype=np.float32).reshape(3, 2)


class Foreign:
    """Speaks only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Unversioned(Foreign):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.fixture(scope="module")
def model(compiled):
    return ingot.load(compiled(BOTH % "f32"))


def test_plain_arrays_take_the_short_way(model, monkeypatch):
    monkeypatch.delattr(Runner, "_run_any")
    y = np.empty_like(X)
    assert (model.run({"x": X})["z"] == -X).all()
    assert model.run({"x": X}, {"y": y})["y"] is y
    with pytest.raises(ingot.Error, match="size 3 on axis 1"):
        model.run({"x": X.reshape(2, 3)})


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_outputs_are_written_in_place(model, wrap):
    y = np.zeros_like(X)
    for runner in (model, model.session()):
        given = wrap(y)
        results = runner.run({"x": X}, {"y": given})
        assert results["y"] is given
        assert (y == 2 * X).all()
        assert (results["z"] == -X).all()
        y[:] = 0


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (
            {"y": np.zeros((2, 3), np.float32)},
            r"float32\[2, 3\], but the model gives float32\[3, 2\]",
        ),
        ({"y": np.zeros((3, 2))}, "it is float64"),
        ({"y": np.zeros((3, 2), ">f4")}, "it is >f4"),
        ({"y": np.zeros((2, 3), np.float32).T}, "not contiguous"),
        ({"y": read_only(X.copy())}, "read-only"),
        ({"y": Foreign(read_only(X.copy()))}, "read-only"),
        ({"y": X}, "overlaps"),
        (dict.fromkeys("yz", X.copy()), "overlaps"),
        ({"y": [0]}, "it is a list"),
        ({"w": X.copy()}, "no output 'w'"),
    ],
)
def test_bad_outputs_are_refused(model, outputs, cause):
    with pytest.raises(ingot.Error, match=cause):
        model.run({"x": X}, outputs)
    assert X.ravel().tolist() == list(range(6))


def test_dlpack_of_any_age_is_read(model):
    for x in (Foreign(read_only(X.copy())), Unversioned(X)):
        assert (model.run({"x": x})["y"] == 2 * X).all()


def test_bfloat16_arrays(compiled, model):
    halves, x = ingot.load(compiled(BOTH % "bf16")), X.astype(ml_dtypes.bfloat16)
    y = np.empty_like(x)
    assert (halves.run({"x": x[::-1]}, {"y": y})["z"] == -X[::-1]).all()
    assert (y == 2 * X[::-1]).all()
    with pytest.warns(match="from bfloat16 to float32"):
        assert (model.run({"x": x})["z"] == -X).all()
