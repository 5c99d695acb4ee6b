"""Compiles a trained model into one small library, and runs it.

import ingot

ingot.compile("model.onnx", "out")
outputs = ingot.load("out").run({"pixels": pixels})
"""

from ingot._compile import compile, replace_weights
from ingot._error import Error
from ingot._model import Model, load
from ingot._onnxruntime import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from ingot._runner import TensorInfo
from ingot._session import Session

__all__ = [
    "Error",
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Model",
    "RunOptions",
    "Session",
    "SessionOptions",
    "TensorInfo",
    "compile",
    "disable_telemetry_events",
    "get_available_providers",
    "get_device",
    "load",
    "replace_weights",
    "set_default_logger_severity",
]
