import gc
import multiprocessing
import pickle
import shutil
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import DIGITS

import ingot

PIXELS, LABELS = np.load(DIGITS / "inputs" / "pixels.npy"), np.load(DIGITS / "labels.npy")

SCALED = """
    dims: {n: }
    inputs: {x: {shape: [n, 2], type: %s}}
    nodes: {y: {op: mul, inputs: [x, %d]}}
    outputs: [y]
"""


def right_answers(model):
    return (model.run({"pixels": PIXELS})["digit"] == LABELS).sum()


def test_the_trained_example_is_right(digits):
    model = ingot.load(digits)
    assert right_answers(model) == 444
    assert model.inputs == (ingot.TensorInfo("pixels", "float32", ("batch", 64)),)
    assert model.run({"pixels": PIXELS[:0]})["logits"].shape == (0, 10)


def test_options_reach_the_compiler(tmp_path):
    folder = ingot.compile(DIGITS / "model.yaml", tmp_path, dims={"batch": (1, 8)}, name="small")
    assert (folder / "libsmall.so").exists()
    with pytest.raises(ingot.Error, match="batch = 450, but the model takes 1 to 8"):
        right_answers(ingot.load(folder))
    with pytest.raises(ingot.Error, match="no dimension 'btach'"):
        ingot.compile(DIGITS / "model.yaml", tmp_path, dims={"btach": 1})
    with pytest.raises(ingot.Error, match=r"-absent\.onnx: No such file"):
        ingot.compile("-absent.onnx", tmp_path)


def test_untidy_arrays_work(digits):
    model = ingot.load(digits)
    want = model.run({"pixels": PIXELS})["logits"]
    read_only = PIXELS.copy()
    read_only.flags.writeable = False
    for same in (np.asfortranarray(PIXELS), np.repeat(PIXELS, 2, 1)[:, ::2], read_only):
        assert (model.run({"pixels": same})["logits"] == want).all()
    for other in (PIXELS.astype(np.float64), PIXELS.astype(">f4"), PIXELS.tolist()):
        with pytest.warns(UserWarning, match="'pixels' is converted") as notices:
            assert (model.run({"pixels": other})["logits"] == want).all()
        assert notices[0].filename == __file__


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, r"takes the inputs \['pixels'\]"),
        ({"pixels": PIXELS, "more": PIXELS}, "'more'"),
        ({"pixels": PIXELS[:, :63]}, "size 63 on axis 1"),
        ({"pixels": PIXELS[0, 0]}, "has rank 0"),
        ({"pixels": np.full((1, 64), 1e300)}, "1e\\+300 does not fit float32"),
        ({"pixels": "text"}, "it holds <U4"),
    ],
)
def test_bad_inputs_are_refused(digits, inputs, cause):
    with pytest.raises(ingot.Error, match=cause):
        ingot.load(digits).run(inputs)


def test_integers_must_fit(compiled):
    model = ingot.load(compiled(SCALED % ("i32", 2)))
    for unfit in (2**31, 0.5):
        with pytest.raises(ingot.Error, match="does not fit int32"):
            model.run({"x": np.array([[1, unfit]])})


def test_bfloat16_passes_as_float32(compiled):
    model = ingot.load(compiled(SCALED % ("bf16", 2)))
    got = model.run({"x": np.float32([[1 + 2**-8, 1 + 3 * 2**-8], [np.nan, -np.inf]])})["y"]
    np.testing.assert_array_equal(got, np.float32([[2, 2 + 2**-5], [np.nan, -np.inf]]), strict=True)


def test_a_damaged_artifact_is_refused(digits, tmp_path):
    with pytest.raises(ingot.Error, match=r"not a whole artifact: manifest\.json"):
        ingot.load(tmp_path)
    copy = shutil.copytree(digits, tmp_path / "copy")
    (copy / "model.weights").unlink()
    with pytest.raises(ingot.Error, match="cannot load the weights"):
        ingot.load(copy)
    (copy / "libmodel.so").write_bytes((digits / "libmodel.so").read_bytes()[:5000])
    with pytest.raises(ingot.Error, match="truncated"):
        ingot.load(copy)
    (copy / "manifest.json").write_text("[]")
    with pytest.raises(ingot.Error, match="damaged"):
        ingot.load(copy)


