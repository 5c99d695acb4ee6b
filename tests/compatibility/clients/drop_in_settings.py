"""A program for ONNX Runtime that uses its settings, given examples/digits. Never change it."""

import sys
from pathlib import Path

import ingot as ort

ort.preload_dlls(cuda=True)
ort.set_default_logger_verbosity(0)
assert ort.__version__[0].isdigit()
assert set(ort.get_available_providers()) <= set(ort.get_all_providers())

options = ort.SessionOptions()
assert not options.enable_profiling
options.execution_order = ort.ExecutionOrder.PRIORITY_BASED
options.add_free_dimension_override_by_name("batch", 1)
options.add_session_config_entry("key", "value")
assert options.get_session_config_entry("key") == "value"
ort.RunOptions().add_run_config_entry("key", "value")

session = ort.InferenceSession(Path(sys.argv[1]) / "model.onnx", options, ort.get_all_providers())
session.disable_fallback()
session.set_providers(["CPUExecutionProvider"])
assert session.get_provider_options() == {"CPUExecutionProvider": {}}
assert isinstance(session.get_inputs()[0], ort.NodeArg)
assert isinstance(session.get_modelmeta(), ort.ModelMetadata)
