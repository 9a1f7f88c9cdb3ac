"""Timing on a shared machine: pinned cores, interleaved rounds, and the fastest call."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# Calls something for about the given seconds, and returns those of its fastest call.
Timer = Callable[[float], float]

ROUNDS = 3
LEAST_CALLS = 3
# Idle workers spin for a while, and would slow whoever is timed next.
SETTLE_SECONDS = 0.3
# These hold a contender to the code for another processor.
OVERRIDES = ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "VECLIFT_X86_LEVEL"]


def timer(call: Callable[[], object]) -> Timer:
    def fastest(seconds: float) -> float:
        times: list[float] = []
        end = time.perf_counter() + seconds
        while len(times) < LEAST_CALLS or time.perf_counter() < end:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        return min(times)

    return fastest


def race(timers: dict[str, Timer], seconds: float, threads: int) -> dict[str, float]:
    """The fastest call of each. They take turns, so that a slow spell hits them all."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(ROUNDS):
        for name, fastest in timers.items():
            if threads > 1:
                time.sleep(SETTLE_SECONDS)
            times[name].append(fastest(seconds))
    return {name: min(rounds) for name, rounds in times.items()}


def pinned(threads: int, job: Callable[[int], T]) -> T:
    """Runs `job(threads)` on that many cores.

    It gets a new process, because the peers size their thread pools once, when they load.
    """
    cores = sorted(os.sched_getaffinity(0))
    for variable in OVERRIDES:
        os.environ.pop(variable, None)
    os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    os.sched_setaffinity(0, cores[-threads:])
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(job, threads).result()
    finally:
        os.sched_setaffinity(0, cores)
