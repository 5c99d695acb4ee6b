"""The compiler's commands, as functions."""

import os
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ingot._error import Error
from ingot._program import StrPath, run

if TYPE_CHECKING:
    import torch


def compile(
    path: "StrPath | torch.nn.Module",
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
    example_inputs: Any = None,
    dynamic_shapes: Any = None,
) -> Path:
    """Compiles an ONNX or YAML file, or a PyTorch module, into the folder that it returns.

    The options are those of `ingot compile`. `dims` fixes a dimension with a number, or bounds it
    with a pair. The axes that have a name in `split_dims` may differ in size. If this raises, the
    folder is as it was.

    A module needs `example_inputs`: a tensor, a tuple of arguments or a dict of them by name.
    `dynamic_shapes` names the axes whose sizes vary, as in `{"x": {0: "batch"}}`.
    """
    if not isinstance(output, str | bytes | os.PathLike):
        raise Error("the second argument is the folder to write; example_inputs takes tensors")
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
    if isinstance(path, str | bytes | os.PathLike):
        if example_inputs is not None or dynamic_shapes is not None:
            raise Error("example_inputs and dynamic_shapes are for a module; a file has its shapes")
        run("compile", *flags, "--", os.fsdecode(path))
        return Path(output)
    from ingot._torch_export import export  # It imports torch.

    with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
        run(
            "compile",
            *flags,
            "--",
            export(path, example_inputs, dynamic_shapes, Path(folder), dims or {}),
        )
    return Path(output)


def replace_weights(folder: StrPath, source: StrPath, output: StrPath) -> Path:
    """Writes a replaceable artifact again with the weights of `source`, as `ingot weights` does."""
    run("weights", f"--output={os.fspath(output)}", "--", folder, source)
    return Path(output)
