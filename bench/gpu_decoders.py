#!/usr/bin/env python3
"""Times decoders on the GPU in float16, beside torch.compile with a static cache as a CUDA graph.

    gpu_decoders.py [--ingot PATH] [--only WORD...] [--models DIR] [--no-peer] [--kernels]

ingot compiles transformers' export with `--state auto --last logits:1`, and each timed call is a
run and a rewind. The peer is the same arithmetic written for one size, with no mask beyond the
causal one. Both are checked against transformers in float32. See gpu.py for the timing.
"""

import argparse
import ctypes
import functools
import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import decoders
from artifact import DEFAULT_INGOT, compile_model
from gpu_artifact import GpuModel, require_cosine
from gpu_timing import as_cuda_graph, in_turns, kernel_table, median_us, use_own_stream

SAMPLES = 7


class Row(NamedTuple):
    model: str
    new: int
    cached: int
    quantize: str = ""

    def __str__(self) -> str:
        return f"{self.model} ({self.new}, {self.cached}) {self.quantize}".strip()


ROWS = (
    Row("llama-1b", 1, 512),
    Row("llama-1b", 1, 4000),
    Row("llama-1b", 1, 512, "int4"),
    Row("llama-1b", 2048, 0),
    Row("smollm-135m", 1, 512),
)
LEAST_COSINES = {"": 0.9999, "int4": 0.999}  # Of the logits, to those in float32.


def build(name: str) -> decoders.WithCache:
    """The layers' weights have 4 bits, so that a quantised row can be checked as strictly."""
    model = decoders.build(name, torch.float16, "cuda")
    for weight in model.net.model.layers.parameters():
        if weight.dim() == 2:
            codes = (2.5 * torch.randn_like(weight)).round().clamp(-7, 7)
            codes[:, ::32] = -8
            signs = torch.randn_like(codes[:, ::32]).sign().repeat_interleave(32, 1)
            weight.copy_(codes * signs / 128)
    return model


def static_step(net: Any, ids: Tensor, positions: Tensor, caches: list[Tensor]) -> Tensor:
    """The caches have room for all positions, and the new ones are the last."""
    x = net.model.embed_tokens(ids)
    cos, sin = (angles[:, None] for angles in net.model.rotary_emb(x, positions))

    def heads(y: Tensor) -> Tensor:
        return y.view(*ids.shape, -1, cos.shape[-1]).transpose(1, 2)

    def rotated(y: Tensor) -> Tensor:
        first, second = y.chunk(2, -1)
        return y * cos + torch.cat((-second, first), -1) * sin

    for layer, keys, values in zip(net.model.layers, caches[::2], caches[1::2], strict=True):
        attention, normed = layer.self_attn, layer.input_layernorm(x)
        keys.index_copy_(2, positions[0], rotated(heads(attention.k_proj(normed))))
        values.index_copy_(2, positions[0], heads(attention.v_proj(normed)))
        queries = rotated(heads(attention.q_proj(normed)))
        mixed = functional.scaled_dot_product_attention(
            queries, keys, values, is_causal=ids.shape[1] > 1, enable_gqa=True
        )
        x = x + attention.o_proj(mixed.transpose(1, 2).flatten(2))
        x = x + layer.mlp(layer.post_attention_layernorm(x))
    logits: Tensor = net.lm_head(net.model.norm(x[:, -1:]))
    return logits


@functools.cache
def problem(row: Row) -> tuple[decoders.WithCache, tuple[Any, ...], Tensor]:
    """The model, its inputs, and the last logits."""
    use_own_stream()
    model = build(row.model)
    ids, mask, positions, past = model.inputs(1, row.new, row.cached)
    want = model.float()(ids, mask, positions, [x.float() for x in past])[0][:, -1:].clone()
    return model.half(), (ids, mask, positions, past), want


@functools.cache
def compiled_peer(row: Row) -> Callable[[], Tensor]:
    model, (ids, _, positions, past), want = problem(row)
    caches = [functional.pad(x, (0, 0, 0, row.new)) for x in past]
    step = torch.compile(functools.partial(static_step, model.net), options={"freezing": True})
    require_cosine(f"the peer of {row}", step(ids, positions, caches), want, LEAST_COSINES[""])
    return lambda: step(ids, positions, caches)


@functools.cache
def peer_graph(row: Row) -> Callable[[], None]:
    return as_cuda_graph(compiled_peer(row))


def prepare_peer(row: Row) -> None:
    compiled_peer(row)


def time_peer(row: Row) -> float:
    return median_us(peer_graph(row), SAMPLES)


def export(name: str, folder: Path, ingot: Path, modes: set[str]) -> dict[str, Path]:
    """The library of each mode of quantisation."""
    path = folder / name / "model.onnx"
    if not path.exists():
        decoders.export(build(name), path, "legacy")

    def library_of(mode: str) -> Path:
        flags = ["--target", "nvidia-h100", "--precision", "f16", "--state", "auto"]
        flags += ["--last", "logits:1"]
        flags += ["--quantize", mode] if mode else []
        return compile_model(ingot, path, path.with_name(f"artifact{mode}"), flags)

    with ThreadPoolExecutor() as threads:
        return dict(zip(modes, threads.map(library_of, modes), strict=True))


def time_row(row: Row, library: Path, peers: list[Callable[[], float]], by_kernel: bool) -> str:
    _, (ids, mask, positions, past), want = problem(row)
    with GpuModel(library) as model:
        model.set_state([x.cpu() for x in past])
        run, (logits,) = model.bind([ids, mask, positions])

        def step() -> None:
            run()
            model.call("rewind", ctypes.c_int64(row.cached))

        times = in_turns(lambda: median_us(step, SAMPLES), *peers)
        table = kernel_table(step) if by_kernel else ""
        model.wait()
    require_cosine(str(row), logits, want, LEAST_COSINES[row.quantize])
    ratio = f"{times[-1] / times[0]:.2f}x" if peers else ""
    return f"| {row} | {' | '.join(f'{time:.0f}' for time in times)} | {ratio} |{table}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--only", nargs="+", default=[""], help="rows with one of these words")
    parser.add_argument("--models", type=Path, help="finds or keeps the exports")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--kernels", action="store_true", help="list each model's kernels")
    args = parser.parse_args()
    rows = [row for row in ROWS if any(word in str(row) for word in args.only)]
    spawn = multiprocessing.get_context("spawn")

    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(4, spawn) as workers:
        in_f16 = {row: row._replace(quantize="") for row in rows if not args.no_peer}
        peers = {row: ProcessPoolExecutor(1, spawn) for row in in_f16.values()}
        prepared = [process.submit(prepare_peer, row) for row, process in peers.items()]
        exports = {
            name: workers.submit(
                export,
                name,
                args.models or Path(scratch),
                args.ingot,
                {row.quantize for row in rows if row.model == name},
            )
            for name in {row.model for row in rows}
        }
        libraries = {name: done.result() for name, done in exports.items()}
        for done in prepared:
            done.result()

        def peer_time(row: Row) -> float:
            return peers[row].submit(time_peer, row).result()

        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
        print("| Model (new, cached) | ingot, us | Peer, us | Ratio |\n|---|--:|--:|--:|")
        for row in rows:
            rivals: list[Callable[[], float]] = (
                [functools.partial(peer_time, in_f16[row])] if in_f16 else []
            )
            print(
                time_row(row, libraries[row.model][row.quantize], rivals, args.kernels), flush=True
            )


if __name__ == "__main__":
    main()
