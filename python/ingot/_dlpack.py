"""Finds the memory of another library's tensor through DLPack."""

import ctypes as ct
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

_CUDA_DEVICES = {2, 13}  # Plain and managed memory.
_HOST_DEVICES = {1, 3}  # Plain and pinned memory.
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6
_READ_ONLY_OR_COPIED = 3
# A context's own stream is ordered with this one.
_LEGACY_DEFAULT_STREAM = 1


class _Tensor(ct.Structure):
    _fields_ = (
        ("data", ct.c_void_p),
        ("device_type", ct.c_int32),
        ("device_id", ct.c_int32),
        ("rank", ct.c_int32),
        ("kind", ct.c_uint8),
        ("bits", ct.c_uint8),
        ("lanes", ct.c_uint16),
        ("shape", ct.POINTER(ct.c_int64)),
        ("strides", ct.POINTER(ct.c_int64)),
        ("byte_offset", ct.c_uint64),
    )


class _VersionedTensor(ct.Structure):
    _fields_ = (
        ("version", ct.c_uint32 * 2),
        ("manager", ct.c_void_p),
        ("deleter", ct.c_void_p),
        ("flags", ct.c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ct.PYFUNCTYPE(ct.c_char_p, ct.py_object)(("PyCapsule_GetName", ct.pythonapi))
_capsule_address = ct.PYFUNCTYPE(ct.c_void_p, ct.py_object, ct.c_char_p)(
    ("PyCapsule_GetPointer", ct.pythonapi)
)


@dataclass(frozen=True)
class Memory:
    """The elements of a tensor, which stay valid while this object lives."""

    address: int
    shape: tuple[int, ...]
    dtype: str
    owner: object
    gpu: int | None = None
    is_dense: bool = True
    is_writable: bool = True


def _is_dense(tensor: _Tensor) -> bool:
    if not tensor.strides or 0 in tensor.shape[: tensor.rank]:
        return True
    expected = 1
    for axis in reversed(range(tensor.rank)):
        if tensor.shape[axis] != 1 and tensor.strides[axis] != expected:
            return False
        expected *= tensor.shape[axis]
    return True


def _as_current(gpu: int, producer: Any) -> AbstractContextManager[Any]:
    """PyTorch exports only the tensors of its current GPU."""
    torch = sys.modules.get("torch")
    return torch.cuda.device(gpu) if torch and isinstance(producer, torch.Tensor) else nullcontext()


def _export(producer: Any, stream: int | None) -> object:
    """Only a capsule of version 1 can hold a read-only tensor. Older producers know no versions."""
    try:
        return producer.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return producer.__dlpack__(stream=stream)


def _open(capsule: object) -> tuple[_Tensor, int]:
    """The tensor and its flags."""
    name = _capsule_name(capsule)
    address = _capsule_address(capsule, name)
    if name == b"dltensor":
        return _Tensor.from_address(address), 0
    if name != b"dltensor_versioned" or _VersionedTensor.from_address(address).version[0] != 1:
        raise ValueError("its version of DLPack is not known")
    versioned = _VersionedTensor.from_address(address)
    return versioned.tensor, versioned.flags


def borrow(producer: Any) -> Memory:
    """On a GPU, the work that makes the tensor is ordered before ingot's."""
    device_type, device_id = producer.__dlpack_device__()
    is_on_gpu = device_type in _CUDA_DEVICES
    if not is_on_gpu and device_type not in _HOST_DEVICES:
        raise ValueError("it lies neither in the host's memory nor on a CUDA device")
    # The capsule is not consumed, so it lets go of the tensor when it dies.
    with _as_current(device_id, producer) if is_on_gpu else nullcontext():
        capsule = _export(producer, _LEGACY_DEFAULT_STREAM if is_on_gpu else None)
    tensor, flags = _open(capsule)
    return Memory(
        (tensor.data or 0) + tensor.byte_offset,
        tuple(tensor.shape[: tensor.rank]),
        "bool" if tensor.kind == _BOOL else f"{_KINDS.get(tensor.kind, 'other')}{tensor.bits}",
        capsule,
        device_id if is_on_gpu else None,
        _is_dense(tensor),
        not flags & _READ_ONLY_OR_COPIED,
    )
