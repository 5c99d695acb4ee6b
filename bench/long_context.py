#!/usr/bin/env python3
"""Checks that --precision keeps a trained decoder's perplexity at each of 2,048 positions.

The model is SmolLM2-135M-Instruct, the text is Python's own help, and the answers are PyTorch's.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import zoo

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS, STRETCH = 2048, 512
MOST_CHANGE = {"f32": 1e-4, "f16": 2e-3, "bf16": 1e-2}  # Of the perplexity of a stretch.


class Surprise(torch.nn.Module):
    """The negative log-likelihood of each next token."""

    def __init__(self) -> None:
        super().__init__()
        self.decoder = AutoModelForCausalLM.from_pretrained(REPOSITORY, dtype=torch.float32)

    def forward(
        self, ids: torch.Tensor, positions: torch.Tensor, following: torch.Tensor
    ) -> torch.Tensor:
        mask = (positions[:, None, :, None] >= positions[:, None, None, :]).float().log()
        logits = self.decoder(ids, mask, positions, use_cache=False).logits
        return -logits.log_softmax(-1).gather(-1, following[..., None])[..., 0]


def export(folder: Path) -> None:
    text = " ".join(" ".join(topics[name] for name in ("execmodel", "types")).split())
    ids = AutoTokenizer.from_pretrained(REPOSITORY)(text, return_tensors="pt")["input_ids"]
    inputs = {
        "ids": ids[:, :TOKENS],
        "positions": torch.arange(TOKENS)[None],
        "following": ids[:, 1 : TOKENS + 1],
    }
    model = Surprise().eval()
    zoo.save(folder / "inputs", inputs)
    with torch.no_grad():
        zoo.save(folder / "expected", {"surprise": model(**inputs)})
    torch.onnx.export(
        model,
        tuple(x[:, :8] for x in inputs.values()),
        folder / "model.onnx",
        input_names=list(inputs),
        output_names=["surprise"],
        dynamic_axes={name: {1: "seq"} for name in inputs},
        dynamo=False,
    )
    (folder / "complete").touch()


def perplexities(folder: Path) -> list[float]:
    surprise = np.load(folder / "surprise.npy").reshape(-1, STRETCH)
    return [float(x) for x in np.exp(surprise.mean(axis=1, dtype=np.float64))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the export is kept")
    parser.add_argument("--ingot", default="build/ingot")
    parser.add_argument("--target", default="host")
    parser.add_argument("--precision", nargs="+", default=list(MOST_CHANGE), choices=MOST_CHANGE)
    args = parser.parse_args()
    if not (args.folder / "complete").exists():
        export(args.folder)
    want = perplexities(args.folder / "expected")
    print("PyTorch", *(f"{x:8.3f}" for x in want))
    passed = True
    for precision in args.precision:
        with tempfile.TemporaryDirectory() as scratch:
            out, answers = Path(scratch, "out"), Path(scratch, "answers")
            flags = ["--target", args.target, "--precision", precision, "--weights", "external"]
            for command in (
                ["compile", args.folder / "model.onnx", "-o", out, *flags],
                ["run", out, "--inputs", args.folder / "inputs", "--outputs", answers],
            ):
                subprocess.run([args.ingot, "-q", *command], check=True, stdout=subprocess.DEVNULL)
            got = perplexities(answers)
        is_close = np.allclose(got, want, rtol=MOST_CHANGE[precision], atol=0)
        print(f"{precision:7}", *(f"{x:8.3f}" for x in got), "ok" if is_close else "FAILED")
        passed &= is_close
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
