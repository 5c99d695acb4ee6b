"""ONNX Runtime's session, under the same names."""

import os
import shutil
import tempfile
import threading
import warnings
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ingot._error import Error
from ingot._model import Model
from ingot._model_cache import open_cached
from ingot._onnxruntime_settings import (
    CPU,
    CUDA,
    RunOptions,
    SessionOptions,
    get_available_providers,
)
from ingot._program import StrPath
from ingot._runner import TensorInfo

Provider = str | tuple[str, Mapping[str, Any]]
_TYPE_NAMES = {"f32": "float", "f64": "double", "f16": "float16", "bf16": "bfloat16"} | {
    f"{short}{bits}": f"{kind}{bits}"
    for short, kind in (("i", "int"), ("u", "uint"))
    for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def _node_arg(port: Mapping[str, Any], compiled: Sequence[TensorInfo] = ()) -> NodeArg:
    """What the file leaves out is as the compiler has inferred it."""
    if inferred := next((info for info in compiled if info.name == port["name"]), None):
        dtype = {"float32": "float", "float64": "double"}.get(inferred.dtype, inferred.dtype)
        port = {
            **port,
            "dtype": dtype,
            "shape": inferred.shape if port["shape"] is None else port["shape"],
        }
    shape = [
        None if size == "?" or (isinstance(size, int) and size < 0) else size
        for size in port["shape"] or ()
    ]
    return NodeArg(port["name"], f"tensor({_TYPE_NAMES.get(port['dtype'], port['dtype'])})", shape)


def _wanted_gpu(providers: Sequence[Provider], options: Sequence[Mapping[str, Any]]) -> int | None:
    """The ordinal, if CUDA comes before the CPU and can be had. Other providers are passed over."""
    for i, provider in enumerate(providers):
        name, own = (provider, (options[i:] or [{}])[0]) if isinstance(provider, str) else provider
        if name == CPU:
            break
        if name == CUDA and CUDA in get_available_providers():
            return int(own.get("device_id", 0))
        if name == CUDA:
            warnings.warn(f"{CUDA} needs nvcc and a GPU; the session runs on the CPU", stacklevel=3)
    return None


def _remove_own(folder: str, maker: int) -> None:
    """A forked child leaves it to its parent."""
    if os.getpid() == maker:
        shutil.rmtree(folder, ignore_errors=True)


class InferenceSession:
    """Compiles an ONNX model, or takes it from the cache, and runs it. Threads may share it."""

    def __init__(
        self,
        path_or_bytes: StrPath | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **_: Any,
    ) -> None:
        self._options = sess_options or SessionOptions()
        self._gpu = _wanted_gpu(providers or (), provider_options or ())
        self._path = self._as_onnx_file(path_or_bytes)
        self._label = "the model" if isinstance(path_or_bytes, bytes) else os.fspath(path_or_bytes)
        self._split_dims: set[str] = set()
        self._lock = threading.Lock()
        self._model, self._declared = self._open(self._split_dims, self._gpu)
        self._dtypes = {info.name: info.dtype for info in self._model.inputs}
        self._scalars = [info.name for info in self._model.inputs if not info.shape]

    def _as_onnx_file(self, model: StrPath | bytes) -> Path:
        if not isinstance(model, bytes) and Path(model).suffix.lower() == ".onnx":
            return Path(model).absolute()
        if not isinstance(model, bytes) and Path(model).suffix.lower() == ".ort":
            raise Error(f"{model}: ingot does not read this format; give it the .onnx file")
        folder = tempfile.mkdtemp(prefix="ingot-")
        weakref.finalize(self, _remove_own, folder, os.getpid())
        path = Path(folder, "model.onnx")
        if isinstance(model, bytes):
            path.write_bytes(model)
        elif Path(model).is_file():
            path.symlink_to(Path(model).absolute())
        else:
            raise Error(f"{model}: there is no such file")
        return path

    def _open(self, split_dims: set[str], gpu: int | None) -> tuple[Model, dict[str, Any]]:
        options = {
            "target": "host" if gpu is None else "cuda",
            "split_dims": sorted(split_dims),
        }
        threads = max(self._options.intra_op_num_threads, 0)
        try:
            return open_cached(self._path, options, threads=threads, device=gpu or 0)
        except Error as error:
            raise Error(str(error).replace(str(self._path), self._label)) from None

    def _split_where_they_differ(self, feeds: Mapping[str, Any]) -> None:
        """ONNX Runtime lets axes of one name have different sizes, and models rely on that."""
        sizes: dict[str, set[int]] = {}
        for port in self.get_inputs():
            for name, size in zip(port.shape, np.shape(feeds.get(port.name, 0)), strict=False):
                if isinstance(name, str):
                    sizes.setdefault(name, set()).add(size)
        with self._lock:
            wanted = self._split_dims | {name for name, found in sizes.items() if len(found) > 1}
            if wanted != self._split_dims:
                model, declared = self._open(wanted, self._gpu)
                if declared["digest"] != self._declared["digest"]:
                    raise Error(f"these sizes need another compile, but {self._path} has changed")
                self._model, self._split_dims = model, wanted

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The outputs of those names, or with None all. A list is taken in the input's type."""
        feeds = dict(input_feed)
        for name, value in feeds.items():
            if isinstance(value, list | tuple) and name in self._dtypes:
                feeds[name] = np.asarray(value, self._dtypes[name].replace("bfloat16", "float32"))
        for name in self._scalars:
            if np.shape(feeds.get(name, 0)) == (1,):
                feeds[name] = feeds[name].reshape(())
        if output_names and isinstance(output_names, str):
            raise Error(f"the outputs' names come in a list, as in [{output_names!r}]")
        model = self._model
        try:
            results = model.run(feeds)
        except Error:
            self._split_where_they_differ(feeds)
            if self._model is model:
                raise
            results = self._model.run(feeds)
        try:
            return [results[name] for name in output_names or results]
        except KeyError as unknown:
            raise Error(f"the model has no output {unknown}, but only {list(results)}") from None

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self._declared["inputs"]]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(port, self._model.outputs) for port in self._declared["outputs"]]

    def get_modelmeta(self) -> ModelMetadata:
        declared = self._declared
        return ModelMetadata(
            **declared["texts"],
            version=declared["version"],
            custom_metadata_map=dict(declared["metadata"]),
        )

    def get_providers(self) -> list[str]:
        return [CPU] if self._gpu is None else [CUDA, CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {
            name: {"device_id": str(self._gpu)} if name == CUDA else {}
            for name in self.get_providers()
        }

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        wanted = _wanted_gpu(providers or (), provider_options or ())
        with self._lock:
            if wanted != self._gpu:
                self._model, self._declared = self._open(self._split_dims, wanted)
                self._gpu = wanted

    def disable_fallback(self) -> None:
        """A run never changes its provider."""

    def get_session_options(self) -> SessionOptions:
        return self._options
