#!/usr/bin/env python3
"""Times ingot and PyTorch on the GPU in float16, and prints the tables of docs/performance.md.

    gpu.py [--ingot PATH] [--target PROFILE] [--only WORD...] [--models DIR] [--peer MODE...]
           [--kernels]

Each figure is the median event time of 10 back-to-back calls, over 10, on random data that is
already on the device. The two sides take turns, since a busy GPU lowers its clock. A single op is
there 10 times in one graph, on 10 sets of tensors, and the peer is PyTorch's own kernel. A model's
peer is torch.compile with frozen weights. Peers replay a CUDA graph. ingot's artifacts are untuned,
with a dynamic first dimension, and its answers are checked against float64. The profiler of
--kernels slows later launches, which shows in the smallest models.
"""

import argparse
import functools
import multiprocessing
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import torch
from onnx import helper
from torch import Tensor

import zoo
from artifact import DEFAULT_INGOT
from gpu_artifact import Dims, GpuModel, compile_beside, require_close, save_onnx

COPIES = 10
MODEL_SAMPLES = 7
Sizes = Mapping[str, int]
MODELS: dict[str, Sequence[Sizes]] = {
    "head": zoo.batches(256),
    "policy": zoo.batches(64),
    "dlrm": zoo.batches(256),
    "minilm": zoo.sequences((1, 128)),
    "gpt2": zoo.sequences((1, 64)),
    "bert": zoo.sequences((1, 128), (64, 128)),
    "vit": zoo.batches(1),
    "resnet50": zoo.batches(1, 64),
}


@dataclass(frozen=True)
class Op:
    name: str
    shapes: Sequence[Sequence[int]]
    onnx_type: str
    attributes: Mapping[str, object]
    peer: Callable[..., Tensor]  # Takes the inputs, then the weights.
    weights: Mapping[str, Tensor] = field(default_factory=dict)
    activation: str | None = None  # An ONNX operator that follows.


