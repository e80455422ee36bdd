"""Latency and bandwidth as a Python caller sees them. Every result is checked."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import doca_py as dp
from doca_py._probes.context import KERNELS

PROGRAM = dp.Program(KERNELS / "bench.c")

_MIN_SAMPLES = 3
_MAX_SAMPLES = 100_000
_WINDOW_PIECE = 1 << 18
"""Words for one RPC. At the published 910 ns for each, that is far inside FlexIO's time limit."""
_MAX_BATCH_SECONDS = 0.5

Sampler = Callable[[int], float]
"""Does the work that many times, checks it, and returns the seconds that it took."""


class Case(NamedTuple):
    name: str
    size: int | None


class Measurement(NamedTuple):
    benchmark: str
    bytes: int | None
    samples: int
    median_us: float
    min_us: float
    max_us: float
    mb_per_s: float | None


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _check(right: object, what: str) -> None:
    if not right:
        raise dp.BackendError(f"{what}, so its speed is not reported. Run `doca-py doctor`.")


def _rpc(owner: dp.Context | dp.Process, size: int) -> Sampler:
    numbers = itertools.count()
    call = owner.call if isinstance(owner, dp.Process) else owner.rpc

    def sample(_: int) -> float:
        number, start = next(numbers), time.perf_counter()
        answer = call("bench_next", number)
        seconds = time.perf_counter() - start
        _check(answer == number + 1, "an RPC returned a wrong result")
        return seconds

    return sample


def _launch(ctx: dp.Context, size: int) -> Sampler:
    launches = itertools.count(1)
    counter = ctx.to_device(bytes(8))

    def sample(_: int) -> float:
        seconds = _timed(lambda: ctx.launch("bench_count", counter).result())
        _check(counter.read(np.uint64)[0] == next(launches), "a launch did not run once")
        return seconds

    return sample


def _event(ctx: dp.Context, size: int) -> Sampler:
    values = itertools.count(1)
    event = ctx.sync_event(publisher="cpu", subscriber="dpa")

    def sample(_: int) -> float:
        value = next(values)
        seconds = _timed(lambda: event.set(value))
        _check(event.value == value, "an event lost its value")
        return seconds

    return sample


def _copy(ctx: dp.Context, size: int, *, to_device: bool, stream: bool) -> Sampler:
    data, copy = dp.host_array(size // 8, np.uint64), dp.host_array(size // 8, np.uint64)
    data[:] = np.arange(data.size)
    heap = ctx.alloc(size)
    write: Callable[[], object] = partial(heap.write, data)
    read: Callable[[], object] = partial(heap.read_into, copy)
    if stream:
        copies = ctx.stream()
        _check(copies.method != "blocking", "async copies failed their self-test")

        def move(destination: object, source: object) -> None:
            copies.copy(destination, source).result()

        write, read = partial(move, heap, data), partial(move, copy, heap)

    def sample(_: int) -> float:
        # New data each time, so that a copy which does nothing cannot pass.
        np.add(data, 1, out=data)
        writing, reading = _timed(write), _timed(read)
        _check(np.array_equal(data, copy), "a copy moved wrong data")
        return writing if to_device else reading

    return sample


def _window(process: dp.Process, size: int, *, write: bool) -> Sampler:
    words = dp.host_array(size // 8, np.uint64)
    expected = np.arange(1, words.size + 1, dtype=np.uint64)
    window = process.window(words)

    def call(kernel: str, start: int, *args: int) -> int:
        count = min(_WINDOW_PIECE, words.size - start)
        place = window.id, window.lkey, window.address + 8 * start
        return process.call(kernel, *place, count, *args)

    def sample(passes: int) -> float:
        words[:] = 0 if write else expected
        starts, began = range(0, words.size, _WINDOW_PIECE), time.perf_counter()
        if write:
            total = sum(call("bench_write", start, passes, start) for start in starts)
        else:
            total = sum(call("bench_read", start, passes) for start in starts)
        seconds = time.perf_counter() - began
        _check(np.array_equal(words, expected), "a window stored wrong data")
        right = 0 if write else passes * int(expected.sum())
        _check((total - right) % 2**64 == 0, "a window loaded wrong data")
        return seconds

    return sample


_Benchmark = Callable[[Any, int], Sampler]
"""Sets up a context, or a process for those in `_ON_FLEXIO`, for work of that size."""
_LATENCIES: dict[str, _Benchmark] = {
    "rpc": _rpc,
    "flexio-call": _rpc,
    "launch": _launch,
    "event-set": _event,
}
_COPIES: dict[str, _Benchmark] = {
    "copy-to-device": partial(_copy, to_device=True, stream=False),
    "copy-to-host": partial(_copy, to_device=False, stream=False),
    "stream-to-device": partial(_copy, to_device=True, stream=True),
    "stream-to-host": partial(_copy, to_device=False, stream=True),
}
_WINDOWS: dict[str, _Benchmark] = {
    "window-read": partial(_window, write=False),
    "window-write": partial(_window, write=True),
}
BENCHMARKS = _LATENCIES | _COPIES | _WINDOWS
_ON_FLEXIO = {"flexio-call", *_WINDOWS}


def cases(names: Sequence[str], sizes: Sequence[int]) -> list[Case]:
    return [
        Case(name, size)
        for name in dict.fromkeys(names or BENCHMARKS)
        for size in ([None] if name in _LATENCIES else sizes)
    ]


def measure(device: dp.Device, case: Case, seconds: float) -> Measurement:
    """Sample one case for about `seconds`."""
    start = device.flexio if case.name in _ON_FLEXIO else device.context
    with start(PROGRAM) as owner:
        sample = BENCHMARKS[case.name](owner, case.size or 0)
        sample(1)  # The first sample pays for pools, registrations and caches.
        batch = 1
        # A window's kernel repeats its work, so that the RPC around it counts for little.
        while case.name in _WINDOWS and sample(batch) < min(seconds / 4, _MAX_BATCH_SECONDS):
            batch *= 2
        times: list[float] = []
        deadline = time.perf_counter() + seconds
        while len(times) < _MIN_SAMPLES or (
            len(times) < _MAX_SAMPLES and time.perf_counter() < deadline
        ):
            times.append(sample(batch) / batch * 1e6)
    median = statistics.median(times)
    spread = (round(microseconds, 3) for microseconds in (median, min(times), max(times)))
    bandwidth = case.size and round(case.size / median, 3)
    return Measurement._make([case.name, case.size, len(times), *spread, bandwidth])
