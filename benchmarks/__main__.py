"""Measures every row, each side in a process of its own: python -m benchmarks [GROUP...]

It prints the tables of docs/performance.md, as Markdown.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile

import doca_py
from benchmarks.timing import median_pair

SETTINGS = ("DOCA_PY_SEED", "DOCA_PY_CHECKS", "DOCA_PY_JIT", "PYTHONDONTWRITEBYTECODE")
ALL_CHECKS = ["--data-races", "--uninitialized"]
FEW = {"threads": 200, "allocations": 2000, "copies": 500, "elements": 50_000}
LAUNCHES = 400
TYPICAL = {"crc32": "CRC32", "sha256": "SHA-256", "sort": "Quicksort", "probe": "Hash table"}
AGAINST_A_BASELINE = ("Work", "doca_py", "Baseline", "Ratio")


def measure(module, *arguments, wrapper=(), **variables):
    command = [*wrapper, sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    variables = os.environ | dict.fromkeys(SETTINGS, "") | variables
    run = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout.splitlines()[-1])


def oclgrind(kernel, how="warm"):
    wrapper = ["oclgrind", *(ALL_CHECKS if how == "checked" else [])]
    variables = {"PYOPENCL_NO_CACHE": "1"}
    return {"Oclgrind": measure("peers", "oclgrind", kernel, how, wrapper=wrapper, **variables)}


def numba(kernel):
    return {"Numba": measure("peers", "numba", kernel, NUMBA_ENABLE_CUDASIM="1")}


def figure(number):
    """To three digits, with no exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{figure(seconds * scale)} {unit}"


def speedup(work, ours, peers):
    """A row that compares doca_py with the first of the peers."""
    baseline = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    return work, duration(ours), baseline, f"{figure(next(iter(peers.values())) / ours)}x as fast"


def slowdown(work, ours, baseline, seconds):
    ratio = ours / seconds
    return work, duration(ours), f"{baseline} {duration(seconds)}", f"{figure(ratio)}x the time"


def against_both(work, ours, unicorn, host):
    peers = [f"{duration(each)} ({figure(ours / each)}x)" for each in (unicorn, host)]
    return work, duration(ours), *peers


def typical():
    yield "Work, with default settings", "doca_py", "Unicorn", "Host"
    for kernel, work in TYPICAL.items():
        times = measure("compute", "compute", kernel, 256 << 10, "default")
        yield against_both(f"{work}, 256 KiB", *times)


def jit():
    yield "Work, with `jit=True`", "doca_py", "Unicorn", "Host"
    for kernel, work in TYPICAL.items():
        live, seeded, *peers = measure("compute", "compute", kernel, 16 << 20, "jit", "seeded")
        yield against_both(f"{work}, 16 MiB", live, *peers)
        yield against_both("The same, seeded", seeded, *peers)


def warmup():
    yield AGAINST_A_BASELINE
    with tempfile.TemporaryDirectory() as cache:
        arguments = "compute", "first_call", "sha256", 16 << 20
        cold, cached = (measure(*arguments, DOCA_PY_CACHE_DIR=cache) for _ in range(2))
    yield slowdown("First SHA-256 with `jit=True`, empty cache", cold, "full cache", cached)
    with_jit, without = median_pair([measure("compute", "never_hot") for _ in range(31)])
    yield slowdown("A kernel that never gets hot, with `jit=True`", with_jit, "without", without)


def loops():
    yield AGAINST_A_BASELINE

    def row(work, kernel, how, peers):
        return speedup(work, measure("ours", "loop", kernel, how), peers)

    add = oclgrind("add")
    yield row("65,536 additions", "add", "warm", add | numba("add"))
    yield row("The same, all checks", "add", "checked", oclgrind("add", "checked"))
    yield row("The same, seeded", "add", "seeded", add)
    yield row("The same, first call in a process", "add", "first", oclgrind("add", "first"))
    yield row("The same, by RPC with uint64_t addresses", "add_by_rpc", "warm", add)
    yield row("The same, strided over 16 threads", "strided", "warm", oclgrind("strided"))
    for work, kernel in [("dependent steps", "chain"), ("iterations with a branch", "sift")]:
        yield row(f"65,536 {work}", kernel, "warm", oclgrind(kernel))
        yield row("The same, all checks", kernel, "checked", oclgrind(kernel, "checked"))


