"""Interleaved timing, checks of the answers, and Markdown tables."""

import statistics
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from tolerance import mismatch

Repeat = Callable[[int], None]  # Does the work this many times.

ROUNDS, LEAST_ROUNDS = 21, 3
TURN_SECONDS = 0.01
LONG_CALL_SECONDS = 0.1
MOST_SPIN_SECONDS = 5


def in_python_loop(work: Callable[[], object]) -> Repeat:
    def repeat(count: int) -> None:
        for _ in range(count):
            work()

    return repeat


def _seconds(repeat: Repeat, count: int) -> float:
    start = time.perf_counter()
    repeat(count)
    return time.perf_counter() - start


def _turn(repeat: Repeat) -> tuple[int, int]:
    """How many calls to make before the clock starts, and how many to time."""
    count = 1
    repeat(count)
    while (seconds := _seconds(repeat, count)) < TURN_SECONDS:
        count *= 2
    # The first calls refill the caches and wake the threads, which a long one does not notice.
    return (count // 2 + 1 if seconds < LONG_CALL_SECONDS else 0), count


def _other_threads_run() -> bool:
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            state = (task / "stat").read_text().rpartition(")")[2].split()[0]
            if state == "R" and int(task.name) != threading.get_native_id():
                return True
    return False


def _wait_for_idle_threads() -> None:
    """A thread pool spins for a while after its work, and would slow the next contender."""
    deadline = time.perf_counter() + MOST_SPIN_SECONDS
    while _other_threads_run():
        if time.perf_counter() > deadline:
            raise SystemExit("a contender's threads never come to rest, so no timing would be fair")
        time.sleep(0.001)


def median_microseconds(
    contenders: Mapping[str, Repeat], seconds: float | None = None
) -> dict[str, float]:
    """The time of one call. Contenders take short turns, so a drift of the machine hits all.

    There are `ROUNDS` rounds, or as many as fit into `seconds`.
    """
    deadline = time.perf_counter() + (seconds or 0)
    turns = {name: _turn(repeat) for name, repeat in contenders.items()}
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    rounds = 0
    while rounds < (LEAST_ROUNDS if seconds else ROUNDS) or time.perf_counter() < deadline:
        rounds += 1
        for name, repeat in contenders.items():
            warm_up, count = turns[name]
            _wait_for_idle_threads()
            repeat(warm_up)
            samples[name].append(_seconds(repeat, count) / count)
    return {name: 1e6 * statistics.median(times) for name, times in samples.items()}


def check_answer(
    who: str, got: NDArray[Any], want: NDArray[Any], l2_limit: float | None = None
) -> None:
    if why := mismatch(got.astype(want.dtype), want, l2_limit):
        raise SystemExit(f"{who} gave a wrong answer: {why}")


def microseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f}"


def markdown_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(map(markdown_row, [header, rule, *rows]))
