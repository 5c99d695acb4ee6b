#!/usr/bin/env python3
"""Measures what `--replaceable` costs a run, and how long `ingot weights` takes."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from artifact import DEFAULT_INGOT, Artifact, compile_model
from model_folders import case_title, choose_cases, read_tensors
from timing import check_answer, markdown_row, markdown_table, median_microseconds, microseconds

CHOICES = ("head:b1", "dlrm:b256", "minilm:b1_s128", "vit:b1", "resnet50:b1", "gpt2:b1_s64")


def seconds_to_replace(ingot: Path, artifact: Path, source: Path) -> str:
    command: list[str | Path] = [ingot, "weights", "-q", artifact, source, "-o", f"{artifact}.new"]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.2f}"


def save_two_weights(artifact: Path, path: Path) -> Path:
    """Zeros for the two largest."""
    weights = json.loads((artifact / "manifest.json").read_text())["weights"]
    largest = sorted(weights, key=lambda weight: np.prod(weight["shape"]))[-2:]
    np.savez(path, **{w["name"]: np.zeros(w["shape"], np.float32) for w in largest})  # type: ignore[arg-type]
    return path


def measure(case: Path, ingot: Path, scratch: Path) -> list[str]:
    model = case.parent / "model.onnx"
    with ExitStack() as stack:
        runs = {}
        for name, flag in (("plain", "--weights=external"), ("replaceable", "--replaceable")):
            library = compile_model(ingot, model, scratch / name, [flag])
            artifact = stack.enter_context(Artifact(library, threads=1))
            runs[name], outputs = artifact.bind(read_tensors(case / "inputs", artifact.input_names))
            runs[name](1)
            for output, want in read_tensors(case / "expected", outputs).items():
                check_answer(name, outputs[output], want)
        plain, replaceable = median_microseconds(runs).values()
    folder = scratch / "replaceable"
    sources = (model, save_two_weights(folder, scratch / "two.npz"))
    times = [seconds_to_replace(ingot, folder, source) for source in sources]
    return [microseconds(plain), f"{replaceable / plain:.3f}", *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", nargs="*", default=CHOICES, metavar="MODEL:CASE")
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--models", type=Path, help="find and keep the exports here")
    options = parser.parse_args()
    columns = ["Model", "A plain run, us", "Replaceable, over that", "A twin, s", "Two tensors, s"]
    print(markdown_table(columns, []))
    for choice in options.choices:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            name, (case, *_) = choose_cases(choice, "dynamo", options.models or scratch)
            row = [case_title(name, case), *measure(case, options.ingot, scratch)]
            print(markdown_row(row), flush=True)


if __name__ == "__main__":
    main()
