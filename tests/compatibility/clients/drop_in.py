"""A program that uses the Python package, given examples/digits and a folder. Never change it."""

import sys
from pathlib import Path

import numpy as np

import ingot

digits, out = map(Path, sys.argv[1:])
inputs, labels = {"pixels": np.load(digits / "inputs/pixels.npy")}, np.load(digits / "labels.npy")

options = ingot.SessionOptions()
options.intra_op_num_threads, options.log_severity_level = 1, 3
options.graph_optimization_level = ingot.GraphOptimizationLevel.ORT_ENABLE_ALL
options.execution_mode = ingot.ExecutionMode.ORT_SEQUENTIAL
options.add_session_config_entry("session.intra_op.allow_spinning", "0")
ingot.disable_telemetry_events()
ingot.set_default_logger_severity(3)
providers = ["CoreMLExecutionProvider", ingot.get_available_providers()[-1]]
session = ingot.InferenceSession(digits / "model.onnx", sess_options=options, providers=providers)
assert session.get_providers() == ["CPUExecutionProvider"]
assert session.get_session_options().intra_op_num_threads == 1
assert ingot.get_device() in ("CPU", "GPU")
assert session.get_modelmeta().producer_name == "pytorch"
(port,) = session.get_inputs()
assert (port.name, port.type, port.shape) == ("pixels", "tensor(float)", ["batch", 64])
assert [port.name for port in session.get_outputs()] == ["logits", "digit"]
logits, digit = session.run(None, inputs, ingot.RunOptions())
assert (digit == labels).sum() == 444
assert (session.run(["digit", "logits"], inputs)[1] == logits).all()

model = ingot.load(ingot.compile(digits / "model.onnx", out), threads=1, max_variant="host")
assert model.variant == "host"
mine = np.zeros_like(digit)
assert model.run(inputs, outputs={"digit": mine})["digit"] is mine
assert (mine == digit).all()
