"""From a PyTorch module to an ONNX file."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_flatten_with_path

from ingot._error import Error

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
    return f"{type(error).__name__}: " + str(error).strip().partition("\n")[0]


def export(module: Any, example_inputs: Any, dynamic_shapes: Any, folder: Path) -> Path:
    """Writes the module as it is in eval mode into the folder, and returns the model's path."""
    if not isinstance(module, torch.nn.Module):
        raise Error(f"a model is a path or a torch.nn.Module, not {type(module).__name__}")
    if example_inputs is None:
        raise Error("a module needs example_inputs, from which its shapes and types follow")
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
            torch.onnx.export(
                module,
                arguments,
                path,
                kwargs=named,
                output_names=_output_names(module(*arguments, **named)),
                dynamic_shapes=dynamic_shapes,
                opset_version=OPSET,
                dynamo=True,
                external_data=True,
                verbose=False,
            )
        except ImportError as error:
            raise Error(f"{error}; pip install 'ingot-compiler[torch]' brings it") from error
        except Exception as error:
            raise Error(f"PyTorch cannot export the module: {_root_cause(error)}") from error
    return path
