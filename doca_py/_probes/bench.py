"""Latency and bandwidth as a Python caller sees them. Every result is checked."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._errors import BackendError
from doca_py._probes.context import KERNELS
from doca_py._program.program import Program

if TYPE_CHECKING:
    from doca_py._device import Device

PROGRAM = Program(KERNELS / "bench.c")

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
        raise BackendError(f"{what}, so its speed is not reported. Run `doca-py doctor`.")


@contextmanager
def _rpc(device: Device, size: int, *, flexio: bool) -> Iterator[Sampler]:
    numbers = itertools.count()
    owner = device.flexio(PROGRAM) if flexio else device.context(PROGRAM)
    call = getattr(owner, "call" if flexio else "rpc")

    def sample(_: int) -> float:
        number, start = next(numbers), time.perf_counter()
        answer = call("bench_next", number)
        seconds = time.perf_counter() - start
        _check(answer == number + 1, "an RPC returned a wrong result")
        return seconds

    with owner:
        yield sample


@contextmanager
def _launch(device: Device, size: int) -> Iterator[Sampler]:
    launches = itertools.count(1)
    with device.context(PROGRAM) as ctx:
        counter = ctx.to_device(bytes(8))

        def sample(_: int) -> float:
            seconds = _timed(lambda: ctx.launch("bench_count", counter).result())
            _check(counter.read(np.uint64)[0] == next(launches), "a launch did not run once")
            return seconds

        yield sample


@contextmanager
def _event(device: Device, size: int) -> Iterator[Sampler]:
    values = itertools.count(1)
    with device.context(PROGRAM) as ctx:
        event = ctx.sync_event(publisher="cpu", subscriber="dpa")

        def sample(_: int) -> float:
            value = next(values)
            seconds = _timed(lambda: event.set(value))
            _check(event.value == value, "an event lost its value")
            return seconds

        yield sample


@contextmanager
def _copy(device: Device, size: int, *, to_device: bool, stream: bool) -> Iterator[Sampler]:
    data, copy = host_array(size // 8, np.uint64), host_array(size // 8, np.uint64)
    data[:] = np.arange(data.size)
    with device.context(PROGRAM) as ctx:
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

        yield sample


@contextmanager
def _window(device: Device, size: int, *, write: bool) -> Iterator[Sampler]:
    words = host_array(size // 8, np.uint64)
    expected = np.arange(1, words.size + 1, dtype=np.uint64)
    with device.flexio(PROGRAM) as process:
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

        yield sample


_Benchmark = Callable[["Device", int], AbstractContextManager[Sampler]]
_LATENCIES: dict[str, _Benchmark] = {
    "rpc": partial(_rpc, flexio=False),
    "flexio-call": partial(_rpc, flexio=True),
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


def cases(names: Sequence[str], sizes: Sequence[int]) -> list[Case]:
    return [
        Case(name, size)
        for name in dict.fromkeys(names or BENCHMARKS)
        for size in ([None] if name in _LATENCIES else sizes)
    ]


def measure(device: Device, case: Case, seconds: float) -> Measurement:
    """Sample one case for about `seconds`."""
    with BENCHMARKS[case.name](device, case.size or 0) as sample:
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
