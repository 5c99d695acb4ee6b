#!/usr/bin/env python3
"""Times one row through the digit classifier from Python, beside the C call and ONNX Runtime."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

import ingot
from artifact import Artifact
from gpu_artifact import GpuModel
from timing import check_answer, in_python_loop, markdown_table, median_microseconds, microseconds

DIGITS = Path(__file__).parents[1] / "examples" / "digits"


def time_on_gpu(path: Path, pixels: torch.Tensor, want: NDArray[Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        artifact = ingot.compile(path, folder, target="cuda")
        model, tensors = ingot.load(artifact), {"pixels": pixels}
        check_answer("ingot", model.run(tensors)["logits"].cpu().numpy(), want)
        with torch.cuda.stream(torch.cuda.Stream()):
            library = GpuModel(artifact / "libmodel.so")
        with library:
            run, _outputs = library.bind([pixels])

            def run_and_wait() -> None:
                run()
                library.wait()

            calls = {
                "`run` and `wait` on the GPU, by `ctypes`": run_and_wait,
                "`Model.run` there": lambda: model.run(tensors),
            }
            report(median_microseconds({who: in_python_loop(call) for who, call in calls.items()}))


def report(times: dict[str, float]) -> None:
    print(markdown_table(["Call", "us"], [[who, microseconds(t)] for who, t in times.items()]))


def main() -> None:
    path, inputs = DIGITS / "model.onnx", {"pixels": np.load(DIGITS / "inputs" / "pixels.npy")[:1]}
    tensors = {"pixels": torch.from_numpy(inputs["pixels"])}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    peer, drop_in = onnxruntime.InferenceSession(path, options), ingot.InferenceSession(path)
    with tempfile.TemporaryDirectory() as folder:
        artifact = ingot.compile(path, folder)
        model = ingot.load(artifact, threads=1)
        outputs = model.run(inputs)
        for logits in (
            outputs["logits"],
            model.run(tensors)["logits"],
            drop_in.run(None, inputs)[0],
        ):
            check_answer("ingot", np.asarray(logits), peer.run(None, inputs)[0])
        with Artifact(artifact / "libmodel.so", 1) as library:
            in_c, _outputs = library.bind(inputs)
            times = median_microseconds(
                {
                    "From C": in_c,
                    "`Model.run`": in_python_loop(lambda: model.run(inputs)),
                    "With the caller's outputs": in_python_loop(lambda: model.run(inputs, outputs)),
                    "With torch tensors": in_python_loop(lambda: model.run(tensors)),
                    "`InferenceSession.run`": in_python_loop(lambda: drop_in.run(None, inputs)),
                    "ONNX Runtime's": in_python_loop(lambda: peer.run(None, inputs)),
                }
            )
    report(times)
    if torch.cuda.is_available():
        time_on_gpu(path, tensors["pixels"].cuda(), outputs["logits"])


if __name__ == "__main__":
    main()