def launch():
    yield AGAINST_A_BASELINE
    peers = oclgrind("empty") | numba("empty")
    yield speedup("Empty launch and wait", measure("ours", "empty_launch"), peers)


def copy():
    yield AGAINST_A_BASELINE
    ours, numpy, extra_memory = measure("ours", "big_copy")
    yield slowdown("256 MiB through `stream.copy`", ours, "`numpy.copyto`", numpy)
    yield "Its extra memory", f"{extra_memory:.1%}", "", ""
    ours, numpy, _ = measure("ours", "big_copy", 4 << 20)
    yield slowdown("The same copy, in 4 MiB chunks", ours, "`numpy.copyto`", numpy)


def rpc():
    yield AGAINST_A_BASELINE
    sdk = [sys.executable, "-m", "tests.sdk", "--instant-rpc", "--"]
    ours, bare = measure("ours", "native_rpc", wrapper=sdk)
    yield slowdown("Native RPC into C that returns at once", ours, "bare cffi", bare)


def start():
    yield AGAINST_A_BASELINE
    ours, numpy = measure("ours", "start_up")
    yield slowdown("Import, open, cached program, first RPC", ours, "`import numpy`", numpy)
    ours, numpy = measure("ours", "c_host_start_up")
    yield slowdown("A minimal C host under `doca-py run`", ours, "`import numpy`", numpy)


def scaling():
    yield "Work", "doca_py", "A tenth as many", "Ratio"
    for what, count in FEW.items():
        for how, note in [("warm", ""), ("seeded", ", seeded")]:
            few, many = measure("ours", "tenfold", what, count, how)
            ratio = f"{figure(many / few)}x the time"
            yield f"{10 * count:,} {what}{note}", duration(many), duration(few), ratio


def inflight():
    yield "Work", "doca_py", "A tenth as many", "Ratio"
    for work, what, how in [
        (f"{10 * LAUNCHES:,} launches in flight", "launches", "warm"),
        ("The same, seeded", "launches", "seeded"),
        ("The same, all checks", "launches", "checked"),
        (f"{10 * LAUNCHES:,} launches, with as many held", "held", "warm"),
        ("The same, all checks", "held", "checked"),
    ]:
        times = measure("ours", "tenfold", what, LAUNCHES, how)
        sizes = measure("ours", "tenfold_memory", what, LAUNCHES, how)
        few, many = (
            f"{duration(time)}, {figure(size / 2**20)} MiB"
            for time, size in zip(times, sizes, strict=True)
        )
        slower, larger = figure(times[1] / times[0]), figure(sizes[1] / sizes[0])
        yield work, many, few, f"{slower}x the time, {larger}x the memory"


def packets():
    yield AGAINST_A_BASELINE
    replayed, alone, scapy, in_a_long_replay = measure("packets", "reflect")
    yield slowdown("A frame through a reflector, in a replay", replayed, "scapy", scapy)
    yield slowdown("The same, sent and received by itself", alone, "scapy", scapy)
    yield slowdown("10,000 frames replayed", 10_000 * in_a_long_replay, "1,000:", 1000 * replayed)


def rest():
    yield "Resource", "doca_py"
    yield "Idle device, share of a core", f"{measure('ours', 'share_of_a_core', 'idle'):.1%}"
    yield "Polling kernel, the same", f"{measure('ours', 'share_of_a_core', 'polling'):.1%}"
    yield "Memory for 1,000 MiB of heap", f"{measure('ours', 'untouched_heap') / 2**20:.1f} MiB"
    yield "OS threads for 127 more ranks", str(measure("ours", "os_threads_of_a_launch"))


def main():
    every = typical, jit, warmup, loops, launch, copy, packets, rpc, start, scaling, inflight, rest
    groups = {group.__name__: group for group in every}
    chosen = sys.argv[1:] or list(groups)
    if unknown := set(chosen) - groups.keys():
        sys.exit(f"no such benchmark: {', '.join(unknown)}; choose from {', '.join(groups)}")
    if {"loops", "launch"} & set(chosen) and not shutil.which("oclgrind"):
        sys.exit("Oclgrind is missing. On Debian or Ubuntu: apt-get install oclgrind")
    # As pip does at install. Otherwise a row would include the time and memory of compiling.
    compileall.compile_dir(doca_py.__path__[0], quiet=1)
    last_heading = None
    for name in chosen:
        rows = groups[name]()
        if (heading := next(rows)) != last_heading:
            print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        last_heading = heading
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)


main()
