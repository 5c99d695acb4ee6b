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


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        # The compiler names what is wrong with a file.
        with suppress(OSError), path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _key(digest: str, options: Mapping[str, Any]) -> str:
    profile = run("targets", "--", options.get("target", "host")).splitlines()
    compiler = program().stat()
    samples = Path(options["calibrate"]).rglob("*") if options.get("calibrate") else ()
    facts = [
        digest,
        _digest(sorted(samples)),
        [line for line in profile if not line.startswith("workers:")],
        (compiler.st_size, compiler.st_mtime_ns),
        sorted(options.items()),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@contextmanager
def _locked(entry: Path, flags: int = 0) -> Iterator[None]:
    """Makes the folder, also again if it was removed during the wait."""
    while True:
        entry.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(entry, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
            if os.fstat(descriptor).st_nlink > 0:
                yield
                return
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may hold the descriptor too.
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
    """Compiles an ONNX file unless that has been done.

    Also returns what the file declares, with the `digest` of it and its data.
    """
    declared: dict[str, Any] = json.loads(run("inspect", "--declared", "--", path))
    files = [path, *_data_files(path, declared)]
    declared["digest"] = _digest(files)
    folder, capacity = _cache_folder(), _capacity()
    if not _is_usable(folder):
        with tempfile.TemporaryDirectory(prefix="ingot-") as own:
            return Model(compile(path, own, **options), threads=threads, device=device), declared
    entry = folder / _key(declared["digest"], options)
    artifact, fresh = entry / "artifact", entry / "fresh"
    with _locked(entry):  # Replicas that start together wait for one compile.
        os.utime(entry)
        with suppress(Error):
            return Model(artifact, threads=threads, device=device), declared
        # External weights are written once, where embedded ones are copied again.
        compile(path, fresh, **{"weights": "external", **options})
        if _digest(files) != declared["digest"]:
            shutil.rmtree(fresh)
            raise Error(f"{path} changed while it was being compiled")
        shutil.rmtree(artifact, ignore_errors=True)
        model = Model(fresh.rename(artifact), threads=threads, device=device)
    _trim(folder, capacity)
    return model, declared
