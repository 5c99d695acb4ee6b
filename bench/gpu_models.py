"""The models of gpu.py, and their peers."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

import diffusion
import vision
import zoo
from gpu_artifact import GpuModel, compile_beside, require_close, require_cosine
from gpu_timing import as_cuda_graph, in_turns, kernel_table, median_us, use_own_stream

MODEL_SAMPLES = 7
LEAST_COSINES = {"int8": 0.999, "fp8": 0.98, "int4": 0.9}  # Of random weights.
Sizes = Mapping[str, int]
# Models that are compiled for one size, by the module that builds each.
FIXED = {name: family for family in (diffusion, vision) for name in family.BATCHES}
MODELS: dict[str, Sequence[Sizes]] = {
    "head": zoo.batches(256),
    "policy": zoo.batches(64),
    "dlrm": zoo.batches(256),
    "minilm": zoo.sequences((1, 128)),
    "gpt2": zoo.sequences((1, 64)),
    "bert": zoo.sequences((1, 128), (8, 512), (64, 128)),
    "vit": zoo.batches(1),
    "resnet50": zoo.batches(1, 64),
    **{name: zoo.batches(family.BATCHES[name]) for name, family in FIXED.items()},
}


def half_model(name: str) -> tuple[torch.nn.Module, list[list[Tensor]]]:
    """The module, and the inputs of each of its rows."""
    if family := FIXED.get(name):
        return family.build(name, "cuda"), [[x.cuda() for x in family.inputs(name).values()]]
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


def export(name: str, folder: Path, ingot: Path, flags: Sequence[str]) -> Path:
    if not (folder / "model.onnx").exists():
        if family := FIXED.get(name):
            family.write(name, folder, "cuda")
        else:
            zoo.write(name, folder, half=True)
    return compile_beside(ingot, folder / "model.onnx", flags)


def save_answers(name: str, path: Path) -> Path:
    """Saves the inputs and the float64 outputs of each row."""
    use_own_stream()
    module, rows = half_model(name)
    module.double()
    outputs = [module(*(x.double() if x.is_floating_point() else x for x in row)) for row in rows]
    tuples = [y if isinstance(y, tuple) else (y,) for y in outputs]
    torch.save(list(zip(rows, tuples, strict=True)), path)
    return path


def time_model(
    name: str,
    library: Path,
    answers: tuple[list[Tensor], Sequence[Tensor]],
    peers: Sequence[Callable[[], float]],
    by_kernel: bool,
    quantize: str | None,
) -> tuple[list[float], str]:
    """ingot's time and then each peer's."""
    inputs, want = answers
    with GpuModel(library) as model:
        run, outputs = model.bind(inputs)
        times = in_turns(lambda: median_us(run, MODEL_SAMPLES), *peers)
        table = kernel_table(run) if by_kernel else ""
        model.wait()
    for got, expected in zip(outputs, want, strict=True):
        if quantize:
            require_cosine(name, got, expected, LEAST_COSINES[quantize])
        else:
            require_close(name, got, expected, integer_share=0.02)
    return times, table
