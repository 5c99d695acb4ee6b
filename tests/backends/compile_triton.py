"""Compiles an emitted module's kernels for sm_90 without a GPU, and prints their names."""

import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import JITFunction, mangle_type

MOST_SHARED_BYTES = 227 * 1024


def compile_instead(kernel: Any, grid: object) -> Callable[..., None]:
    def launch(*arguments: object) -> None:
        signature = {
            parameter.name: parameter.annotation_type or mangle_type(argument)
            for parameter, argument in zip(kernel.params[:-1], arguments[:-1], strict=True)
        }
        source = ASTSource(kernel, signature | {"index": "constexpr"}, {"index": arguments[-1]})
        binary = triton.compile(source, GPUTarget("cuda", 90, 32))
        assert binary.metadata.shared <= MOST_SHARED_BYTES, kernel.__name__
        print(kernel.__name__)

    return launch


def main() -> None:
    JITFunction.__getitem__ = compile_instead
    spec = importlib.util.spec_from_file_location("emitted", sys.argv[1])
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    model = module.Model("cpu")
    sizes = {dim: min(max(least, 1), most) for dim, (least, most) in model.dims.items()}
    model(
        {
            name: torch.zeros([sizes.get(size, size) for size in shape], dtype=dtype)
            for name, (dtype, shape) in model.inputs.items()
        }
    )


if __name__ == "__main__":
    main()
