"""The types of runtime/interface.h and runtime/tools.h. A call through them releases the GIL."""

import ctypes as ct
from typing import Any

API_VERSION, MAX_RANK, MESSAGE_BYTES = 1, 12, 512
# By ingot_dtype, as NumPy and PyTorch name them.
DTYPES = ("float32", "float16", "bfloat16", "int64", "int32", "bool")


class TensorInfo(ct.Structure):
    _fields_ = (
        ("name", ct.c_char_p),
        ("dtype", ct.c_int),
        ("rank", ct.c_int32),
        ("shape", ct.POINTER(ct.c_int64)),
        ("dim_names", ct.POINTER(ct.c_char_p)),
    )


class Signature(ct.Structure):
    _fields_ = (
        ("input_count", ct.c_int32),
        ("inputs", ct.POINTER(TensorInfo)),
        ("output_count", ct.c_int32),
        ("outputs", ct.POINTER(TensorInfo)),
    )


class Input(ct.Structure):
    _fields_ = (("data", ct.c_void_p), ("rank", ct.c_int32), ("shape", ct.POINTER(ct.c_int64)))


class Output(ct.Structure):
    _fields_ = (("data", ct.c_void_p), ("capacity", ct.c_size_t))


class Shape(ct.Structure):
    _fields_ = (("rank", ct.c_int32), ("dims", ct.c_int64 * MAX_RANK))


class ModelOptions(ct.Structure):
    _fields_ = (
        ("size", ct.c_size_t),
        ("device", ct.c_int32),
        ("weights", ct.c_char_p),
        ("max_variant", ct.c_char_p),
    )


class ContextOptions(ct.Structure):
    _fields_ = (("size", ct.c_size_t), ("threads", ct.c_int32), ("stream", ct.c_void_p))


def _takes_pointers(count: int) -> Any:
    return ct.CFUNCTYPE(ct.c_int, *[ct.c_void_p] * count)


class Tools(ct.Structure):
    _fields_ = (
        ("size", ct.c_size_t),
        ("allocate", ct.CFUNCTYPE(ct.c_int, ct.c_void_p, ct.c_size_t, ct.c_void_p, ct.c_void_p)),
        ("release", ct.CFUNCTYPE(None, ct.c_void_p, ct.c_void_p)),
        ("copy", ct.CFUNCTYPE(ct.c_int, *[ct.c_void_p] * 3, ct.c_size_t, ct.c_void_p)),
    )


class Api(ct.Structure):
    _fields_ = (
        ("size", ct.c_size_t),
        ("signature", ct.POINTER(Signature)),
        ("open", _takes_pointers(3)),
        ("close", ct.CFUNCTYPE(None, ct.c_void_p)),
        ("create_context", _takes_pointers(4)),
        ("destroy_context", ct.CFUNCTYPE(None, ct.c_void_p)),
        ("output_shapes", _takes_pointers(4)),
        ("reserve", _takes_pointers(3)),
        ("run", _takes_pointers(4)),
        ("wait", _takes_pointers(2)),
        ("tools", ct.POINTER(Tools)),
    )


class Result(ct.Structure):
    _fields_ = (("data", ct.c_void_p), ("shape", Shape))


class Api2(ct.Structure):
    _fields_ = (
        ("base", Api),
        ("model_options_size", ct.c_size_t),
        ("context_options_size", ct.c_size_t),
        ("run_held", _takes_pointers(4)),
    )
