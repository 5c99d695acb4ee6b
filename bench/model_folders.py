"""Model folders: model.onnx beside case_*/{inputs,expected}/<name>.npy, as zoo.py writes them."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from native_call import Tensors

ZOO = ("head", "policy", "dlrm", "minilm", "bert", "vit", "resnet50", "gpt2")


def find_folder(name: str, exporter: str, exports: Path) -> Path:
    """`name` is a model folder, or a model of the zoo, which is exported unless it has been."""
    if name not in ZOO:
        if not (Path(name) / "model.onnx").exists():
            raise SystemExit(f"{name} is neither a folder with a model.onnx nor one of {ZOO}")
        return Path(name)
    folder = exports / f"{name}-{exporter}"
    if not folder.exists():
        # In a process of its own, so that PyTorch's threads and memory stay out of the timings.
        partial, zoo = folder.with_suffix(".partial"), Path(__file__).with_name("zoo.py")
        command = [sys.executable, str(zoo), name, str(partial), "--exporter", exporter]
        subprocess.run(command, check=True, stdout=sys.stderr)
        partial.rename(folder)
    return folder


def _sizes(case: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", case.name)]


def choose_cases(choice: str, exporter: str, exports: Path) -> tuple[str, list[Path]]:
    """The model's name and the cases for a choice such as bert, bert:b8_s128 or FOLDER:b1,b8."""
    name, _, labels = choice.partition(":")
    folder = find_folder(name, exporter, exports)
    cases = {c.name.removeprefix("case_"): c for c in sorted(folder.glob("case_*"), key=_sizes)}
    chosen = labels.split(",") if labels else list(cases)
    if not chosen or not cases.keys() >= set(chosen):
        raise SystemExit(f"the cases of {folder} are: {', '.join(cases) or 'none'}")
    return Path(name).name, [cases[label] for label in chosen]


def case_title(name: str, case: Path) -> str:
    """As in bert (8, 128)."""
    return f"{name} ({', '.join(map(str, _sizes(case))) or case.name.removeprefix('case_')})"


def read_tensors(folder: Path, names: Iterable[str]) -> Tensors:
    return {
        name: np.load(folder / f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)}.npy") for name in names
    }
