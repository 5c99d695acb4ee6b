"""ONNX Runtime's options, providers and global settings, under the same names."""

import enum
import functools
import shutil
from typing import Any

from ingot._error import Error
from ingot._program import run

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class SessionOptions:
    """Only `intra_op_num_threads` has an effect. Any other setting is taken."""

    def __init__(self) -> None:
        self.intra_op_num_threads = self.inter_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.enable_cpu_mem_arena = self.enable_mem_pattern = True
        self.execution_order = ExecutionOrder.DEFAULT
        self.log_severity_level, self.log_verbosity_level = -1, 0
        self.enable_profiling, self.optimized_model_filepath = False, ""
        self._entries: dict[str, str] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise Error(f"the options have no entry {key!r}")
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """The dimension stays dynamic."""


class RunOptions:
    """Any setting is taken, and changes nothing."""

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""


@functools.cache
def _can_use_gpu() -> bool:
    """The compiler asks the driver, which would keep this process from forking."""
    if not (shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")):
        return False
    try:
        run("targets", "cuda")
    except Error:
        return False
    return True


def get_all_providers() -> list[str]:
    return [CUDA, CPU]


def get_available_providers() -> list[str]:
    return [CUDA, CPU] if _can_use_gpu() else [CPU]


def get_device() -> str:
    return "GPU" if CUDA in get_available_providers() else "CPU"


def disable_telemetry_events() -> None:
    """ingot has none."""


def set_default_logger_severity(severity: int) -> None:
    """Has no effect."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Has no effect."""


def preload_dlls(*_: Any, **__: Any) -> None:
    """A library needs none."""
