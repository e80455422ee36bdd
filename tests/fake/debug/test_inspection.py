"""`device.debug`, a fault's variables, and what a script sees with nothing set up."""

import logging
import re
import sys
import types

import numpy as np
import pytest

import doca_py as dp
from tests.fake.debug.host import OPTIMISED, PLAIN, SOURCE
from tests.fake.debug.support import line_of


@pytest.fixture
def device():
    with dp.open("fake", coverage=True) as device:
        yield device


def overrun(ctx):
    values = ctx.to_device(np.arange(8, dtype=np.uint32))
    with pytest.raises(dp.KernelFault) as caught:
        (ctx.rpc if isinstance(ctx, dp.Context) else ctx.call)("overrun", values, -3)
    return values, caught.value.findings[0]


@pytest.mark.parametrize("kind", ["context", "flexio"])
def test_the_heap_and_globals_can_be_read_after_a_fault(device, kind):
    ctx = getattr(device, kind)(PLAIN)
    values, _ = overrun(ctx)
    with pytest.raises(dp.KernelFault):
        values.read()
    debug, Pair = device.debug, ctx.struct("pair")
    assert debug.read(values, np.uint32).tolist() == [99, 1, 2, 3, 4, 5, 6, 7]
    assert debug.read(values[4:8]) == b"\1\0\0\0"
    assert debug.read(values, Pair) == Pair(low=99, high=3 << 32 | 2)
    assert debug.read(values, np.uint32, count=1, offset=28).tolist() == [7]
    assert debug.variable(ctx, "total") == 41
    assert debug.variable(ctx, "last") == Pair(low=-1, high=2)
    assert debug.variable(ctx, "table") == [[1, 2, 3], [4, 5, -6]]
    assert debug.variable(ctx, "ready") is True


def test_each_context_has_its_own_variables(device):
    first, second = device.context(OPTIMISED), device.context(OPTIMISED)
    first.rpc("clear", 0)
    assert device.debug.variable(first, "calls") == 1
    assert device.debug.variable(second, "clear::calls") == 0


def test_statics_of_one_name_and_those_that_were_optimised_away(device):
    source = """
    static int unused = 4;
    __dpa_rpc__ long a(void) { static volatile int n = 1; return n + unused; }
    __dpa_rpc__ long b(void) { static volatile int n = 2; return n; }
    """
    ctx = device.context(dp.Program.from_source(source))
    assert [device.debug.variable(ctx, name) for name in ("a::n", "b::n")] == [1, 2]
    with pytest.raises(dp.ArgumentValueError, match="'a::n', 'b::n'"):
        device.debug.variable(ctx, "n")
    with pytest.raises(dp.StateError, match="optimiser"):
        device.debug.variable(ctx, "unused")


def test_looking_is_seen_by_no_check():
    with dp.open("fake", checks="all", seed=1) as device, device.context(PLAIN) as ctx:
        unwritten, before = ctx.alloc(8), device.clock()
        assert len(device.debug.read(unwritten)) == 8
        assert (device.clock(), device.findings) == (before, [])


def test_bad_arguments_are_named(device):
    ctx = device.context(PLAIN)
    buffer, debug = ctx.alloc(6), device.debug
    with pytest.raises(dp.UnknownNameError, match="did you mean 'total'"):
        debug.variable(ctx, "totl")
    with pytest.raises(dp.ArgumentTypeError, match="Context or a Process"):
        debug.variable("total", ctx)
    with pytest.raises(dp.ArgumentTypeError, match="buffer"):
        debug.read(buffer.address)
    with pytest.raises(dp.ArgumentValueError, match="whole number"):
        debug.read(buffer, np.uint32)
    with dp.open("fake") as other:
        with pytest.raises(dp.ArgumentValueError, match="not running on this device"):
            other.debug.read(buffer)
        for counts in (other.debug.stack_use, other.debug.hotspots):
            with pytest.raises(dp.StateError, match="coverage=True"):
                counts()
    ctx.close()
    for read in (lambda: debug.read(buffer), lambda: debug.variable(ctx, "total")):
        with pytest.raises(dp.ClosedError):
            read()


