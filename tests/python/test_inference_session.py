"""A program for ONNX Runtime, with one import changed."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import DIGITS

import ingot as ort
from ingot._program import program

JOIN = """<ir_version: 9, opset_import: ["": 18], producer_name: "pen", model_version: 7,
           metadata_props: ["letters": "äb"]>
    join (int32[n] a, int32[n] b, float[?, 2] c) => (int32[m] y, float[?, 2] z) {
      y = Concat<axis = 0>(a, b)
      z = Neg(c)
    }"""


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """The cached models, beside the objects of all tests."""
    from ingot import _model_cache

    monkeypatch.setattr(_model_cache, "_cache_folder", lambda: tmp_path / "models")
    return lambda: sorted((tmp_path / "models").iterdir())


def save_scaling(path, gain):
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 18]>
        scale (float[1024] x) => (float[1024] y) { y = Mul(x, gain) }""")
    model.graph.initializer.append(
        onnx.numpy_helper.from_array(gain + np.arange(1024, dtype="f"), "gain")
    )
    path.with_suffix(".data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=path.with_suffix(".data").name)
    return path


def first_gain(path):
    return ort.InferenceSession(path).run(None, {"x": np.ones(1024, np.float32)})[0][0]


def test_the_released_client(tmp_path):
    client = Path(__file__).parents[1] / "compatibility" / "clients" / "drop_in.py"
    subprocess.run([sys.executable, client, DIGITS, tmp_path], check=True)


def test_the_released_client_of_the_settings():
    client = Path(__file__).parents[1] / "compatibility" / "clients" / "drop_in_settings.py"
    subprocess.run([sys.executable, client, DIGITS], check=True)
    assert ort.__version__ in subprocess.check_output([program(), "--version"], text=True).split()


@pytest.mark.skipif(shutil.which("nvidia-smi"), reason="there is a GPU")
def test_without_a_gpu_it_falls_back_to_the_cpu():
    assert (ort.get_device(), ort.get_available_providers()) == ("CPU", ["CPUExecutionProvider"])
    with pytest.warns(match="runs on the CPU"):
        session = ort.InferenceSession(DIGITS / "model.onnx", providers=["CUDAExecutionProvider"])
    assert session.get_providers() == ["CPUExecutionProvider"]


def test_outputs_that_declare_nothing_and_a_scalar_in_a_list():
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 18]>
        scale (float[n, 3] x, float gain) => (float y) { y = Mul(x, gain) }""")
    model.graph.output[0].ClearField("type")
    session = ort.InferenceSession(model.SerializeToString())
    assert session.get_outputs() == [ort.NodeArg("y", "tensor(float)", ["n", 3])]
    assert session.run(None, {"x": [[1, 2, 3]], "gain": [2]})[0].tolist() == [[2, 4, 6]]
    with pytest.raises(ort.Error, match="in a list"):
        session.run("y", {})


def test_a_bad_model_is_named_as_the_caller_gave_it(tmp_path):
    for name, cause in (("net.bin", "net.bin: .*damaged"), ("net.ort", "the .onnx file")):
        (tmp_path / name).write_bytes(b"\xff" * 9)
        with pytest.raises(ort.Error, match=cause):
            ort.InferenceSession(tmp_path / name)


@pytest.mark.filterwarnings("error")
def test_bytes_lists_metadata_and_one_name_for_two_sizes(entries):
    session = ort.InferenceSession(onnx.parser.parse_model(JOIN).SerializeToString())
    about = session.get_modelmeta()
    assert (about.producer_name, about.graph_name, about.version) == ("pen", "join", 7)
    assert about.custom_metadata_map == {"letters": "äb"}
    assert [port.shape for port in session.get_outputs()] == [["m"], [None, 2]]
    assert session.run(["y"], {"a": [1], "b": [2, 3], "c": [[1, 2]]})[0].tolist() == [1, 2, 3]
    with pytest.raises(ort.Error, match="takes the inputs"):
        session.run(None, {"a": [1]})
    with pytest.raises(ort.Error, match="no output 'w'"):
        session.run(["w"], {"a": [1], "b": [2], "c": [[1, 2]]})


def test_a_model_is_compiled_once_and_again_when_its_data_changes(entries, tmp_path):
    path = save_scaling(tmp_path / "model.onnx", 2)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(first_gain, [path] * 3)) == [2, 2, 2]
    (entry,) = entries()
    library = entry / "artifact" / "libmodel.so"
    inode = library.stat().st_ino
    assert first_gain(shutil.copy(path, tmp_path / "copy.bin")) == 2
    assert (entries(), library.stat().st_ino) == ([entry], inode)
    library.write_bytes(b"damaged")
    assert first_gain(path) == 2
    assert first_gain(save_scaling(path, 3)) == 3


def test_the_cache_is_bounded(entries, tmp_path, monkeypatch):
    monkeypatch.setenv("INGOT_MODEL_CACHE_MB", "1")
    for gain in range(4):
        assert first_gain(save_scaling(tmp_path / "model.onnx", gain)) == gain
    assert 0 < len(entries()) < 4
    monkeypatch.setenv("INGOT_MODEL_CACHE_MB", "0")
    assert first_gain(save_scaling(tmp_path / "model.onnx", 5)) == 5
    assert entries() == []


def test_bad_models_are_named(entries, tmp_path):
    with pytest.raises(ort.Error, match=r"absent\.onnx: No such file"):
        ort.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(ort.Error, match="not an ONNX model"):
        ort.InferenceSession(b"\xff" * 9)


def test_a_model_that_changes_during_its_compile_is_not_kept(entries, tmp_path, monkeypatch):
    path = save_scaling(tmp_path / "model.onnx", 2)

    def compile_another(*arguments, **options):
        save_scaling(path, 3)
        return ort.compile(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("ingot._model_cache.compile", compile_another)
        with pytest.raises(ort.Error, match="changed while"):
            first_gain(path)
    assert first_gain(save_scaling(path, 2)) == 2
