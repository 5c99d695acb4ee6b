"""An artifact's library, open, with its model and a pool of contexts."""

import ctypes as ct
import itertools
import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from ingot._error import Error
from ingot._interface import (
    API_VERSION,
    MESSAGE_BYTES,
    Api,
    Api2,
    Api3,
    Api4,
    ContextOptions,
    ModelOptions,
)

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def call(entry: Any, *arguments: Any) -> None:
    message = ct.create_string_buffer(MESSAGE_BYTES)
    if entry(*arguments, message):
        raise Error(message.value.decode(errors="replace"))


def _read_manifest(folder: Path, file: BinaryIO) -> tuple[str, str, str, set[str], bool]:
    """The names of the model, its target, backend and constant inputs, and whether it has flow."""
    try:
        manifest = json.load(file)
        if (version := manifest["format_version"]) != FORMAT_VERSION:
            raise Error(f"{folder} has format version {version}, which needs a newer ingot")
        name, target = manifest["name"], manifest["target"]
        if not name.isidentifier():
            raise ValueError(f"the name {name!r} is no identifier")
        constants = set(manifest.get("constant_inputs", ()))
        return name, target["name"], target["backend"], constants, manifest.get("flow", False)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Error(f"{folder / MANIFEST} is no manifest of ingot's, or it is damaged") from error


def _is_truncated(library: BinaryIO) -> bool:
    """The loader would map such a file, and die on reading it. Section headers come last."""
    header = library.read(64)
    start, size, count = (
        int.from_bytes(header[at : at + n], "little") for at, n in ((40, 8), (58, 2), (60, 2))
    )
    return (
        header.startswith(b"\x7fELF") and os.fstat(library.fileno()).st_size < start + size * count
    )


def _path_unique_to_file(path: Path, inode: int) -> str:
    """The loader returns what is open under the same name, even if the file is a new one."""
    spelling = "".join("./" if bit == "1" else "/" for bit in f"{inode:b}")
    return f"{path.absolute().parent}/{spelling}{path.name}"


class Library:
    def __init__(
        self,
        folder: Path,
        threads: int,
        device: int,
        weights: Path | None,
        seed: int,
        max_variant: str | None,
    ) -> None:
        self._threads, self._process = threads, os.getpid()
        self._seeds = itertools.count(seed)
        self.busy: set[int] = set()  # The contexts that are running.
        self._idle: list[int] = []
        # They stay open, so that a pickle holds this model whatever becomes of its folder.
        self._files: dict[str, BinaryIO] = {}
        with ExitStack() as self._undo:
            self._open(folder, device, weights, max_variant)
            self._undo = self._undo.pop_all()

    def _open_file(self, path: Path) -> BinaryIO:
        try:
            file = self._files[path.name] = self._undo.enter_context(path.open("rb"))
        except OSError as error:
            raise Error(
                f"{path.parent} is not a whole artifact: {path.name}: {error.strerror}"
            ) from error
        return file

    def _open(
        self, folder: Path, device: int, weights: Path | None, max_variant: str | None
    ) -> None:
        if folder.is_file():
            raise Error(f"{folder} is a file; load takes the folder that ingot.compile writes")
        manifest = self._open_file(folder / MANIFEST)
        name, target, backend, self.constant_inputs, has_flow = _read_manifest(folder, manifest)
        if backend == "triton":
            raise Error(f"{folder} is a Triton module; import its {name}.py instead")
        self.gpu = device if backend == "cuda" else None
        path = folder / f"lib{name}.so"
        file = self._open_file(path)
        if _is_truncated(file):
            raise Error(f"{path} is truncated; copy or compile it again")
        if weights is not None:
            try:
                self._files[f"{name}.weights"] = self._undo.enter_context(weights.open("rb"))
            except OSError as error:
                raise Error(f"cannot load the weights ({error.strerror}): {weights}") from error
        elif (own_weights := folder / f"{name}.weights").exists():
            self._open_file(own_weights)
        spelling = _path_unique_to_file(path, os.fstat(file.fileno()).st_ino)
        try:
            library = ct.CDLL(spelling)
            self._undo.callback(ct.CDLL(None).dlclose, ct.c_void_p(library._handle))
            find_api = library[f"{name}_api"]
        except (OSError, AttributeError) as error:
            cause = str(error).removeprefix(f"{spelling}: ")
            if cause.startswith("cannot open shared object"):  # The file is open, so it is there.
                cause = "this machine has another architecture"
            raise Error(f"cannot load {path}, which is for {target}: {cause}") from None
        find_api.restype = ct.POINTER(Api)
        self.api = find_api(API_VERSION).contents
        # Only a model with flow needs the later calls.
        is_later = has_flow and self.api.size >= ct.sizeof(Api2)
        self.flow_api = Api2.from_address(ct.addressof(self.api)) if is_later else None
        late = self.api.tools.contents.late_output() if self.flow_api else None
        self.late_output = None if late is None else os.fsdecode(late)
        latest = (
            Api3.from_address(ct.addressof(self.api)) if self.api.size >= ct.sizeof(Api3) else None
        )
        self.state_api = latest if latest and latest.states.contents.input_count > 0 else None
        self._model = ct.c_void_p()
        options = ModelOptions(ct.sizeof(ModelOptions), device)
        if weights is not None:
            if self.api.size <= ct.sizeof(Api):
                raise Error(f"{path} is too old to take another file of weights; compile it again")
            options.weights = os.fsencode(weights)
        has_variants = self.api.size >= ct.sizeof(Api4)
        if max_variant is not None:
            if not has_variants:
                raise Error(f"{path} is too old to have variants; compile it again")
            options.max_variant = os.fsencode(max_variant)
        call(self.api.open, ct.byref(options), ct.byref(self._model))
        self._undo.callback(self.api.close, self._model)
        self.variant = target
        if has_variants:
            chosen = Api4.from_address(ct.addressof(self.api)).variant(self._model)
            self.variant = os.fsdecode(chosen)

    def _forget_the_parent(self) -> None:
        """A stored library may be one whose contexts do not survive a fork."""
        if self._process != os.getpid():
            self._process, self._idle = os.getpid(), []

    def new_context(self) -> int:
        """The caller destroys it, before this library is closed."""
        context = ct.c_void_p()
        options = ContextOptions(ct.sizeof(ContextOptions), self._threads, None, next(self._seeds))
        call(self.api.create_context, self._model, ct.byref(options), ct.byref(context))
        return context.value or 0

    def take_context(self) -> int:
        """One that no other thread is using, and whose state is as it starts."""
        self._forget_the_parent()
        try:
            return self._idle.pop()
        except IndexError:
            return self.new_context()

    def give_back(self, context: int) -> None:
        if self.state_api:
            self.state_api.reset(context)
        self._idle.append(context)

    def stop(self) -> None:
        if self.flow_api:
            for context in self.busy.copy():
                self.flow_api.stop(context)

    def file_contents(self) -> dict[str, bytes]:
        # Through a new descriptor, since threads and forks share the position of the old one.
        return {
            name: Path(f"/proc/self/fd/{file.fileno()}").read_bytes()
            for name, file in self._files.items()
        }

    def close(self) -> None:
        self._forget_the_parent()
        while self._idle:
            self.api.destroy_context(self._idle.pop())
        self._undo.close()
