"""`jit=True` changes nothing that a user can see, apart from the speed."""

import math
import re
import threading
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from doca_py._fake.sim import scheduler

SOURCE = Path(__file__).with_name("jit.c")
PROGRAM = dp.Program(SOURCE)
MASK = 2**64 - 1


def mix(x):
    return x * 6364136223846793005 + (x >> 7) + 1 & MASK


def churned(count, x=1):
    for _ in range(count):
        x = mix(x)
    return x


def in_both_modes(work, program=PROGRAM, **options):
    outcomes = []
    for jit in (False, True):
        with dp.open("fake", jit=jit, **options) as device:
            outcomes.append(work(device.context(program)))
    assert outcomes[0] == outcomes[1]
    return outcomes[1]


def test_calls_between_the_kernels_functions_stay_in_compiled_code(compiled):
    in_both_modes(lambda ctx: ctx.rpc("calls", 3000))
    assert compiled.instructions > 500_000
    assert compiled.runs < 100


def overrun(ctx):
    ctx.rpc("fill", ctx.alloc(4002), 2000, 4)


def underrun(ctx):
    ctx.rpc("fill", ctx.alloc(4000).address + 3996, 2000, MASK - 3)


def misaligned(ctx):
    ctx.rpc("fill", ctx.alloc(4000), 100, 6)


def use_after_free(ctx):
    buffer = ctx.alloc(1 << 20)
    address = buffer.address
    ctx.rpc("fill", address, 1000, 1024)
    buffer.close()
    ctx.rpc("fill", address, 1000, 1024)


def read_only(ctx):
    ctx.rpc("store_to_constant", ctx.alloc(4))


def stack_overflow(ctx):
    ctx.rpc("recurse", 1 << 40)


def bad_jump(ctx):
    ctx.rpc("jump", 0x4000)


def watchdog(ctx):
    ctx.rpc("churn", 1 << 40)


@pytest.mark.parametrize(
    "mistake",
    [overrun, underrun, misaligned, use_after_free, read_only, stack_overflow, bad_jump, watchdog],
)
@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_a_fault_has_the_same_text(mistake, level, compiled):
    def fault(ctx):
        with pytest.raises(dp.KernelFault) as caught:
            mistake(ctx)
        # Each context has a heap of its own.
        return re.sub(r"0x[0-9a-f]{3,}([0-9a-f]{8})", r"\1", str(caught.value))

    assert "jit.c:" in in_both_modes(fault, dp.Program(SOURCE, cflags=[level]), watchdog=1e-3)
    assert compiled.instructions


@pytest.mark.parametrize("seed", [None, *range(6)])
def test_threads_take_the_same_turns(seed, compiled):
    def race(ctx):
        shared = ctx.to_device(np.zeros(10, np.uint64))
        ctx.launch("race", shared, 6000, threads=3).result()
        words = shared.read(np.uint64).tolist()
        # How long a live fake lets a waiting loop sleep depends on the wall clock.
        return (words, ctx.device.describe().splitlines()[0]) if seed is not None else words[:3]

    in_both_modes(race, seed=seed)
    assert compiled.instructions > 150_000


@pytest.mark.parametrize("seed", range(3))
def test_a_write_back_wakes_a_poller_at_the_same_time(seed, compiled):
    def signal(ctx):
        mmap, out = ctx.mmap(dp.host_array(8, np.uint64)), ctx.alloc(8)
        ctx.launch("signal", mmap, mmap.address, out, threads=2).result()
        return out.read()

    in_both_modes(signal, seed=seed)
    assert compiled.instructions > 50_000


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
@pytest.mark.parametrize(
    ("seed", "threads", "start", "period"),
    [(None, 1, 0, 10**6), (None, 2, 4088, 700), (1, 1, 4040, 500), (2, 2, 64, 900), (3, 2, 8, 99)],
)
def test_a_window_gives_the_same_bytes_and_findings(seed, threads, start, period, compiled):
    memory = dp.host_array(5 * 4096)

    def scatter(ctx):
        memory[:] = np.random.default_rng(1).integers(256, size=memory.size)
        first = start - memory.ctypes.data % 4096 + 4096
        mmap = ctx.mmap(memory[first : first + 9000])
        ctx.launch("scatter", mmap, mmap.address, 9000, 3000, period, threads=threads).result()
        return memory.tobytes(), [str(finding) for finding in ctx.device.findings]

    _, findings = in_both_modes(scatter, seed=seed)
    assert findings
    assert compiled.instructions > 50_000


