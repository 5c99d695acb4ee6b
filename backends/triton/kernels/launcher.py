"""The host's side of a module: weights, shapes and buffers. Every module gets a copy."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import ClassVar

import torch
import triton.language as tl


def floor_div(a: int, b: int) -> int:
    return a // b if b else 0


def broadcast_dim(a: int, b: int) -> int:
    return b if a == 1 else a


def index_type(*sizes: int) -> tl.dtype:
    """Ascend runs int64 as scalar code. Half of the range is spare, for lanes past an end."""
    return tl.int32 if max(sizes, default=0) < 2**30 else tl.int64


def grid(tasks: int, workers: int) -> tuple[int]:
    """Each program strides over the tasks, so there need be no more than the cores."""
    return (max(min(tasks, workers), 1),)


def read_weights(path: Path, device: torch.device) -> dict[str, torch.Tensor]:
    """A safetensors file as flat tensors."""
    dtypes = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
    dtypes |= {"I64": torch.int64, "I32": torch.int32, "BOOL": torch.bool}
    weights = {}
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            weight = torch.empty(entry["shape"], dtype=dtypes[entry["dtype"]]).flatten()
            file.seek(start + begin)
            if end > begin and file.readinto(weight.view(torch.uint8).numpy()) != weight.nbytes:
                raise ValueError(f"{path} is truncated")
            weights[name] = weight.to(device)
    return weights


class Run:
    """One call of a model."""

    def __init__(self, model: "Launcher", inputs: Mapping[str, torch.Tensor]) -> None:
        self.model, self.given = model, set(inputs)
        self.sizes: dict[str, int] = {}
        self.inputs = {name: self.bind(name, inputs.get(name)) for name in model.inputs}
        self.outputs: dict[str, torch.Tensor] = {}
        self.index_reports: list[tuple[torch.Tensor, str, int]] = []

    def refuse_value_for(self, constant: str) -> None:
        if constant in self.given:
            raise ValueError(f"input {constant!r} has an initializer, so it takes no value")

    def bind(self, name: str, tensor: torch.Tensor | None) -> torch.Tensor:
        dtype, shape = self.model.inputs[name]
        if tensor is None:
            raise ValueError(f"input {name!r} is missing")
        misfit = ValueError(
            f"input {name!r} is {tensor.dtype} {list(tensor.shape)}, "
            f"but the model takes {dtype} {list(shape)}"
        )
        if tensor.dtype != dtype or tensor.dim() != len(shape):
            raise misfit
        for size, wanted in zip(tensor.shape, shape, strict=True):
            if isinstance(wanted, str):
                self.bind_size(name, wanted, size)
            elif size != wanted:
                raise misfit
        return tensor.to(self.model.device).contiguous().view(-1)

    def bind_size(self, giver: str, dim: str, size: int) -> None:
        least, most = self.model.dims[dim]
        if not least <= size <= most:
            raise ValueError(
                f"input {giver!r} has {dim} = {size}, but the model takes {least} to {most}"
            )
        if self.sizes.setdefault(dim, size) != size:
            raise ValueError(
                f"the inputs disagree on {dim}: it is {self.sizes[dim]}, and {size} in {giver!r}"
                f"; if they may differ, compile an ONNX model with --split-dim {dim!r}"
            )

    def require(self, holds: bool, message: str) -> None:
        if not holds:
            sizes = ", ".join(f"{dim} = {size}" for dim, size in self.sizes.items())
            raise ValueError(f"{message}, with {sizes}" if sizes else message)

    def buffer(self, dtype: torch.dtype, count: int) -> torch.Tensor:
        return torch.empty(count, dtype=dtype, device=self.model.device)

    def output(self, name: str, dtype: torch.dtype, shape: list[int]) -> torch.Tensor:
        self.outputs[name] = torch.empty(shape, dtype=dtype, device=self.model.device)
        return self.outputs[name].view(-1)

    def index_report(self, origin: str, size: int) -> torch.Tensor:
        """Where a kernel says whether it met an index out of range, and which."""
        report = torch.zeros(2, dtype=torch.int64, device=self.model.device)
        self.index_reports.append((report, origin, size))
        return report

    def finish(self) -> dict[str, torch.Tensor]:
        if self.index_reports:
            reports, origins, sizes = zip(*self.index_reports, strict=True)
            verdicts = torch.stack(reports).tolist()
            for (found, index), origin, size in zip(verdicts, origins, sizes, strict=True):
                if found:
                    raise ValueError(
                        f"{origin}: index {index} is out of range for an axis of size {size}"
                    )
        return self.outputs


class Launcher:
    """Holds the weights on a device. A call takes and returns tensors by name."""

    usual_device: ClassVar[str]
    dims: ClassVar[dict[str, tuple[int, int]]]
    inputs: ClassVar[dict[str, tuple[torch.dtype, tuple[int | str, ...]]]]  # Names are of `dims`.

    def __init__(self, device: str | torch.device | None = None) -> None:
        self.device = torch.device(device or self.usual_device)
        self.weights = read_weights(Path(__file__).with_suffix(".safetensors"), self.device)

    def __call__(self, inputs: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        run = Run(self, inputs)
        # Triton launches on the current device, wherever the tensors are.
        is_host = self.device.type == "cpu"
        with nullcontext() if is_host else getattr(torch, self.device.type).device(self.device):
            self.launch(run)
        return run.finish()

    def launch(self, run: Run) -> None:
        raise NotImplementedError
