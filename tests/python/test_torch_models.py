"""From PyTorch modules, by `ingot.compile` and by `torch.compile`."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import ingot

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
from ingot._torch_backend import backend  # noqa: E402
from ingot._torch_export import export  # noqa: E402

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
pytestmark = pytest.mark.filterwarnings("error:ingot leaves")


class Scorer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(6, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(), torch.nn.GELU()
        )
        self.layers[1].running_mean.normal_()

    def forward(self, x, shift):
        y = self.layers(x) + shift
        return {"scores": y.reshape(x.shape[0] * 2, 4), "best": y.argmax(-1), "nothing": None}


def assert_same(got, want):
    for name in ("scores", "best"):
        torch.testing.assert_close(got[name], want[name], rtol=1e-4, atol=1e-4)


def test_the_released_client(tmp_path, monkeypatch):
    if "ingot" not in torch.compiler.list_backends():  # Only an installed package has its name.
        torch._dynamo.register_backend(backend, "ingot")
    monkeypatch.setattr("sys.argv", ["", str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[1] / "compatibility/clients/from_torch.py"))


def test_a_module_compiles_as_in_eval_mode(tmp_path):
    module, shift = Scorer(), torch.randn(8)
    examples, axes = (torch.randn(3, 6), shift), {"x": {0: "batch"}}
    model = ingot.load(
        ingot.compile(module, tmp_path, example_inputs=examples, dynamic_shapes=axes)
    )
    assert module.training
    assert model.inputs[0] == ingot.TensorInfo("x", "float32", ("batch", 6))
    inputs = {"x": torch.randn(50, 6), "shift": shift}
    assert_same(model.run(inputs), module.eval()(**inputs))


class Branching(torch.nn.Module):
    def __init__(self, holds):
        super().__init__()
        self.holds = holds
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, x, counts=False):
        if counts:
            self.calls += 1
        return x * 2 if self.holds(x.shape[0]) else x * 3


@pytest.mark.filterwarnings("error:PyTorch traced")
def test_a_branch_on_a_size_and_a_changing_buffer_are_warned_of(tmp_path):
    x, axes = torch.ones(4), {"x": {0: "n"}}
    with pytest.warns(match=r"Mod\(n, 4\).* fails for n = 5"):
        export(Branching(lambda n: n % 4 == 0), {"x": x, "counts": False}, axes, tmp_path, {})
    small = Branching(lambda n: n < 7)
    with pytest.warns(match="n <= 6, which fails for n = 7"):
        export(small, x, axes, tmp_path, {})
    with pytest.warns(match="changes its buffer 'calls'"):
        export(small, (x, True), axes, tmp_path, {"n": (1, 6)})
    assert small.calls == 0


def test_the_backend_keeps_the_order_of_axes_and_serves_many_modules(monkeypatch):
    torch.compiler.reset()
    monkeypatch.setattr("ingot._torch_backend.MOST_VERSIONS", 1)
    x = torch.randn(1, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    for module in [torch.nn.PReLU(3, gain) for gain in (0.5, 2.0)]:
        got = torch.compile(module, backend=backend)(x)
        torch.testing.assert_close(got, module(x), check_stride=True)


def test_what_cannot_be_exported_is_named(tmp_path):
    with pytest.raises(ingot.Error, match="needs example_inputs"):
        ingot.compile(Scorer(), tmp_path)
    with pytest.raises(ingot.Error, match="missing 1 required positional argument: 'shift'"):
        ingot.compile(Scorer(), tmp_path, example_inputs=torch.ones(3, 6))
    with pytest.raises(ingot.Error, match="not ndarray"):
        ingot.compile(np.ones(3), tmp_path)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_backend_follows_sizes_and_weights(device):
    torch.compiler.reset()
    first, second = (Scorer().eval().to(device) for _ in range(2))
    shift = torch.randn(8, device=device)

    def check(module, rows):
        x = torch.randn(rows, 6, device=device)
        got = torch.compile(module, backend=backend, dynamic=True)(x, shift)
        assert_same(got, module(x, shift))
        return got["scores"]

    check(first, 3)
    check(first, 40)
    check(second, 5)
    variance = first.layers[1].running_var
    (variance.data if device == "cpu" else variance).mul_(4)
    with pytest.raises(ingot.Error, match="no gradient"):
        check(first, 5).sum().backward()


def test_a_graph_that_changes_its_input_stays_with_pytorch():
    x = torch.ones(3)
    with pytest.warns(match="changes an input"):
        y = torch.compile(lambda x: x.add_(1) * 2, backend=backend)(x)
    assert (x.tolist(), y.tolist()) == ([2] * 3, [4] * 3)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: x.view(-1), "view of an input"),
        (lambda x: torch.randn_like(x) + x, "random numbers"),
        (lambda x: x.double() * 0.1, "float64"),
    ],
)
def test_so_does_one_that_a_library_would_compute_otherwise(function, cause):
    with pytest.warns(match=cause):
        torch.compile(function, backend=backend)(torch.ones(3, 2))
