import operator
import threading
import weakref
from collections.abc import Mapping
from typing import Any, NoReturn

from ingot import _interface as c
from ingot._dlpack import Memory
from ingot._error import Error
from ingot._library import Library, call
from ingot._runner import Runner, TensorInfo, as_inputs, byte_count
from ingot._tensors import finished_output, input_memory, is_torch, new_output


def _destroy(_model: object, library: Library, context: int) -> None:
    """It holds the model until then, so that the library stays open."""
    library.api.destroy_context(context)


def _as_count(positions: int) -> int:
    count = operator.index(positions)
    if not 0 <= count < 1 << 62:
        raise Error(f"{count} is no number of positions")
    return count


def _host_memory(info: TensorInfo, value: Any) -> Memory:
    try:
        memory = input_memory(info.name, value.cpu() if is_torch(value) else value, info.dtype)
    except (ValueError, BufferError) as error:
        raise Error(f"state {info.name!r}: {error}") from None
    if memory.gpu is not None:
        raise Error(f"state {info.name!r} must be in the host's memory")
    return memory


class Session:
    """Owns a state, which starts empty or as zeros. Calls from several threads take turns."""

    def __init__(self, model: object, library: Library, runner: Runner) -> None:
        self._api, self._runner = library.state_api, runner
        self._context, self._lock = library.new_context(), threading.RLock()
        weakref.finalize(self, _destroy, model, library, self._context).atexit = False

    def __reduce__(self) -> NoReturn:
        raise Error("a session cannot be copied or pickled; give its get_state to a new one")

    def run(
        self, inputs: Mapping[str, Any], outputs: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """As `Model.run`, and the state goes on. If it raises, the state is as it was."""
        with self._lock:
            return self._runner.run(self._context, inputs, outputs)

    @property
    def length(self) -> int:
        """The positions in the states that grow."""
        with self._lock:
            return int(self._api.state_length(self._context)) if self._api else 0

    def reset(self) -> None:
        with self._lock:
            if self._api:
                self._api.reset(self._context)

    def rewind(self, positions: int) -> None:
        """Cuts the states that grow back to their first positions."""
        with self._lock:
            if self._api:
                call(self._api.rewind, self._context, _as_count(positions))
            elif positions:
                raise Error("the model has no state to rewind")

    def reserve(self, positions: int) -> None:
        """Gives the states that grow room for so many positions, so that runs need not."""
        with self._lock:
            if self._api:
                call(self._api.reserve_state, self._context, _as_count(positions))

    def get_state(self) -> dict[str, Any]:
        """Copies, as arrays by the names of their inputs."""
        infos = self._runner.states
        if not self._api:
            return {}
        with self._lock:
            shapes = (c.Shape * len(infos))()
            call(self._api.state_shapes, self._context, shapes)
            arrays = [
                new_output(tuple(shape.dims[: shape.rank]), info.dtype, None)
                for info, shape in zip(infos, shapes, strict=True)
            ]
            places = (c.Output(memory.address, byte_count(memory)) for _, memory in arrays)
            call(self._api.get_state, self._context, (c.Output * len(infos))(*places))
        return {
            info.name: finished_output(array, info.dtype)
            for info, (array, _) in zip(infos, arrays, strict=True)
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Takes tensors by the names of their inputs. States that are not given stay."""
        infos = self._runner.states
        if unknown := sorted(set(state).difference(info.name for info in infos)):
            raise Error(f"the model has no state {unknown[0]!r}")
        if not self._api:
            return
        given = [_host_memory(info, state[info.name]) for info in infos if info.name in state]
        entries, stays = iter(as_inputs(given)), c.Input(rank=-1)
        table = (c.Input * len(infos))(
            *(next(entries) if i.name in state else stays for i in infos)
        )
        with self._lock:
            call(self._api.set_state, self._context, table)