def test_a_new_compile_is_seen_while_the_old_is_loaded(compiled):
    folder = compiled(SCALED % ("f32", 2))
    old = ingot.load(folder)
    source = folder.with_name("model.yaml")
    source.write_text(source.read_text().replace("x, 2", "x, 3"))
    new = ingot.load(ingot.compile(source, folder))
    ones = {"x": np.ones((1, 2), np.float32)}
    assert [m.run(ones)["y"][0, 0] for m in (old, new, pickle.loads(pickle.dumps(old)))] == [
        2,
        3,
        2,
    ]


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_pickle_runs_in_another_process_without_the_folder(digits, tmp_path, method):
    model = ingot.load(shutil.copytree(digits, tmp_path / "copy"), threads=2)
    shutil.rmtree(tmp_path / "copy")
    assert right_answers(model) == 444
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(right_answers, [pickle.loads(pickle.dumps(model))]) == 444


def test_threads_share_a_model(digits):
    model = ingot.load(digits, threads=1)

    def logits(count):
        return model.run({"pixels": PIXELS[:count]})["logits"].tobytes()

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(logits, range(450))) == list(map(logits, range(450)))


def test_a_run_releases_the_gil(compiled):
    text = """
        dims: {n: }
        inputs: {x: {shape: [n, n]}}
        nodes: {y: {op: matmul, inputs: [x, x]}}
        outputs: [y]
    """
    model, x = ingot.load(compiled(text), threads=1), np.ones((2000, 2000), np.float32)
    done = threading.Event()

    def keep_writing():
        while not done.is_set():
            x[:, 0] += 1
            time.sleep(0)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    y = model.run({"x": x})["y"]
    done.set()
    writer.join()
    # The result's elements can differ this much only if Python ran during the call.
    assert len(np.unique(y[:, 1:])) > 2


def test_arrays_are_not_copied(digits):
    model, many = ingot.load(digits), np.tile(PIXELS, (40, 1))
    tracemalloc.start()
    model.run({"pixels": many})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.nbytes / 2


def test_a_dropped_model_frees_its_library_and_threads(digits):
    def usage():
        gc.collect()
        maps = Path("/proc/self/maps").read_text().count("libmodel.so")
        return maps, *(len(list(Path("/proc/self", part).iterdir())) for part in ("task", "fd"))

    before = usage()
    for _ in range(20):
        assert right_answers(ingot.load(digits, threads=3)) == 444
    assert usage() == before


def test_an_input_with_an_initializer_takes_no_value(tmp_path):
    from onnx import parser, save

    text = """<ir_version: 9, opset_import: ["": 18]>
        scale (float[2] x, float gain) => (float[2] y) <float gain = {3}> { y = Mul(x, gain) }"""
    save(parser.parse_model(text), tmp_path / "model.onnx")
    model = ingot.load(ingot.compile(tmp_path / "model.onnx", tmp_path / "out"))
    x = np.array([1, 2], np.float32)
    assert model.run({"x": x})["y"].tolist() == [3, 6]
    with pytest.raises(ingot.Error, match="'gain' has an initializer"):
        model.run({"x": x, "gain": np.float32(5)})


def test_a_split_dimension_takes_two_sizes(tmp_path):
    from onnx import parser, save

    text = """<ir_version: 9, opset_import: ["": 18]>
        join (float[n] a, float[n] b) => (float[m] y) { y = Concat<axis = 0>(a, b) }"""
    save(parser.parse_model(text), tmp_path / "model.onnx")
    model = ingot.load(ingot.compile(tmp_path / "model.onnx", tmp_path / "out", split_dims=["n"]))
    inputs = {"a": np.array([1], np.float32), "b": np.array([2, 3], np.float32)}
    assert model.run(inputs)["y"].tolist() == [1, 2, 3]


