#!/usr/bin/env python3
"""Times ingot and PyTorch on the GPU in float16, and prints the tables of docs/performance.md.

    gpu.py [--ingot PATH] [--target PROFILE] [--only WORD...] [--models DIR] [--peer MODE...]
           [--kernels] [--quantize MODE]

Each figure is the median event time of 10 back-to-back calls, over 10, on random data that is
already on the device. The two sides take turns, since a busy GPU lowers its clock. A single op is
there 10 times in one graph, on 10 sets of tensors, and the peer is PyTorch's own kernel. A model's
peer is torch.compile with frozen weights. Peers replay a CUDA graph. ingot's artifacts are untuned,
with a dynamic first dimension but for those of one size, and its answers are checked against
float64. The profiler of --kernels slows later launches, which shows in the smallest models.
"""

import argparse
import functools
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path

import torch

from artifact import DEFAULT_INGOT
from gpu_artifact import compile_beside
from gpu_models import (
    LEAST_COSINES,
    MODELS,
    export,
    prepare_peer,
    save_answers,
    time_model,
    time_peer,
)
from gpu_ops import OPS, time_op, write_op
from gpu_timing import use_own_stream


def time_in(process: ProcessPoolExecutor, name: str, row: int, mode: str) -> float:
    return process.submit(time_peer, name, row, mode).result()


def processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--target", default="nvidia-h100")
    parser.add_argument("--only", nargs="+", default=[""], help="rows with one of these words")
    parser.add_argument("--models", type=Path, help="finds or keeps the exports, as NAME-half")
    parser.add_argument(
        "--peer", nargs="+", choices=["default", "max-autotune", "none"], default=["default"]
    )
    parser.add_argument("--kernels", action="store_true", help="list each model's kernels")
    parser.add_argument(
        "--quantize", choices=LEAST_COSINES, help="for ingot; the peer stays in f16"
    )
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    target = ["--target", args.target]
    flags = [*target, "--quantize", args.quantize] if args.quantize else target
    ops = [op for op in OPS if any(word in op.name for word in args.only)]
    names = [name for name in MODELS if any(word in name for word in args.only)]
    rows = [(name, row) for name in names for row in range(len(MODELS[name]))]

    # All compiling runs side by side, and is over before the first timing.
    with tempfile.TemporaryDirectory() as scratch, processes(2 * len(MODELS)) as workers:
        folder = Path(scratch)
        modes = [mode for mode in args.peer if mode != "none"]
        peers = {(*row, mode): processes(1) for row in rows for mode in modes}
        prepared = [process.submit(prepare_peer, *peer) for peer, process in peers.items()]
        exports = {
            n: workers.submit(export, n, (args.models or folder) / f"{n}-half", args.ingot, flags)
            for n in names
        }
        answers = {n: workers.submit(save_answers, n, folder / f"{n}.pt") for n in names}
        paths = [write_op(op, folder / f"op{i}.onnx") for i, op in enumerate(ops)]
        with ThreadPoolExecutor(4) as threads:
            built = list(threads.map(lambda p: compile_beside(args.ingot, p, target), paths))
        wait(prepared)
        wait([*exports.values(), *answers.values()])

        use_own_stream()
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
        print("| Op | ingot, us | PyTorch, us | Ratio | ingot, TB/s |\n|---|--:|--:|--:|--:|")
        for op, library in zip(ops, built, strict=True):
            print(time_op(op, library), flush=True)
        print(f"\n| Model | ingot, us | {' | '.join([*modes, 'Ratio'])} |")
        print("|---" + "|--:" * (len(modes) + 2) + "|")
        for name, row in rows:
            answer = torch.load(answers[name].result())[row]
            rivals = [functools.partial(time_in, peers[name, row, m], name, row, m) for m in modes]
            times, table = time_model(
                name, exports[name].result(), answer, rivals, args.kernels, args.quantize
            )
            for mode in modes:
                peers[name, row, mode].shutdown()
            sizes = ", ".join(map(str, MODELS[name][row].values()))
            cells = " | ".join(f"{time:.1f}" for time in times)
            ratio = f"{min(times[1:]) / times[0]:.2f}" if modes else ""
            print(f"| {name} ({sizes}) | {cells} | {ratio} |{table}", flush=True)


if __name__ == "__main__":
    main()
