"""Starts the command-line compiler, which a wheel carries."""

import os
import subprocess
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal, NoReturn

from ingot._error import Error

StrPath = str | os.PathLike[str]
BUNDLED_PROGRAM = Path(__file__).with_name("bin") / "ingot"


def _run(name: str, *arguments: StrPath) -> None:
    program = BUNDLED_PROGRAM if BUNDLED_PROGRAM.exists() else "ingot"
    command: list[StrPath] = [program, name, "--quiet", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Error(f"cannot start the compiler: {error}") from error
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix("error: ")
        raise Error(message or f"the compiler ended with status {done.returncode}")
    sys.stderr.write(done.stderr)


def compile(
    path: StrPath,
    output: StrPath,
    *,
    target: StrPath = "host",
    dims: Mapping[str, int | tuple[int, int]] | None = None,
    split_dims: Collection[str] = (),
    precision: Literal["f32", "f16", "bf16"] | None = None,
    name: str = "model",
    tune: float | None = None,
    weights: Literal["embedded", "external"] | None = None,
    allow_tf32: bool = False,
    winograd: bool = True,
    replaceable: bool = False,
    keep: Collection[str] = (),
    last: Mapping[str, int] | None = None,
    quantize: Literal["f16", "int8", "int4", "fp8"] | None = None,
    calibrate: StrPath | None = None,
    keep_float: Collection[str] = (),
    state: Literal["auto"] | Mapping[str, str] | None = None,
    cache_type: Literal["f32", "f16", "bf16"] | None = None,
) -> Path:
    """Compiles an ONNX or YAML model into the folder `output`, and returns that folder.

    The options are those of `ingot compile`. `dims` fixes a dimension with a number, or bounds it
    with a pair. The axes that have a name in `split_dims` may differ in size. If this raises, the
    folder is as it was.
    """
    options = {
        "output": os.fspath(output),
        "target": os.fspath(target),
        "precision": precision,
        "name": name,
        "tune": tune,
        "weights": weights,
        "quantize": quantize,
        "cache-type": cache_type,
        "calibrate": None if calibrate is None else os.fspath(calibrate),
    }
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    for dim, size in (dims or {}).items():
        flags.append(
            f"--dim={dim}={f'{size[0]}:{size[1]}' if isinstance(size, tuple | list) else size}"
        )
    for flag, names in (("split-dim", split_dims), ("keep", keep), ("keep-float", keep_float)):
        flags += [f"--{flag}={name}" for name in ([names] if isinstance(names, str) else names)]
    if not winograd:
        flags.append("--no-winograd")
    if allow_tf32:
        flags.append("--allow-tf32")

    if replaceable:
        flags.append("--replaceable")
    flags += [f"--last={cut}:{axis}" for cut, axis in (last or {}).items()]
    if isinstance(state, str):
        flags.append(f"--state={state}")
    else:
        flags += [f"--state={past}={following}" for past, following in (state or {}).items()]
    _run("compile", *flags, "--", path)
    return Path(output)


def replace_weights(folder: StrPath, source: StrPath, output: StrPath) -> Path:
    """Writes a replaceable artifact again with the weights of `source`, as `ingot weights` does."""
    _run("weights", f"--output={os.fspath(output)}", "--", folder, source)
    return Path(output)


def main() -> NoReturn:
    """The `ingot` command."""
    os.execv(BUNDLED_PROGRAM, ["ingot", *sys.argv[1:]])