AFFINE = """
    inputs: {x: {shape: [2]}}
    weights: {gain: {values: [1, 1]}}
    nodes: {y: {op: mul, inputs: [x, gain]}, other: {op: relu, inputs: [x]}}
    outputs: [y, other]
"""


def test_a_server_switches_to_new_weights_with_no_failed_request(compiled, tmp_path):
    folder = compiled(AFFINE, replaceable=True, keep=["y"])
    x, serving = np.ones(2, np.float32), [ingot.load(folder, threads=1)]
    stop, answered = threading.Event(), [set() for _ in range(3)]

    def client(seen):
        while not stop.is_set():
            first, second = serving[0].run({"x": x})["y"]
            assert first == second
            seen.add(first)

    with ThreadPoolExecutor(len(answered)) as pool:
        clients = [pool.submit(client, seen) for seen in answered]
        try:
            for gain in (2, 3, 4):
                np.savez(tmp_path / "new.npz", gain=np.full(2, gain, np.float32))
                new = ingot.replace_weights(folder, tmp_path / "new.npz", tmp_path / "new")
                old, serving[0] = (
                    serving[0],
                    ingot.load(folder, threads=1, weights=new / "model.weights"),
                )
                assert old.run({"x": x})["y"][0] == gain - 1
                while not all(gain in seen for seen in answered) and not any(
                    c.done() for c in clients
                ):
                    time.sleep(0.001)
        finally:
            stop.set()
        for finished in clients:
            finished.result()
    assert all({2, 3, 4} <= seen <= {1, 2, 3, 4} for seen in answered)
    assert list(pickle.loads(pickle.dumps(serving[0])).run({"x": x})["y"]) == [4, 4]


def test_weights_of_another_library_are_refused(compiled, digits):
    folder = compiled(AFFINE, replaceable=True, last={"y": 0})
    assert ingot.load(folder).outputs[0].shape == (1,)
    with pytest.raises(ingot.Error, match="belongs to another library"):
        ingot.load(folder, weights=digits / "model.weights")
    with pytest.raises(ingot.Error, match="No such file"):
        ingot.load(folder, weights="nowhere.weights")


def test_narrow_types_and_shapes_that_depend_on_data(compiled):
    model = ingot.load(
        compiled("""
            inputs: {boxes: {shape: [1, 3, 4], type: u8}, scores: {shape: [1, 1, 3]}}
            nodes:
              corners: {op: cast, inputs: boxes, type: f32}
              kept:
                {op: non_max_suppression, inputs: [corners, scores, 0.5, 0.1], most_per_class: 9}
              doubled: {op: add, inputs: [boxes, boxes]}
            outputs: [kept, doubled]
        """)
    )
    boxes = np.array([[[0, 0, 9, 9], [0, 0, 9, 8], [100, 100, 200, 200]]], np.uint8)
    found = model.run({"boxes": boxes, "scores": np.array([[[0.6, 0.7, 0.2]]], np.float32)})
    assert found["kept"].tolist() == [[0, 0, 1], [0, 0, 2]]
    assert found["doubled"].dtype == np.uint8
    assert np.array_equal(found["doubled"], boxes + boxes)
    nothing = model.run({"boxes": boxes, "scores": np.zeros((1, 1, 3), np.float32)})
    assert nothing["kept"].shape == (0, 3)


def test_a_loop_without_end_can_be_stopped(tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """
        <ir_version: 8, opset_import: ["": 18]>
        count (int64 turns, float x) => (float y) {
          y = Loop (turns, , x)
            <body = step (int64 i, bool c, float a) => (bool c, float b) { b = Neg(a) }>
        }
    """
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    model = ingot.load(ingot.compile(tmp_path / "model.onnx", tmp_path / "out"))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(model.run, {"turns": np.array(2**62), "x": np.array(1, np.float32)})
        while not run.done():
            model.stop()
    with pytest.raises(ingot.Error, match="stopped"):
        run.result()
    assert model.run({"turns": np.array(3), "x": np.array(1, np.float32)})["y"] == -1
