#!/usr/bin/env python3
"""Compiles random ONNX models, and compares their results with ONNX Runtime's.

Several seeds share a model. One that fails alone is kept as a model folder, which check_cases.py
takes. Other arguments go to `ingot compile`.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

import control_moves
import fused_moves
import image_moves
import tensor_moves
from draft import Draft, answers, model_of, typed

sys.path.append(str(Path(__file__).parents[2]))
from check_cases import check

MOVES = (*tensor_moves.MOVES, *image_moves.MOVES, *control_moves.MOVES * 2, *fused_moves.MOVES)
SEEDS_PER_MODEL = 8


def random_draft(seed: int) -> Draft:
    draft = Draft(seed)
    left = draft.between(2, 4)
    while left:
        left -= draft.attempt(draft.one_of(*MOVES))
    return draft


def write_folder(drafts: Sequence[Draft], folder: Path) -> None:
    model = model_of(onnx.GraphProto())
    for draft in drafts:
        model.graph.MergeFrom(draft.graph)
    del model.graph.output[:]
    model.graph.output.extend(typed(y.name, y.sample.dtype) for d in drafts for y in d.values)
    for number, cases in enumerate(zip(*(draft.cases for draft in drafts), strict=True)):
        inputs = {name: x for case in cases for name, x in case.items()}
        for side, tensors in (("inputs", inputs), ("expected", answers(model, inputs))):
            (folder / f"case_{number}" / side).mkdir(parents=True)
            for name, x in tensors.items():
                np.save(folder / f"case_{number}" / side / f"{name}.npy", x)
    onnx.save(model, folder / "model.onnx")


def count_faults(drafts: Sequence[Draft], args: argparse.Namespace, flags: list[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        write_folder(drafts, Path(scratch))
        verdict, why = check(args.ingot, Path(scratch), flags, None)
        if verdict == "passed":
            return 0
        half = len(drafts) // 2
        parts = (drafts[:half], drafts[half:]) if half else ()
        if faults := sum(count_faults(part, args, flags) for part in parts):
            return faults
        kept = args.output / "_".join(str(draft.seed) for draft in drafts)
        shutil.copytree(scratch, kept, dirs_exist_ok=True)
        print(f"{kept}: {verdict}: {why}", flush=True)
        return 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--ingot", default="build/ingot")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("-o", "--output", type=Path, default=Path("build/failures/onnx"))
    parser.add_argument("--only-write", action="store_true", help="all models, for another machine")
    args, flags = parser.parse_known_args()
    seeds = range(args.first, args.first + args.count)
    faults = 0
    for at in range(0, len(seeds), SEEDS_PER_MODEL):
        drafts = [random_draft(seed) for seed in seeds[at : at + SEEDS_PER_MODEL]]
        if args.only_write:
            write_folder(drafts, args.output / str(seeds[at]))
        else:
            faults += count_faults(drafts, args, flags)
    print(f"{len(seeds)} models, " + ("not run" if args.only_write else f"{faults} faults"))
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
