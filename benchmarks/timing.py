"""Timing helpers, and the entry point of a process that makes one measurement."""

import gc
import json
import statistics
import sys
import time


def seconds(work, batch=1):
    """The time of one `work()`. The collector stays on; earlier garbage is collected first."""
    gc.collect()
    start = time.perf_counter()
    for _ in range(batch):
        work()
    return (time.perf_counter() - start) / batch


def medians(*works, rounds=9, batch=1):
    """Each work's median time. They alternate, after a round that warms caches."""
    times = [[seconds(work, batch) for work in works] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def median_pair(pairs):
    """The two times whose ratio is the median. A shared machine's speed changes between rounds."""
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]


def median_seconds(work, *, rounds=9, batch=1):
    return medians(work, rounds=rounds, batch=batch)[0]


def serve(*measurements):
    """Run the measurement that the command line names, and print its result as JSON."""
    name, *arguments = sys.argv[1:]
    print(json.dumps({each.__name__: each for each in measurements}[name](*arguments)))
