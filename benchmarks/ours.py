"""The measurements of doca_py."""

import gc
import resource
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import doca_py as dp
from benchmarks import loops
from benchmarks.timing import median_pair, median_seconds, medians, seconds, serve

KERNELS = Path(__file__).with_name("kernels.c")
MIB = 2**20
OPTIONS = {"warm": {}, "first": {}, "checked": {"checks": "all"}, "seeded": {"seed": 1}}


def context(backend="fake", **options):
    return dp.open(backend, **options).context(dp.Program(KERNELS))


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def prepare_loop(kernel, count, **options):
    """Two functions: one runs the kernel once, and the other checks its result."""
    ctx, threads = context(**options), loops.threads_of(kernel)
    out, a, b = map(ctx.to_device, loops.arrays(count))

    def run():
        if kernel == "add_by_rpc":
            ctx.rpc(kernel, out, a, b, count)
        else:
            ctx.launch(kernel, out, a, b, count, threads=threads).result()

    def check():
        loops.check(kernel, out.read(np.uint32))
        assert not ctx.device.findings

    return run, check


def loop(kernel, how="warm"):
    run, check = prepare_loop(kernel, loops.ELEMENTS, **OPTIONS[how])
    taken = seconds(run) if how == "first" else median_seconds(run)
    check()
    return taken


def empty_launch():
    ctx = context()
    return median_seconds(lambda: ctx.launch("empty").result(), rounds=21, batch=200)


def big_copy(chunk_size=None):
    source, destination = dp.host_array(256 * MIB), dp.host_array(256 * MIB)
    source[:], destination[:] = 7, 0
    before = peak_memory()
    stream = context().stream(**({"chunk_size": int(chunk_size)} if chunk_size else {}))

    def copy():
        stream.copy(destination, source).result()

    copy()
    assert destination.min() == 7
    times = medians(copy, lambda: np.copyto(destination, source))
    return *times, (peak_memory() - before) / source.nbytes


def native_rpc():
    """Ours and the bare call in alternation, both against C that returns at once."""
    import cffi

    ffi = cffi.FFI()
    ffi.cdef("int rpc(void *dpa, void *function, uint64_t *result, ...);")
    with tempfile.TemporaryDirectory() as folder:
        source = b"int rpc(void *d, void *f, unsigned long *r, ...) { *r = 0; return 0; }"
        compiler = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", f"{folder}/bare.so"]
        subprocess.run(compiler, input=source, check=True)
        library = ffi.dlopen(f"{folder}/bare.so")
    ctx, result, null, cast = context("native"), ffi.new("uint64_t *"), ffi.NULL, ffi.cast

    def bare():
        library.rpc(
            null, null, result, cast("uint64_t", 1), cast("uint32_t", 2), cast("uint64_t", 3)
        )
        return result[0]

    return medians(lambda: ctx.rpc("three", 1, 2, 3), bare, rounds=21, batch=5000)


def python(*words, **options):
    subprocess.run([sys.executable, *words], check=True, **options)


def start_up():
    """Whole processes, interpreter and exit included."""
    first_rpc = (
        f"import doca_py as dp; ctx = dp.open('fake').context(dp.Program({str(KERNELS)!r}));"
        "assert ctx.rpc('three', 1, 2, 3) == 6"
    )
    return medians(*(partial(python, "-c", s) for s in (first_rpc, "import numpy")), rounds=11)


def c_host_start_up():
    """The same for `doca-py run` and a C host that lists the devices."""
    source = (
        "#include <doca_dev.h>\n"
        "int main(void) { struct doca_devinfo **l; uint32_t n; "
        "return doca_devinfo_create_list(&l, &n); }"
    )
    with tempfile.TemporaryDirectory() as folder:
        run, host = partial(python, "-m", "doca_py", "run", "--"), f"{folder}/host"
        run("cc", "-xc", "-", "-o", host, "-ldoca_common", input=source, text=True)
        return medians(partial(run, host), partial(python, "-c", "import numpy"), rounds=11)