def small_nk(k: int, n: int) -> Op:
    generator = torch.Generator().manual_seed(k)
    weights = {
        "w": torch.randn(k, n, generator=generator).half(),
        "bias": torch.randn(n, generator=generator).half() / 16,
    }

    def peer(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
        return torch.addmm(bias, x, w).relu_()

    name = f"small_nk + bias + relu, M=2^24 K={k} N={n}"
    return Op(name, [[2**24, k]], "Gemm", {}, peer, weights, activation="Relu")


def addmm_gelu(m: int, k: int, n: int) -> Op:
    generator = torch.Generator().manual_seed(k)
    weights = {
        "w": (torch.randn(k, n, generator=generator) * 16 / k**0.5).half(),
        "bias": torch.randn(n, generator=generator).half() / 16,
    }

    def peer(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
        return torch._addmm_activation(bias, x, w, use_gelu=True)  # One kernel of cuBLASLt.

    return Op(f"addmm + gelu, M={m} K={k} N={n}", [[m, k]], "Gemm", {}, peer, weights, "Gelu")


def mean(shape: list[int], dim: int) -> Op:
    attributes = {"axes": [dim], "keepdims": 0}
    return Op(
        f"mean, dim {dim} of {shape}", [shape], "ReduceMean", attributes, lambda x: x.mean(dim)
    )


def argmax(shape: list[int], dim: int) -> Op:
    attributes = {"axis": dim, "keepdims": 0}
    return Op(
        f"argmax, dim {dim} of {shape}", [shape], "ArgMax", attributes, lambda x: x.argmax(dim)
    )


REDUCED = [([2**28], 0), ([16384, 16384], 1), ([1024, 512, 512], 1), ([2**22, 64], 1)]
PRODUCTS = [
    (128, 768, 768),
    (128, 768, 3072),
    (128, 3072, 768),
    (1024, 1024, 1024),
    (8192, 768, 3072),
    (4096, 4096, 4096),
]
OPS = [
    *(addmm_gelu(*sizes) for sizes in PRODUCTS),
    *(small_nk(k, n) for k, n in [(3, 3), (8, 4), (16, 8)]),
    Op("dot of 2^28", [[2**28], [2**28]], "MatMul", {}, torch.dot),
    *(make(shape, dim) for make in (mean, argmax) for shape, dim in REDUCED),
    Op(
        "global_avg_pool of [1024, 2048, 7, 7]",
        [[1024, 2048, 7, 7]],
        "GlobalAveragePool",
        {},
        lambda x: x.mean((2, 3), keepdim=True),
    ),
]


def median_us(call: Callable[[], object], samples: int) -> float:
    start, stop = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    times = []
    for _ in range(samples + 1):
        start.record()
        for _ in range(10):
            call()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 100)
    return statistics.median(times[-samples:])


def in_turns(*measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(5)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def as_cuda_graph(call: Callable[[], object]) -> Callable[[], None]:
    for _ in range(3):
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


def use_own_stream() -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())


# Single ops


def write_op(op: Op, path: Path) -> Path:
    nodes, inputs = [], {}
    for copy in range(COPIES):
        own: dict[str, Dims] = {
            f"x{copy}_{i}": ["m", *shape[1:]] for i, shape in enumerate(op.shapes)
        }
        inputs.update(own)
        result = f"sum{copy}" if op.activation else f"y{copy}"
        node = helper.make_node(op.onnx_type, [*own, *op.weights], [result])
        node.attribute.extend(helper.make_attribute(*item) for item in op.attributes.items())
        nodes.append(node)
        if op.activation:
            nodes.append(helper.make_node(op.activation, [result], [f"y{copy}"]))
    outputs = [f"y{copy}" for copy in range(COPIES)]
    return save_onnx(path, nodes, inputs, outputs, op.weights, 20 if op.activation else 17)


def time_op(op: Op, library: Path) -> str:
    # Small and off centre, so that long sums neither overflow float16 nor vanish in it.
    copies = [
        [torch.empty(*s, dtype=torch.half, device="cuda").normal_(0.006, 0.06) for s in op.shapes]
        for _ in range(COPIES)
    ]
    weights = [w.cuda() for w in op.weights.values()]
    with GpuModel(library) as model:
        run, outputs = model.bind([x for copy in copies for x in copy])
        replay = as_cuda_graph(lambda: [op.peer(*copy, *weights) for copy in copies])
        ours, peer = in_turns(
            lambda: median_us(run, 1) / COPIES, lambda: median_us(replay, 1) / COPIES
        )
        model.wait()
    for copy, got in zip(copies, outputs, strict=True):
        require_close(op.name, got, op.peer(*(x.double() for x in copy + weights)))
    megabytes = (sum(x.nbytes for x in copies[0]) + outputs[0].nbytes) / 1e6
    return f"| {op.name} | {ours:.1f} | {peer:.1f} | {peer / ours:.2f} | {megabytes / ours:.2f} |"


# Models


def half_model(name: str) -> tuple[torch.nn.Module, list[list[Tensor]]]:
    """The module, and the inputs of each of its rows."""
    module, make_inputs = zoo.build(name)
    rows = [zoo.cast(make_inputs(**sizes), torch.float16) for sizes in MODELS[name]]
    return module.half().cuda(), [[x.cuda() for x in inputs.values()] for inputs in rows]


@functools.cache
def compiled_peer(name: str, row: int, mode: str) -> Callable[[], object]:
    use_own_stream()
    module, rows = half_model(name)
    options: dict[str, str | int | bool] = {"freezing": True, "max_autotune": mode != "default"}
    compiled = torch.compile(module, options=options)
    compiled(*rows[row])
    return lambda: compiled(*rows[row])


def prepare_peer(name: str, row: int, mode: str) -> None:
    compiled_peer(name, row, mode)


@functools.cache
def peer_graph(name: str, row: int, mode: str) -> Callable[[], None]:
    return as_cuda_graph(compiled_peer(name, row, mode))


def time_peer(name: str, row: int, mode: str) -> float:
    return median_us(peer_graph(name, row, mode), MODEL_SAMPLES)


def time_in(process: ProcessPoolExecutor, name: str, row: int, mode: str) -> float:
    return process.submit(time_peer, name, row, mode).result()


def export(name: str, folder: Path, ingot: Path, target: str) -> Path:
    if not (folder / "model.onnx").exists():
        zoo.write(name, folder, half=True)
    return compile_beside(ingot, folder / "model.onnx", target)


def save_answers(name: str, path: Path) -> Path:
    """Saves the inputs and the float64 outputs of each row."""
    use_own_stream()
    module, rows = half_model(name)
    module.double()
    outputs = [module(*(x.double() if x.is_floating_point() else x for x in row)) for row in rows]
    tuples = [y if isinstance(y, tuple) else (y,) for y in outputs]
    torch.save(list(zip(rows, tuples, strict=True)), path)
    return path


def kernel_table(run: Callable[[], None]) -> str:
    """Kernels overlap, so each is charged the time from the end of the one before to its own."""
    runs = 10
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(runs):
            run()
        torch.cuda.synchronize()
    kernels = [event for event in profile.events() if event.device_type.name == "CUDA"]
    times = defaultdict(list)
    for before, event in pairwise(sorted(kernels, key=lambda event: event.time_range.end)):
        times[event.name].append(event.time_range.end - before.time_range.end)
    return "".join(
        f"\n    {name}: {round(len(all_us) / runs)} x {statistics.median(all_us):.1f} us"
        for name, all_us in times.items()
    )


def time_model(
    name: str,
    library: Path,
    answers: tuple[list[Tensor], Sequence[Tensor]],
    peers: Sequence[Callable[[], float]],
    by_kernel: bool,
) -> tuple[list[float], str]:
    """ingot's time and then each peer's."""
    inputs, want = answers
    with GpuModel(library) as model:
        run, outputs = model.bind(inputs)
        times = in_turns(lambda: median_us(run, MODEL_SAMPLES), *peers)
        table = kernel_table(run) if by_kernel else ""
        model.wait()
    for got, expected in zip(outputs, want, strict=True):
        require_close(name, got, expected, integer_share=0.02)
    return times, table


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
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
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
            n: workers.submit(
                export, n, (args.models or folder) / f"{n}-half", args.ingot, args.target
            )
            for n in names
        }
        answers = {n: workers.submit(save_answers, n, folder / f"{n}.pt") for n in names}
        paths = [write_op(op, folder / f"op{i}.onnx") for i, op in enumerate(ops)]
        with ThreadPoolExecutor(4) as threads:
            built = list(threads.map(lambda p: compile_beside(args.ingot, p, args.target), paths))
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
            times, table = time_model(name, exports[name].result(), answer, rivals, args.kernels)
            for mode in modes:
                peers[name, row, mode].shutdown()
            sizes = ", ".join(map(str, MODELS[name][row].values()))
            cells = " | ".join(f"{time:.1f}" for time in times)
            ratio = f"{min(times[1:]) / times[0]:.2f}" if modes else ""
            print(f"| {name} ({sizes}) | {cells} | {ratio} |{table}", flush=True)


if __name__ == "__main__":
    main()
