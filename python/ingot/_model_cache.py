"""Compiled models by the hash of all that went into them, in a folder of bounded size."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ingot._compile import compile
from ingot._error import Error
from ingot._model import Model
from ingot._program import program, run

DEFAULT_MEGABYTES = 4096


def _cache_folder() -> Path:
    """Beside the compiler's own cache."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return Path(os.environ.get("INGOT_CACHE_DIR") or caches / "ingot") / "models"


def _capacity() -> int:
    text = os.environ.get("INGOT_MODEL_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise Error(f"INGOT_MODEL_CACHE_MB is {text!r}, which is no number of megabytes")
    return int(text) << 20


def _key(files: Iterable[Path], options: Mapping[str, Any]) -> str:
    profile = run("targets", "--", options.get("target", "host"))
    compiler = program().stat()
    facts = [
        [line for line in profile.splitlines() if not line.startswith("workers:")],
        (compiler.st_size, compiler.st_mtime_ns),
        sorted(options.items()),
    ]
    digest = hashlib.sha256(repr(facts).encode())
    for path in files:
        # The compiler names what is wrong with a file.
        with suppress(OSError), path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:32]


@contextmanager
def _locked(entry: Path, flags: int = 0) -> Iterator[bool]:
    """Gives false if the folder was removed during the wait."""
    descriptor = os.open(entry, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield os.fstat(descriptor).st_nlink > 0
    finally:
        os.close(descriptor)


def _trim(folder: Path, capacity: int) -> None:
    """Removes the entries that have been unused the longest. A loaded model outlives its files."""
    entries = []
    for entry in folder.iterdir():
        with suppress(OSError):  # Another process may be trimming too.
            size = sum(file.stat().st_size for file in entry.rglob("*"))
            entries.append((entry.stat().st_mtime_ns, size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        capacity -= size
        if capacity < 0:
            with suppress(OSError), _locked(entry, fcntl.LOCK_NB):
                shutil.rmtree(entry)


def _is_usable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _data_files(path: Path, declared: Mapping[str, Any]) -> list[Path]:
    """As the compiler finds them, and only those that it would read."""
    homes = [path.parent.resolve(), path.resolve().parent]
    places = [(home / name).resolve() for name in declared["data_files"] for home in homes]
    return [
        place
        for place in dict.fromkeys(places)
        if place.is_file() and any(map(place.is_relative_to, homes))
    ]


def open_cached(
    path: Path, options: Mapping[str, Any], *, threads: int, device: int
) -> tuple[Model, dict[str, Any]]:
    """Compiles an ONNX file unless that has been done. Also returns what the file declares."""
    declared: dict[str, Any] = json.loads(run("inspect", "--declared", "--", path))
    folder, capacity = _cache_folder(), _capacity()
    if not _is_usable(folder):
        with tempfile.TemporaryDirectory(prefix="ingot-") as own:
            return Model(compile(path, own, **options), threads=threads, device=device), declared
    entry = folder / _key([path, *_data_files(path, declared)], options)
    artifact = entry / "artifact"
    while True:
        entry.mkdir(parents=True, exist_ok=True)
        # Replicas that start together wait for one compile.
        with suppress(FileNotFoundError), _locked(entry) as is_there:
            if not is_there:
                continue
            os.utime(entry)
            with suppress(Error):
                return Model(artifact, threads=threads, device=device), declared
            shutil.rmtree(artifact, ignore_errors=True)
            # External weights are written once, where embedded ones are copied again.
            compile(path, artifact, **{"weights": "external", **options})
            model = Model(artifact, threads=threads, device=device)
            break
    _trim(folder, capacity)
    return model, declared
