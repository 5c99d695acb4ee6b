"""Compiles a trained model into one small library, and runs it.

import ingot

ingot.compile("model.onnx", "out")
outputs = ingot.load("out").run({"pixels": pixels})
"""

from ingot._compile import compile, replace_weights
from ingot._error import Error
from ingot._model import Model, load
from ingot._runner import TensorInfo
from ingot._session import Session

__all__ = ["Error", "Model", "Session", "TensorInfo", "compile", "load", "replace_weights"]