def test_a_scan_of_host_memory_is_compiled_and_stops_at_its_end(compiled):
    memory = dp.host_array(1 << 15)
    memory[:] = np.arange(memory.size) % 251

    def scan(ctx):
        mmap = ctx.mmap(memory)
        result = ctx.rpc("digest", mmap, mmap.address, memory.size)
        with pytest.raises(dp.KernelFault, match="window-bad-key") as caught:
            ctx.rpc("digest", mmap, mmap.address + memory.size - 100, 101)
        return result, str(caught.value)

    in_both_modes(scan)
    assert compiled.runs < 200 < compiled.instructions / 1000


def test_a_kernel_that_runs_on_alone_still_gives_way_on_the_same_instruction(compiled, monkeypatch):
    monkeypatch.setattr(scheduler, "_OVERDUE", math.inf)  # or slow Python wakes the sleeper early

    def sample(ctx):
        shared = ctx.to_device(np.zeros(4, np.uint64))
        ctx.launch("sample", shared, 120_000, threads=2).result()
        return shared.read(np.uint64).tolist()

    samples = in_both_modes(sample)
    assert samples[0] == churned(120_000, 0)
    assert len(set(samples)) == 4
    assert compiled.longest > 100_000  # many slices


@pytest.mark.parametrize("seed", [None, 1])
def test_a_timeout_and_close_end_an_endless_kernel(seed, compiled):
    with dp.open("fake", jit=True, seed=seed) as device:
        ctx = device.context(PROGRAM)
        running = ctx.launch("forever", ctx.alloc(8))
        while compiled.instructions < 5_000_000:
            with pytest.raises(dp.WaitTimeout) as caught:
                running.result(timeout=0.01)
        assert "still computing" in str(caught.value)
        assert "jit=True" not in str(caught.value)


def timeout_of(**options):
    with dp.open("fake", seed=1, **options) as device:
        ctx = device.context(PROGRAM)
        with pytest.raises(dp.WaitTimeout) as caught:
            ctx.launch("forever", ctx.to_device(bytes(8))).result(timeout=2e-4)
    return str(caught.value)


def test_a_timeout_on_a_computing_kernel_mentions_the_option():
    assert "jit=True" in timeout_of(jit=False)


@pytest.mark.parametrize("options", [{"checks": "all"}, {"coverage": True}])
def test_python_runs_where_every_access_or_line_must_be_seen(options, compiled):
    assert "jit=True had no effect" in timeout_of(jit=True, **options)
    assert not compiled.instructions


def test_hot_code_is_compiled_while_it_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("DOCA_PY_JIT", "1")
    with dp.open("fake") as device:
        ctx = device.context(dp.Program(SOURCE, cflags=["-O1"]))
        assert ctx.rpc("churn", 100) == churned(100)
        assert not list(tmp_path.rglob("*.so"))
        for _ in range(4):
            assert ctx.rpc("churn", 20_000) == churned(20_000)
            for thread in threading.enumerate():
                if thread.name == "doca_py-jit":
                    thread.join()
    assert len(list(tmp_path.rglob("*.so"))) == 2


def test_a_bad_switch_is_refused(monkeypatch):
    with pytest.raises(TypeError, match="jit must be True or False, not 'no'"):
        dp.open("fake", jit="no")
    monkeypatch.setenv("DOCA_PY_JIT", "fast")
    with pytest.raises(ValueError, match="DOCA_PY_JIT must be 1 or 0, not 'fast'"):
        dp.open("fake")
    dp.open("fake", jit=False).close()


def test_pytest_has_a_switch_and_replays_with_it(pytester):
    pytester.makepyfile(f"""
        import doca_py as dp

        def test_it(dpa_device):
            ctx = dpa_device.context(dp.Program({str(SOURCE)!r}))
            ctx.launch("forever", ctx.to_device(bytes(8))).result(timeout=2e-4)
    """)
    options = ["--dpa-backend=fake", "--dpa-seed=1", "--dpa-checks=all", "--dpa-jit"]
    result = pytester.runpytest(*options)
    result.stdout.fnmatch_lines(["*jit=True had no effect*", "*pytest *--dpa-jit*--dpa-seed=1*"])
