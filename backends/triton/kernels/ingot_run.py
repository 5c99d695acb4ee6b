"""Runs the module in this folder on .npy files: on its device, or else in Triton's interpreter."""

import argparse
import importlib.util
import json
import os
import re
import statistics
import sys
import time
import warnings
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
sys.path = [entry for entry in sys.path if entry != str(FOLDER)]  # A model may have any name.
sys.dont_write_bytecode = True
if not all(map(importlib.util.find_spec, ("triton", "torch", "numpy"))):
    sys.exit(f"error: {sys.executable} needs the packages triton, torch and numpy to run this")

import numpy as np  # noqa: E402
import torch  # noqa: E402


def has_device(device: str) -> bool:
    if importlib.util.find_spec(f"torch_{device}"):
        importlib.import_module(f"torch_{device}")
    return hasattr(torch, device) and bool(getattr(torch, device).is_available())


def load_model(name: str, device: str) -> Any:
    spec = importlib.util.spec_from_file_location(f"ingot_{name}", FOLDER / f"{name}.py")
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Model(device)


def npy_files(folder: Path, names: list[str]) -> dict[str, Path]:
    """By the rule of `ingot run`."""
    usual = [re.sub("[^A-Za-z0-9_.-]", "_", name) for name in names]
    escaped = [re.sub(r"[^\w.\x80-\U0010ffff-]", lambda c: f"%{ord(c[0]):02X}", n) for n in names]
    return {
        name: folder / f"{short if usual.count(short) == 1 else long}.npy"
        for name, short, long in zip(names, usual, escaped, strict=True)
    }


def read_input(path: Path, dtype: torch.dtype, device: str) -> torch.Tensor:
    tensor = torch.from_numpy(np.load(path))
    converted = tensor.to(dtype)
    if not dtype.is_floating_point and not torch.equal(converted.to(tensor.dtype), tensor):
        raise ValueError(f"{path} has a value that does not fit {dtype}")
    return converted.to(device)


def print_time(model: Any, inputs: dict[str, torch.Tensor], seconds: float) -> None:
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        model(inputs)
        getattr(torch, model.device.type).synchronize()
        times.append(time.perf_counter() - start)
    print(f"median {statistics.median(times) * 1e6:.1f} us ({len(times)} samples)")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="one NAME.npy per input")
    parser.add_argument("--outputs", type=Path, help="where to write one NAME.npy per output")
    parser.add_argument("--seconds", type=float, default=0, help="time calls for this long")
    args = parser.parse_args(arguments)

    manifest = json.loads((FOLDER / "manifest.json").read_bytes())
    device = manifest["target"]["device"]
    is_interpreted = os.environ.get("TRITON_INTERPRET") == "1" or not has_device(device)
    if is_interpreted:
        if args.seconds:
            raise ValueError("the interpreter's times say nothing of the device")
        os.environ["TRITON_INTERPRET"] = "1"  # Kernels read it as they are defined.
        warnings.simplefilter("ignore")  # NumPy's, of NaN and overflow.
    model = load_model(manifest["name"], "cpu" if is_interpreted else device)
    files = npy_files(args.inputs, list(model.inputs))
    for name in manifest["constant_inputs"]:
        if (file := npy_files(args.inputs, [name])[name]).exists() and file not in files.values():
            raise ValueError(f"{file}: input {name!r} has an initializer, so it takes no value")
    inputs = {
        name: read_input(files[name], dtype, model.device)
        for name, (dtype, _) in model.inputs.items()
    }
    outputs = model(inputs)
    if args.outputs:
        args.outputs.mkdir(parents=True, exist_ok=True)
        files = npy_files(args.outputs, list(outputs))
        for name, y in outputs.items():
            stored = y.float() if y.dtype == torch.bfloat16 else y
            np.save(files[name], stored.cpu().numpy())
    if args.seconds:
        print_time(model, inputs, args.seconds)
    if is_interpreted:
        print(f"ran in Triton's interpreter, not on {device}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
