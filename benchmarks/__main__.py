"""Measures every row, each side in a process of its own: python -m benchmarks [ROW...]"""

import json
import os
import shutil
import subprocess
import sys

from rich import box
from rich.console import Console
from rich.table import Table

ALL_CHECKS = ["--data-races", "--uninitialized"]
FEW = {"threads": 200, "allocations": 2000, "copies": 500, "launches": 300, "elements": 50_000}


def measure(module, *arguments, wrapper=(), **variables):
    command = [*wrapper, sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    variables = os.environ | {"DOCA_PY_SEED": "", "DOCA_PY_CHECKS": ""} | variables
    run = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout.splitlines()[-1])


def oclgrind(kernel, how="warm"):
    wrapper = ["oclgrind", *(ALL_CHECKS if how == "checked" else [])]
    variables = {"PYOPENCL_NO_CACHE": "1"}
    return {"Oclgrind": measure("peers", "oclgrind", kernel, how, wrapper=wrapper, **variables)}


def numba(kernel):
    return {"Numba": measure("peers", "numba", kernel, NUMBA_ENABLE_CUDASIM="1")}


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def speedup(work, ours, peers):
    """A row that compares doca_py with the first of the peers."""
    baseline = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    return work, duration(ours), baseline, f"{next(iter(peers.values())) / ours:.2f}x as fast"


def slowdown(work, ours, baseline, seconds):
    ratio = ours / seconds
    return work, duration(ours), f"{baseline} {duration(seconds)}", f"{ratio:.2f}x the time"


def loops():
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
    peers = oclgrind("empty") | numba("empty")
    yield speedup("Empty launch and wait", measure("ours", "empty_launch"), peers)


def copy():
    ours, numpy, extra_memory = measure("ours", "big_copy", 4 << 20)
    yield slowdown("256 MiB through stream.copy", ours, "numpy.copyto", numpy)
    yield "Its extra memory", f"{extra_memory:.1%}"
    ours, numpy, _ = measure("ours", "big_copy")
    yield slowdown("The same copy, in default chunks", ours, "numpy.copyto", numpy)


def rpc():
    sdk = [sys.executable, "-m", "tests.sdk", "--instant-rpc", "--"]
    ours, bare = measure("ours", "native_rpc", wrapper=sdk)
    yield slowdown("Native RPC into C that returns at once", ours, "bare cffi", bare)


def start():
    ours, numpy = measure("ours", "start_up")
    yield slowdown("Import, open, cached program, first RPC", ours, "import numpy", numpy)


def scaling():
    for what, count in FEW.items():
        for how, note in [("warm", ""), ("seeded", ", seeded")]:
            few, many = measure("ours", "tenfold", what, count, how)
            yield slowdown(f"{10 * count:,} {what}{note}", many, f"{count:,}:", few)


def rest():
    yield "Idle device, share of a core", f"{measure('ours', 'share_of_a_core', 'idle'):.1%}"
    yield "Polling kernel, the same", f"{measure('ours', 'share_of_a_core', 'polling'):.1%}"
    yield "Memory for 1,000 MiB of heap", f"{measure('ours', 'untouched_heap') / 2**20:.1f} MiB"
    yield "OS threads for 127 more ranks", str(measure("ours", "os_threads_of_a_launch"))


def main():
    groups = {group.__name__: group for group in (loops, launch, copy, rpc, start, scaling, rest)}
    chosen = sys.argv[1:] or list(groups)
    if unknown := set(chosen) - groups.keys():
        sys.exit(f"no such benchmark: {', '.join(unknown)}; choose from {', '.join(groups)}")
    if {"loops", "launch"} & set(chosen) and not shutil.which("oclgrind"):
        sys.exit("Oclgrind is missing. On Debian or Ubuntu: apt-get install oclgrind")
    table = Table("Work", "doca_py", "Baseline", "Ratio", box=box.MARKDOWN)
    for name in chosen:
        print(f"Measuring {name}", file=sys.stderr)
        for row in groups[name]():
            table.add_row(*row)
    Console(width=160).print(table)


main()