def threads(ctx, count):
    woken = ctx.sync_event(publisher="dpa", subscriber="dpa")
    for thread in [ctx.thread("count_wake", woken) for _ in range(count)]:
        thread.run()
        thread.notify()
    woken.wait(count)


def allocations(ctx, count):
    for buffer in [ctx.alloc(64) for _ in range(count)]:
        buffer.write(b"x")


def copies(ctx, count):
    stream, source, destination = ctx.stream(depth=count), dp.host_array(64), ctx.alloc(64)
    for _ in range(count):
        stream.copy(destination, source)
    stream.synchronize()


def launches(ctx, count):
    """All are in flight before the first can start. Each makes an atomic addition."""
    gate, total = ctx.sync_event(publisher="cpu", subscriber="dpa"), ctx.to_device(bytes(8))
    futures = [ctx.launch("count", total, wait=(gate, 1)) for _ in range(count)]
    gate.set(1)
    for future in futures:
        future.result()
    assert total.read(np.uint64)[0] == count


def held(ctx, count):
    """Launches that are waited for one by one, while as many others wait for an event."""
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    futures = [ctx.launch("empty", wait=(gate, 1)) for _ in range(count)]
    for _ in range(count):
        ctx.launch("empty").result()
    gate.set(1)
    for future in futures:
        future.result()


def whole_life(what, how):
    """A function of a count, which opens a device, does that much work, and closes it."""
    work = {each.__name__: each for each in (threads, allocations, copies, launches, held)}[what]
    program = dp.Program(KERNELS)

    def run(count):
        with dp.open("fake", **OPTIONS[how]) as device:
            work(device.context(program), count)

    return run


def tenfold(what, count, how):
    """The times for `count` and for ten times as many."""
    counts = int(count), 10 * int(count)
    if what == "elements":
        works = [prepare_loop("chain", count, **OPTIONS[how])[0] for count in counts]
    else:
        works = [partial(whole_life(what, how), count) for count in counts]
    return median_pair([[seconds(work) for work in works] for _ in range(6)][1:])


def tenfold_memory(what, count, how):
    """The most that Python has allocated at once, for `count` and for ten times as many."""
    run, peaks = whole_life(what, how), []
    run(1)
    for each in (int(count), 10 * int(count)):
        gc.collect()
        tracemalloc.start()
        run(each)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return peaks


def share_of_a_core(state):
    ctx, flag = context(), dp.host_array(8, np.uint64)
    ctx.stream().copy(ctx.alloc(64), flag).result()
    mmap = ctx.mmap(flag)
    running = ctx.launch("poll_flag", mmap, mmap.address) if state == "polling" else None
    time.sleep(0.5)
    cpu, wall = time.process_time(), time.perf_counter()
    time.sleep(3)
    share = (time.process_time() - cpu) / (time.perf_counter() - wall)
    flag[0] = 1
    if running:
        running.result()
    return share


def untouched_heap():
    ctx = context()
    ctx.alloc(64)
    before = peak_memory()
    ctx.alloc(1000 * MIB)
    return peak_memory() - before


def os_threads_of_a_launch():
    ctx, flag = context(), dp.host_array(8, np.uint64)
    mmap = ctx.mmap(flag)
    counts = []
    for threads in (1, 128):
        flag[0] = 0
        running = ctx.launch("poll_flag", mmap, mmap.address, threads=threads)
        time.sleep(0.2)
        counts.append(threading.active_count())
        flag[0] = 1
        running.result()
    return counts[1] - counts[0]


if __name__ == "__main__":
    serve(
        *(
            loop,
            empty_launch,
            big_copy,
            native_rpc,
            c_host_start_up,
            start_up,
            tenfold,
            tenfold_memory,
        ),
        *(share_of_a_core, untouched_heap, os_threads_of_a_launch),
    )
