#!/usr/bin/env python3
"""Loads examples/serve with requests, on ingot and on ONNX Runtime, in turns.

After each of its timed turns ingot gets other weights, under the same load.
Every answer is checked.
"""

import argparse
import asyncio
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import onnx
import ray

import ingot
from timing import markdown_table

EXAMPLE = Path(__file__).parents[1] / "examples" / "serve"
sys.path.append(str(EXAMPLE))
import serve as example  # noqa: E402

WORDS = ["the", "night", "train", "leaves", "when", "interest", "rates", "rise", "in", "winter"]
TEXTS = [" ".join(np.random.default_rng(i).choice(WORDS, 20 + i % 21)) for i in range(64)]
CHANGED, CHANGE_SECONDS = "embeddings.LayerNorm.bias", 4


class OnnxRuntimeEncoder:
    def __init__(self, model: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options)

    def __call__(self, inputs: dict[str, Any]) -> Any:
        return self.session.run(["last_hidden_state"], inputs)[0]


def write_twin(model: Path, folder: Path) -> list[Path]:
    """The model with one weight changed, and that weight in both forms."""
    proto = onnx.load(model)
    tensor = next(tensor for tensor in proto.graph.initializer if tensor.name == CHANGED)
    old = onnx.numpy_helper.to_array(tensor)
    new = old + np.linspace(-1, 1, old.size, dtype=old.dtype)
    tensor.CopyFrom(onnx.numpy_helper.from_array(new, CHANGED))
    onnx.save(proto, folder / "twin.onnx")
    for name, values in (("old", old), ("new", new)):
        np.savez(folder / name, **{CHANGED: values})
    return [folder / name for name in ("twin.onnx", "old.npz", "new.npz")]


async def load(
    options: argparse.Namespace, answers: list[Any], afterwards: Callable[[], Awaitable[object]]
) -> tuple[list[float], list[int]]:
    """The seconds of each timed request, and whose answers came. Any other ends the run."""
    seconds: list[float] = []
    versions: list[int] = []
    numbers = itertools.cycle(range(len(TEXTS)))
    begin = time.perf_counter() + options.warm_up
    end = begin + options.seconds

    async def client(http: aiohttp.ClientSession) -> None:
        while (start := time.perf_counter()) < end + CHANGE_SECONDS:
            number = next(numbers)
            async with http.post(f"http://127.0.0.1:{options.port}", data=TEXTS[number]) as reply:
                vector = np.array(await reply.json())
            errors = [np.abs(vector - known[number]).max() for known in answers]
            if min(errors) > 1e-4:
                raise SystemExit(f"an answer is off by {min(errors)}")
            versions.append(int(np.argmin(errors)))
            if begin <= (now := time.perf_counter()) < end:
                seconds.append(now - start)

    async def change() -> None:
        await asyncio.sleep(end - time.perf_counter())
        await afterwards()

    async with aiohttp.ClientSession(raise_for_status=True) as http:
        await asyncio.gather(change(), *(client(http) for _ in range(options.clients)))
    return seconds, versions


def measure(options: argparse.Namespace, folder: Path) -> dict[str, list[list[float]]]:
    twin, old, new = write_twin(options.model, folder)
    answers = [
        np.array(example.Embedder(OnnxRuntimeEncoder, model, options.tokenizer).embed(TEXTS))
        for model in (options.model, twin)
    ]
    artifact = ingot.compile(options.model, folder / "encoder", replaceable=True)
    engines: dict[str, tuple[type, Path, Callable[[], Awaitable[object]], int]] = {
        "ingot": (
            example.Encoder,
            artifact,
            lambda: asyncio.to_thread(ingot.replace_weights, artifact, new, artifact),
            1,
        ),
        "ONNX Runtime": (OnnxRuntimeEncoder, options.model, lambda: asyncio.sleep(0), 0),
    }
    turns: dict[str, list[list[float]]] = {name: [] for name in engines}
    for _, (name, (encoder, model, afterwards, last)) in itertools.product(
        range(options.rounds), engines.items()
    ):
        ingot.replace_weights(artifact, old, artifact)
        example.start(encoder, model, options.tokenizer, options.replicas, options.port)
        seconds, versions = asyncio.run(load(options, answers, afterwards))
        if (versions[0], versions[-1]) != (0, last):
            raise SystemExit(f"{name} did not answer with the weights that it had")
        turns[name].append(
            [len(seconds) / options.seconds, *1e3 * np.percentile(seconds, [50, 99])]
        )
        ray.serve.delete("default")
    return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="onnx/model.onnx of Xenova/all-MiniLM-L6-v2")
    parser.add_argument("tokenizer", type=Path)
    for flag, usual in {
        "replicas": 2,
        "clients": 32,
        "rounds": 3,
        "seconds": 15,
        "warm-up": 2,
        "port": 8123,
    }.items():
        parser.add_argument(f"--{flag}", type=int, default=usual)
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [os.environ.get("PYTHONPATH"), str(EXAMPLE)])
    )
    with tempfile.TemporaryDirectory() as folder:
        turns = measure(options, Path(folder))
    rows = [
        [name, *(f"{statistics.median(column):.0f}" for column in zip(*own, strict=True))]
        for name, own in turns.items()
    ]
    print(markdown_table(["Engine", "Requests a second", "Median, ms", "p99, ms"], rows))


if __name__ == "__main__":
    main()
