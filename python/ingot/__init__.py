"""Compiles a trained model into one small library, and runs it.

import ingot

ingot.compile("model.onnx", "out")
outputs = ingot.load("out").run({"pixels": pixels})
"""

from ingot._compile import compile, replace_weights
from ingot._error import Error
from ingot._model import Model, load
from ingot._onnxruntime import InferenceSession, ModelMetadata, NodeArg
from ingot._onnxruntime_settings import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from ingot._runner import TensorInfo
from ingot._session import Session

__version__ = "0.1.0"

__all__ = [
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Model",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "Session",
    "SessionOptions",
    "TensorInfo",
    "compile",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "load",
    "preload_dlls",
    "replace_weights",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]
