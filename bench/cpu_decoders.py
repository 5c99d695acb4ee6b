#!/usr/bin/env python3
"""Tokens per second of a trained decoder, beside llama.cpp and ONNX Runtime GenAI.

    cpu_decoders.py MODEL.onnx --llama-bench PATH --q8 GGUF --q4 GGUF [--genai FOLDER] [--threads N]

MODEL is Optimum's export, and the others are the same model in the peers' formats. Build llama.cpp
on this machine, so that it uses all of the processor. The text repeats itself, and each engine that
shows its answers must continue it. Needs the ingot package.
"""

import argparse
import functools
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ingot
from artifact import DEFAULT_INGOT, compile_model
from timing import markdown_table

PROMPT, GENERATED, LONG = 512, 64, 2048
TEXT = np.resize(np.arange(1000, 1016), LONG + GENERATED + 1)

Feed = Callable[[int, int], int]  # Reads a span of the text, and gives the likeliest next token.


def rates(new_session: Callable[[], Feed]) -> list[float]:
    def rate(known: int, step: int, count: int) -> float:
        feed = new_session()
        if known:
            feed(0, known)
        start = time.perf_counter()
        tokens = [feed(at, at + step) for at in range(known, known + count, step)]
        seconds = time.perf_counter() - start
        if tokens[-1] != TEXT[known + count]:
            raise SystemExit(f"the token after {known + count} is wrong")
        return count / seconds

    rate(0, PROMPT, PROMPT)  # llama-bench warms up too.
    return [rate(0, PROMPT, PROMPT), rate(0, 1, GENERATED), rate(LONG, 1, GENERATED)]


def start_over(model: ingot.Model, session: ingot.Session) -> Feed:
    session.reset()

    def feed(start: int, end: int) -> int:
        inputs = {
            "input_ids": TEXT[None, start:end],
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(start, end)[None],
        }
        return int(session.run({i.name: inputs[i.name] for i in model.inputs})["logits"].argmax())

    return feed


def genai_sessions(folder: Path, threads: int) -> Callable[[], Feed]:
    import onnxruntime_genai as genai

    config = genai.Config(str(folder))
    options = {"session_options": {"intra_op_num_threads": threads}}
    config.overlay(json.dumps({"model": {"decoder": options}}))
    model = genai.Model(config)

    def new_session() -> Feed:
        parameters = genai.GeneratorParams(model)
        parameters.set_search_options(max_length=len(TEXT))
        generator = genai.Generator(model, parameters)

        def feed(start: int, end: int) -> int:
            generator.append_tokens(TEXT[start:end].astype(np.int32))
            return int(generator.get_logits()[0, -1].argmax())

        return feed

    return new_session


def llama_rates(program: Path, file: Path, threads: int) -> list[float]:
    """Each is the better of with and without its flash attention."""

    def rate(prompt: int, generated: int, known: int) -> float:
        flags = f"-t {threads} -p {prompt} -n {generated} -d {known} -fa 0,1 -r 1 -o json"
        done = subprocess.run(
            [program, "-m", file, *flags.split()], capture_output=True, check=True
        )
        return float(max(result["avg_ts"] for result in json.loads(done.stdout)))

    return [rate(PROMPT, 0, 0), rate(0, GENERATED, 0), rate(0, GENERATED, LONG)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    for name in ("--llama-bench", "--q8", "--q4"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--genai", type=Path, help="what its builder made for int4")
    parser.add_argument("--ingot", type=Path, default=DEFAULT_INGOT)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        engines: dict[str, Callable[[], list[float]]] = {}
        for mode, name, file in (("int8", "Q8_0", args.q8), ("int4", "Q4_0", args.q4)):
            flags = ["--state", "auto", "--last", "logits:1", "--quantize", mode]
            library = compile_model(args.ingot, args.model, Path(scratch, mode), flags)
            model = ingot.load(library.parent, threads=args.threads)
            engines[f"ingot, {mode}"] = functools.partial(
                rates, functools.partial(start_over, model, model.session())
            )
            engines[f"llama.cpp, {name}"] = functools.partial(
                llama_rates, args.llama_bench, file, args.threads
            )
        if args.genai:
            engines["GenAI, int4"] = functools.partial(
                rates, genai_sessions(args.genai, args.threads)
            )
        rounds = [[engine() for engine in engines.values()] for _ in range(args.rounds)]
    rows = [
        [name, *(f"{rate:,.0f}" for rate in medians)]
        for name, medians in zip(engines, np.median(rounds, axis=0), strict=True)
    ]
    print(markdown_table(["Engine", f"Prompt of {PROMPT}", "Generation", f"After {LONG:,}"], rows))


if __name__ == "__main__":
    main()
