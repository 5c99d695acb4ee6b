import contextlib
import pickle

import numpy as np
import pytest

import ingot
from ingot._dlpack import borrow
from ingot._tensors import input_memory

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

LOOKUP = """
    dims: {n: , rows: }
    inputs:
      table: {shape: [rows, 8], type: bf16}
      ids: {shape: [n], type: i64}
    nodes:
      found: {op: gather, inputs: [table, ids]}
      positive: {op: greater, inputs: [found, 0]}
    outputs: [found, positive]
"""


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="module")
def model(compiled, device):
    return ingot.load(compiled(LOOKUP, target="host" if device == "cpu" else "nvidia-h100"))


def test_tensors_give_tensors_on_their_device(model, device):
    wide = torch.randn(8, 50, device=device, dtype=torch.bfloat16, requires_grad=True)
    ids = torch.tensor([7, 3, -1, 0], device=device)[1:]
    for table in (wide.T, wide.T.contiguous()):
        outputs = model.run({"table": table, "ids": ids})
        assert torch.equal(outputs["found"], table[ids])
        assert torch.equal(outputs["positive"], table[ids] > 0)
    assert model.run({"table": wide.T, "ids": ids[:0]})["found"].shape == (0, 8)


def test_tensors_stay_resizable_and_show_that_they_were_written(digits):
    model, pixels = ingot.load(digits), torch.ones(2, 64)
    logits = model.run({"pixels": pixels})["logits"]
    assert model.run({"pixels": pixels}, {"logits": logits})["logits"]._version == 1
    assert (pixels.resize_(9, 64).shape, logits.resize_(9, 10).shape) == ((9, 64), (9, 10))


def test_tensors_are_not_copied(device):
    tensor = torch.ones(10, 3, device=device)[2:]
    assert input_memory("x", tensor, "float32").address == tensor.data_ptr()


def test_arrays_work_on_either_device_also_after_pickling(model):
    table = np.arange(80, dtype=np.float32).reshape(10, 8)
    found = pickle.loads(pickle.dumps(model)).run({"table": table, "ids": np.array([9, 2])})[
        "found"
    ]
    np.testing.assert_array_equal(found, table[[9, 2]], strict=True)


def test_a_bad_index_or_type_is_an_error(model, device):
    table = torch.zeros(4, 8, device=device, dtype=torch.bfloat16)
    with pytest.raises(ingot.Error, match="index 4 is out of range"):
        model.run({"table": table, "ids": torch.tensor([4], device=device)})
    with pytest.raises(ingot.Error, match=r"0.5 does not fit|bfloat16, but the model takes int64"):
        model.run({"table": table, "ids": table[0] + 0.5})


def test_bfloat16_on_the_host_is_converted(digits):
    pixels = torch.arange(64).reshape(1, 64) % 17
    model = ingot.load(digits)
    with pytest.warns(match="from bfloat16 to float32"):
        logits = model.run({"pixels": pixels.bfloat16()})["logits"]
    assert torch.equal(logits, model.run({"pixels": pixels.float()})["logits"])


@needs_gpu
@pytest.mark.parametrize("stream", ["Stream", "default_stream"])
def test_a_run_waits_for_the_stream_that_makes_its_input(compiled, stream):
    model = ingot.load(compiled(LOOKUP, target="nvidia-h100"))
    table, ids = torch.zeros(4, 8, device="cuda", dtype=torch.bfloat16), torch.tensor([1]).cuda()
    model.run({"table": table, "ids": ids})
    with torch.cuda.stream(getattr(torch.cuda, stream)()):
        torch.cuda._sleep(200_000_000)
        table.fill_(5)
        assert (model.run({"table": table, "ids": ids})["found"] == 5).all()


@needs_gpu
def test_a_cpu_model_refuses_a_tensor_on_the_gpu(digits):
    with pytest.raises(ingot.Error, match="is on GPU 0, but the model on the CPU"):
        ingot.load(digits).run({"pixels": torch.zeros(1, 64, device="cuda")})


def test_a_tensor_is_exported_while_its_gpu_is_current(monkeypatch):
    current = [0]

    @contextlib.contextmanager
    def switch(gpu):
        current.append(gpu)
        yield
        current.pop()

    class OnSecondGpu(torch.Tensor):
        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, **_):
            if current[-1] != 1:
                raise BufferError("Can't export tensors on a different CUDA device index")
            return torch.ones(3).__dlpack__()

    monkeypatch.setattr(torch.cuda, "device", switch)
    assert borrow(torch.ones(3).as_subclass(OnSecondGpu)).gpu == 1
    assert current == [0]
