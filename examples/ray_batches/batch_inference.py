"""Scores a file of images on a Ray cluster: each worker gets the model once, then many batches.

    cd examples
    python ray_batches/batch_inference.py digits/model.onnx digits/inputs/pixels.npy answers.npy

It joins the cluster that RAY_ADDRESS names, or starts one on this machine.
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import ingot


class Scorer:
    def __init__(self, model: ingot.Model) -> None:
        self.model = model

    def score(self, batch: NDArray[Any]) -> Any:
        outputs = self.model.run({self.model.inputs[0].name: batch})
        return outputs[self.model.outputs[-1].name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path, help="with one input, whose first axis is dynamic")
    parser.add_argument("rows", type=Path, help="a .npy file")
    parser.add_argument("results", type=Path, help="the model's last output, as a .npy file")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--target", default="host", help="one that all workers can run")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        artifact = ingot.compile(args.model, Path(folder, "model"), target=args.target)
        model = ingot.load(artifact, threads=1)

    # The pickle holds the code and the weights, so workers need no compiler and no shared disk.
    ray.init(include_dashboard=False)
    shared = ray.put(model)
    scorers: list[Any] = [ray.remote(Scorer).remote(shared) for _ in range(args.workers)]
    rows = np.load(args.rows, mmap_mode="r")
    pending = [
        scorer.score.remote(np.array(rows[first : first + args.batch]))
        for first, scorer in zip(range(0, len(rows), args.batch), itertools.cycle(scorers))
    ]
    np.save(args.results, np.concatenate(ray.get(pending)))
    print(f"{len(rows)} rows in {len(pending)} batches on {args.workers} workers: {args.results}")


if __name__ == "__main__":
    main()
