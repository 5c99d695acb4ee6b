"""From a PyTorch module to an ONNX file."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_flatten_with_path

from ingot._error import Error
from ingot._torch_guards import Bounds, broken_assumption

# The first with Gelu. Later ones have an Attention that the exporter gives only some masks.
OPSET = 20


@contextmanager
def _for_inference(module: torch.nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        for part, _ in modes:
            part.training = False
        with torch.no_grad():
            yield
    finally:
        for part, mode in modes:
            part.training = mode


def _output_names(result: Any) -> list[str]:
    """After the keys that lead to each tensor: `logits`, `output`, `output_0`, `hidden_2`."""
    names = []
    for path, leaf in tree_flatten_with_path(result)[0]:
        keys = [str(step).strip("[].'") for step in path]
        if leaf is not None:
            names.append("_".join(keys if keys and not keys[0].isdigit() else ["output", *keys]))
    return names


def _root_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    first, _, rest = str(error).strip().partition("\n")
    if first.endswith(":"):
        first += " " + rest.strip().partition("\n")[0]
    if "Cache" in first:
        first += " For a model of transformers, set config.use_cache = False."
    return f"{type(error).__name__}: {first}"


def _run_once(module: torch.nn.Module, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """It leaves the buffers as they were."""
    before = [(name, buffer, buffer.clone()) for name, buffer in module.named_buffers()]
    result = module(*arguments, **named)
    for name, buffer, saved in before:
        if buffer.shape == saved.shape and not buffer.allclose(saved, 0, 0, equal_nan=True):
            buffer.copy_(saved)
            warnings.warn(
                f"the module changes its buffer {name!r}, but each run of the library starts "
                "from its present value",
                stacklevel=4,
            )
    return result


def _name_axes(program: Any, dynamic_shapes: Any) -> None:
    """The exporter drops their names where an argument is no tensor."""
    wanted = dynamic_shapes if isinstance(dynamic_shapes, Mapping) else {}
    program.rename_axes(
        {
            port.shape[axis]: name
            for port in program.model.graph.inputs
            if isinstance(wanted.get(port.name), Mapping)
            for axis, name in wanted[port.name].items()
            if isinstance(name, str)
            and not isinstance(port.shape[axis], int)
            and str(port.shape[axis]) != name
            and name
            not in {str(size) for other in program.model.graph.inputs for size in other.shape}
        }
    )


def export(
    module: Any, example_inputs: Any, dynamic_shapes: Any, folder: Path, dims: Bounds | None = None
) -> Path:
    """Writes the module as it is in eval mode into the folder, and returns the model's path.

    With `dims`, it warns if the trace does not hold for all sizes that those allow.
    """
    if not isinstance(module, torch.nn.Module):
        raise Error(f"a model is a path or a torch.nn.Module, not {type(module).__name__}")
    if example_inputs is None:
        raise Error("a module needs example_inputs, from which its shapes and types follow")
    if isinstance(example_inputs, np.ndarray):
        raise Error("example_inputs are torch tensors, not a NumPy array")
    if isinstance(example_inputs, Mapping):
        arguments, named = (), dict(example_inputs)
    else:
        is_one = isinstance(example_inputs, torch.Tensor)
        arguments, named = (example_inputs,) if is_one else tuple(example_inputs), {}
    path = folder / "model.onnx"
    with _for_inference(module):
        try:
            if isinstance(dynamic_shapes, Mapping):  # The exporter wants each argument named.
                given = (
                    inspect.signature(module.forward).bind(*arguments).arguments
                    if arguments
                    else named
                )
                dynamic_shapes = dict.fromkeys(given) | dict(dynamic_shapes)
            program: Any = torch.onnx.export(
                module,
                arguments,
                kwargs=named,
                output_names=_output_names(_run_once(module, arguments, named)),
                dynamic_shapes=dynamic_shapes,
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
            _name_axes(program, dynamic_shapes)
            program.save(path, external_data=True)
        except ImportError as error:
            raise Error(f"{error}; pip install 'ingot-compiler[torch]' brings it") from error
        except Exception as error:
            raise Error(f"PyTorch cannot export the module: {_root_cause(error)}") from error
    if dims is not None and (assumption := broken_assumption(program, dims)):
        warnings.warn(
            f"PyTorch traced the module assuming {assumption}; the library does not check this, "
            "and may be wrong for such sizes",
            stacklevel=3,
        )
    return path
