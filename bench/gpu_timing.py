"""Event times on the GPU."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import torch


def median_us(call: Callable[[], object], samples: int) -> float:
    start, stop = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    times = []
    for _ in range(samples + 1):
        start.record()
        for _ in range(10):
            call()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 100)
    return statistics.median(times[-samples:])


def in_turns(*measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(5)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def as_cuda_graph(call: Callable[[], object]) -> Callable[[], None]:
    for _ in range(3):
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


def use_own_stream() -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())


def kernel_table(run: Callable[[], None]) -> str:
    """Kernels overlap, so each is charged the time from the end of the one before to its own."""
    runs = 10
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(runs):
            run()
        torch.cuda.synchronize()
    kernels = [event for event in profile.events() if event.device_type.name == "CUDA"]
    times = defaultdict(list)
    for before, event in pairwise(sorted(kernels, key=lambda event: event.time_range.end)):
        times[event.name].append(event.time_range.end - before.time_range.end)
    return "".join(
        f"\n    {name}: {round(len(all_us) / runs)} x {statistics.median(all_us):.1f} us"
        for name, all_us in times.items()
    )
