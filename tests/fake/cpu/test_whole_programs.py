from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.coverage import Coverage
from doca_py._fake.cpu.translate import unit as translate
from doca_py._fake.cpu.translate.code import Code
from doca_py._program.rv64.clang import build_image
from tests.fake.cpu.lines import line_of
from tests.fake.cpu.rig import new_hart

SOURCE = Path(__file__).with_name("whole.c")
PROGRAM = dp.Program(SOURCE)


@pytest.fixture
def ctx():
    with dp.open("fake") as device:
        yield device.context(PROGRAM)


def call(hart, kernel, *arguments):
    hart.start(hart.processor.code.image.functions[kernel], hart.actor, arguments)
    while (stop := hart.run(300)) is hooks.PREEMPTED:
        pass
    assert stop is hooks.RETURNED
    return hart.result


@pytest.mark.parametrize("fine", [False, True])
def test_each_line_is_counted_as_often_as_it_ran(fine):
    coverage, program = Coverage(), dp.Program(SOURCE, cflags=["-O0"] * fine)
    hart = new_hart(Code(build_image(program)), coverage=coverage, fine=fine)
    values = hart.space.allocate(2000).base
    call(hart, "count_up", values, 500)
    call(hart, "classify", values, 500)
    ((file, lines),) = coverage.lines().items()
    assert file == str(SOURCE)
    expected = {"count_up": 500, "small": 3, "large": 497, "never": 0, "descend": 0}
    assert {name: lines[line_of(SOURCE, name)] for name in expected} == expected


def test_recursion_runs_until_the_stack_is_full(ctx):
    assert ctx.rpc("recurse", 100) == sum(range(101))
    with pytest.raises(dp.KernelFault) as caught:
        ctx.rpc("recurse", 1 << 40)
    (finding,) = caught.value.findings
    assert finding.code == "stack-overflow"
    assert f"whole.c:{line_of(SOURCE, 'descend')}" in str(finding)


@pytest.mark.parametrize("size", [8192, 1 << 20, 1 << 63])
def test_a_frame_of_any_size_overflows_with_a_backtrace(ctx, size):
    assert ctx.rpc("allocate", 8000) == 2
    with pytest.raises(dp.KernelFault) as caught:
        ctx.rpc("allocate", size)
    (finding,) = caught.value.findings
    assert (finding.code, finding.line) == ("stack-overflow", line_of(SOURCE, "big_frame"))
    assert f"whole.c:{line_of(SOURCE, 'allocate')}" in str(finding)


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("watcher", ["host", "thread"])
def test_a_count_of_spins_rises_for_whoever_waits_on_it(seed, watcher):
    with dp.open("fake", seed=seed) as device, device.context(PROGRAM) as ctx:
        words = ctx.to_device(np.zeros(2, np.uint64))
        beating = ctx.launch("heartbeat", words)
        device.wait_until(lambda: "polling" in device.describe())
        if watcher == "host":
            device.wait_until(lambda: words.read(np.uint64)[1] >= 20_000)
            words.write(np.uint64(1))
        else:
            ctx.launch("stop_at", words, 20_000)
        beating.result()
        assert words.read(np.uint64)[1] >= 20_000


def test_a_symbols_name_is_never_python(ctx):
    assert ctx.rpc("call_oddly_named", 7) == 50


def test_translations_come_back_from_the_build_cache(monkeypatch):
    def total():
        hart = new_hart(Code(build_image(PROGRAM)))
        values = hart.space.allocate(400).base
        call(hart, "count_up", values, 100)
        return call(hart, "classify", values, 100)

    assert total() == 3 + 2 * 97
    monkeypatch.delattr(translate, "translate")
    assert total() == 3 + 2 * 97