@pytest.mark.parametrize("program", [PLAIN, OPTIMISED], ids=["O0", "O2"])
def test_a_backtrace_has_the_variables_of_each_frame(device, program):
    values, finding = overrun(device.context(program))
    inner, outer = re.split(r"from overrun at .*", "\n".join(finding.details))
    assert "tag = pair(low=-5, high=6)" in inner or program is OPTIMISED
    assert "marks = [7, 8, 9]" in outer
    assert "bias = -3" in outer
    # The optimiser may lose a variable, but one that is shown must be right.
    truth = {"from": hex(values.address), "values": hex(values.address), "index": "8"}
    shown = dict(re.findall(r"\b(from|values|index) = (\w+)", inner + outer))
    assert shown == truth if program is PLAIN else shown.items() <= truth.items()


@pytest.mark.parametrize("program", [PLAIN, OPTIMISED], ids=["O0", "O2"])
def test_stack_use_is_the_least_stack_with_which_a_kernel_runs(device, program):
    ctx = device.context(program)
    for levels in (4, 1):
        ctx.rpc("deep", levels)
    ctx.rpc("count", 1)
    ctx.close()
    use = device.debug.stack_use()
    assert list(use) == ["deep", "count"]
    assert 5000 < use["deep"] < 5500
    assert re.search(rf"of 8,192 bytes .*clang.*\n.*\n +{use['deep']:,} +6\d%  deep", str(use))

    def run_with(stack_size):
        with dp.open("fake", profile=dp.DeviceProfile(stack_size=stack_size)) as small:
            small.context(program).rpc("deep", 4)

    run_with(use["deep"])
    with pytest.raises(dp.KernelFault, match="stack-overflow"):
        run_with(use["deep"] - 16)


def test_stack_use_leaves_out_what_the_checks_add():
    program = dp.Program.from_source("""__dpa_rpc__ long fill(unsigned count) {
        volatile char bytes[1000];
        for (unsigned i = 0; i < count; i++) bytes[i] = i;
        return bytes[count / 2];
    }""")
    for checks in ("default", "all"):
        with dp.open("fake", coverage=True, checks=checks) as device:
            device.context(program).rpc("fill", 900)
            assert device.debug.stack_use() == {"fill": 1008}  # the array, aligned to 16


def test_hotspots_count_the_instructions_of_each_line(device):
    source = """__attribute__((naked)) __dpa_rpc__ long spin(void) { asm("lui a0, 25");
        asm("1: addi a0, a0, -1; nop; bnez a0, 1b");
        asm("ret");
    }"""
    device.context(dp.Program.from_source(source)).rpc("spin")
    assert [(s.function, s.line, s.instructions) for s in device.debug.hotspots()] == [
        ("spin", 2, 3 * (25 << 12)),
        ("spin", 1, 1),
        ("spin", 3, 1),
    ]
    device.context(PLAIN).rpc("count", 10)
    hotspots = device.debug.hotspots()
    assert list(hotspots.by_function()) == ["spin", "count"]
    assert (str(SOURCE), line_of("counts")) in [(spot.file, spot.line) for spot in hotspots]
    assert "not a card's times" in str(hotspots)
    assert re.search(r"307,200 +100%  kernel.c:2 in spin", str(hotspots))


def test_a_finding_names_the_notebooks_cell(device, monkeypatch):
    """The stand-in has the two calls of IPython's that matter."""
    names = {"/tmp/ipykernel_1/2345.py": ("Cell", "In[3]")}
    shell = types.SimpleNamespace(compile=types.SimpleNamespace(format_code_name=names.get))
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    ctx = device.context(PLAIN)
    values = eval(compile("\nctx.alloc(32)", *names, "eval"))
    with pytest.raises(dp.KernelFault, match=r"allocated at Cell In\[3\]:2 "):
        ctx.rpc("overrun", values, 0)
    assert "created at test_inspection.py:" in device.describe()


@pytest.mark.parametrize(
    ("handler", "level", "shown"),
    [(False, 0, 1), (False, logging.WARNING, 0), (True, logging.INFO, 1), (True, 0, 0)],
)
def test_printf_shows_once_unless_logging_says_otherwise(
    device, monkeypatch, capsys, handler, level, shown
):
    logger = logging.getLogger("doca_py.device")
    handlers = [logging.StreamHandler(sys.stderr)] if handler else []
    monkeypatch.setattr(logging.root, "handlers", handlers[:])
    ctx, before = device.context(PLAIN), logger.level
    logger.setLevel(level)
    try:
        ctx.launch("square", ctx.to_device(bytes(4)), threads=1).result()
        ctx.close()
    finally:
        logger.setLevel(before)
    assert capsys.readouterr().err == "rank 0 is done\n" * shown
    assert logging.root.handlers == handlers
