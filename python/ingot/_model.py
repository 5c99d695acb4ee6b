import os
import tempfile
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ingot._library import Library
from ingot._runner import Runner
from ingot._session import Session


class Model:
    """A loaded artifact. Threads may share it, and it pickles with its code and weights."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        threads: int = 0,
        device: int = 0,
        weights: str | os.PathLike[str] | None = None,
        seed: int = 0,
        max_variant: str | None = None,
    ) -> None:
        self._options = threads, device, seed, max_variant
        self._library = Library(
            Path(folder),
            threads,
            device,
            None if weights is None else Path(weights),
            seed,
            max_variant,
        )
        # Not at exit, when a daemon thread may still be running.
        weakref.finalize(self, self._library.close).atexit = False
        self._runner = Runner(self._library)
        self.inputs, self.outputs = self._runner.inputs, self._runner.outputs
        self.states = self._runner.states
        self.variant = self._library.variant

    def run(
        self, inputs: Mapping[str, Any], outputs: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Takes NumPy arrays or DLPack tensors by name, and returns the outputs when they are done.

        If an input is a torch tensor, so are the outputs, on its device. Otherwise they are arrays.
        Those in `outputs` are written in place. A state starts anew in each call.
        """
        context = self._library.take_context()
        try:
            return self._runner.run(context, inputs, outputs)
        finally:
            self._library.give_back(context)

    def session(self) -> Session:
        """A state of its own, over this model's weights. Sessions may run at the same time."""
        return Session(self, self._library, self._runner)

    def stop(self) -> None:
        """From another thread: the runs that are under way raise at the next turn of a loop."""
        self._library.stop()

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        return _from_files, (self._library.file_contents(), *self._options)


def _from_files(
    files: Mapping[str, bytes],
    threads: int,
    device: int,
    seed: int = 0,
    max_variant: str | None = None,
) -> Model:
    with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return Model(folder, threads=threads, device=device, seed=seed, max_variant=max_variant)


def load(
    folder: str | os.PathLike[str],
    *,
    threads: int = 0,
    device: int = 0,
    weights: str | os.PathLike[str] | None = None,
    seed: int = 0,
    max_variant: str | None = None,
) -> Model:
    """Opens an artifact. A run takes `threads` threads (0 is one per core), or GPU `device`.

    `weights` is a file of external weights to use in place of the artifact's own. `seed` starts
    the model's random numbers. `max_variant` is the last that a family's library may choose.
    """
    return Model(
        folder, threads=threads, device=device, weights=weights, seed=seed, max_variant=max_variant
    )
