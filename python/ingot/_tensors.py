"""Between the caller's arrays or tensors, and plain memory of the type that a model takes."""

import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingot._dlpack import Memory, borrow

Array = NDArray[Any]


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _bfloat16_bits(values: Array) -> Array:
    """Rounds to nearest even."""
    bits = np.asarray(values, np.float32).view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(values), 0x7FC0, rounded).astype(np.uint16)


def _checked_cast(values: Array, dtype: str) -> Array:
    """A value may change by a float's rounding, and by no more."""
    if values.dtype.kind not in "biuf":
        raise ValueError(f"it holds {values.dtype}, but the model takes {dtype}")
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
    fits = np.isfinite(cast) == np.isfinite(values) if cast.dtype.kind == "f" else cast == values
    if not fits.all():
        raise ValueError(f"the value {values[~fits].flat[0]} does not fit {dtype}")
    return cast


def _in_place(values: Array, dtype: str) -> Memory:
    is_dense = values.flags.c_contiguous and values.flags.aligned
    return Memory(
        values.ctypes.data, values.shape, dtype, values, None, is_dense, values.flags.writeable
    )


def _from_array(name: str, values: Array, dtype: str, given: str | None = None) -> Memory:
    held = "float32" if dtype == "bfloat16" else dtype  # NumPy has no bfloat16.
    if values.dtype.name == "bfloat16":  # That of ml_dtypes.
        if dtype == "bfloat16":
            return _in_place(np.require(values, requirements=["C_CONTIGUOUS", "ALIGNED"]), dtype)
        given, values = "bfloat16", values.astype(np.float32)
    if given or values.dtype != held:
        given, values = given or values.dtype.name, _checked_cast(values, held)
        warnings.warn(f"input {name!r} is converted from {given} to {dtype}", stacklevel=7)
    if dtype == "bfloat16":
        values = _bfloat16_bits(values)
    return _in_place(np.require(values, requirements=["C_CONTIGUOUS", "ALIGNED"]), dtype)


def input_memory(name: str, value: Any, dtype: str) -> Memory:
    """Copies only what is strided or of another type. Raises ValueError with the cause."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return _from_array(name, np.asarray(value), dtype)
    if is_torch(value):
        value = value.detach().resolve_neg().contiguous()
    memory = borrow(value)
    if memory.dtype == dtype and memory.is_dense:
        return memory
    if memory.gpu is None and memory.dtype == "bfloat16" and is_torch(value):
        return _from_array(name, value.float().numpy(), dtype, given="bfloat16")
    if memory.gpu is None and memory.dtype != "bfloat16":
        return _from_array(name, np.from_dlpack(value), dtype)
    if memory.dtype != dtype:
        raise ValueError(f"it holds {memory.dtype}, but the model takes {dtype}")
    raise ValueError("it is not contiguous")


def output_memory(value: Any, shape: tuple[int, ...], dtype: str) -> Memory:
    """Of a caller's output, which is never converted. Raises ValueError with the cause."""
    if isinstance(value, np.ndarray):
        memory = _in_place(value, value.dtype.name if value.dtype.isnative else value.dtype.str)
    elif hasattr(value, "__dlpack__"):
        memory = borrow(value)
    else:
        raise ValueError(f"it is a {type(value).__name__}, and no array or tensor")
    if (memory.dtype, memory.shape) != (dtype, shape):
        raise ValueError(
            f"it is {memory.dtype}{list(memory.shape)}, but the model gives {dtype}{list(shape)}"
        )
    if not memory.is_dense or not memory.is_writable:
        raise ValueError("it is read-only" if memory.is_dense else "it is not contiguous")
    return memory


def new_output(shape: tuple[int, ...], dtype: str, like: Any) -> tuple[Any, Memory]:
    """A torch tensor on the device of `like`, or with None an array."""
    if like is not None:
        tensor = like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
        return tensor, borrow(tensor)
    array = np.empty(shape, np.uint16 if dtype == "bfloat16" else dtype)
    return array, Memory(array.ctypes.data, shape, dtype, array)


def finished_output(output: Any, dtype: str) -> Any:
    if is_torch(output) or dtype != "bfloat16":
        return output
    return np.asarray(output.astype(np.uint32) << 16).view(np.float32)
