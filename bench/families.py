#!/usr/bin/env python3
"""Times an x86-64 library's variants against their own targets' builds, and Zig against GCC."""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import ziglang

from artifact import DEFAULT_INGOT, Artifact, compile_command, compile_model
from cpu_models import median_times
from model_folders import case_title, choose_cases
from timing import markdown_row, markdown_table, megabytes

TARGETS = {"baseline": "portable", "avx2": "x86-avx2", "avx512": "x86-avx512"}


def measure(case: Path, options: argparse.Namespace, scratch: Path) -> list[str]:
    model, ingot, last = case.parent / "model.onnx", options.ingot, options.variants[-1]
    family = compile_model(ingot, model, scratch / "family", ["--target", "x86-64"])
    with_zig = [*compile_command(ingot, model, scratch / "zig"), "--target", TARGETS[last]]
    only_zig = os.environ | {"PATH": ziglang.__path__[0]}
    subprocess.run(with_zig, env=only_zig, check=True, stdout=subprocess.DEVNULL)
    with ExitStack() as stack:
        artifacts = {"zig": stack.enter_context(Artifact(scratch / "zig" / "libmodel.so", 1))}
        for variant in options.variants:
            own = compile_model(ingot, model, scratch / variant, ["--target", TARGETS[variant]])
            artifacts[TARGETS[variant]] = stack.enter_context(Artifact(own, 1))
            start = time.perf_counter()
            artifacts[variant] = stack.enter_context(Artifact(family, 1, variant.encode()))
            opening = time.perf_counter() - start
        times = median_times(case, artifacts, {}, options.seconds)
    return [
        *(f"{times[variant] / times[TARGETS[variant]]:.2f}" for variant in options.variants),
        *(megabytes(library.stat().st_size) for library in (family, own)),
        f"{1e3 * opening:.0f}",
        f"{times['zig'] / times[TARGETS[last]]:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("choices", nargs="+", metavar="MODEL:CASE", help="a name or a folder")
    add("--variants", nargs="+", choices=TARGETS, default=["baseline", "avx2"])
    add("--ingot", type=Path, default=DEFAULT_INGOT)
    add("--seconds", type=float, default=8)
    add("--models", type=Path, help="find and keep the exports here")
    options = parser.parse_args()
    last = TARGETS[options.variants[-1]]
    header = ["Model", *options.variants, "Library, MB", f"For {last}", "`open`, ms", "Zig"]
    print(markdown_table(header, []))
    for choice in options.choices:
        with tempfile.TemporaryDirectory() as scratch:
            name, (case, *_) = choose_cases(choice, "dynamo", options.models or Path(scratch))
            cells = measure(case, options, Path(scratch))
            print(markdown_row([case_title(name, case), *cells]), flush=True)


if __name__ == "__main__":
    main()
