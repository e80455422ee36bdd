"""Whatever a kernel does or is called, the host sees a finding or one of our errors."""

import json
import logging
from collections import Counter
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import doca_py as dp
from doca_py._cli import build, timeline
from doca_py._fake.abi.device_calls import DECLARED
from tests.fake.support import MODES, codes, context

ABUSE = dp.Program(Path(__file__).with_name("abuse.c"))
OPCODES = (0x03, 0x0F, 0x13, 0x17, 0x1B, 0x23, 0x2F, 0x33, 0x37, 0x3B, 0x63, 0x67, 0x6F, 0x73)
BRIEF = {"watchdog": 1e-4, "timeout": 30}

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


def outcome(call, *args):
    """The code of the finding that ended the call, or None if it returned."""
    try:
        call(*args)
    except dp.KernelFault as fault:
        (finding,) = fault.findings
    else:
        return None
    assert finding.severity == "error"
    return finding.code


def wild(random, near):
    """Any number, an edge, or something close to a value that means something."""
    edge = 1 << random.choice((0, 8, 28, 31, 32, 40, 61, 63, 64))
    base = random.choice((0, edge, random.getrandbits(64), random.choice(near)))
    return (base + random.choice((0, 0, 0, 1, -1, 8, -8, 64, 4096))) % 2**64


def random_word(random):
    word = random.getrandbits(32)
    if random.random() < 0.1:
        return word
    # Most words are no instruction at all, so most get an opcode, and often a plain funct7.
    return word & random.choice((0xFFFF_FF80, 0x01FF_FF80)) | random.choice(OPCODES)


def test_random_instruction_words_give_a_finding(scale):
    random, count, source = Random(0), scale(120, 2000), "#include <stdint.h>\n"
    for number in range(count):
        words = ", ".join(str(random_word(random)) for _ in range(12))
        source += f"__dpa_rpc__ uint64_t k{number}(uint64_t a) "
        source += f'{{ __asm__ volatile(".word {words}, 0"); return a; }}\n'
    program, seen = dp.Program.from_source(source), Counter()
    for number in range(count):
        options = {"seed": MODES[number % 2], "checks": "all" if number % 3 else "default"}
        with context(program, **options, **BRIEF) as ctx:
            seen[outcome(ctx.rpc, f"k{number}", ctx.alloc(4096))] += 1
    assert {"unsupported-instruction", "bad-address"} <= seen.keys()
    assert seen[None] < count / 10  # a word may happen to be a return


@pytest.mark.parametrize("kernel", ["load", "store", "atomic", "jump", "walk", "copy", "measure"])
def test_wild_pointers_give_a_finding(kernel, scale):
    for seed in range(scale(20, 1000)):
        random = Random(seed)
        with context(ABUSE, seed=MODES[seed % 2], **BRIEF) as ctx:
            live, freed, host = ctx.alloc(64), ctx.alloc(64), dp.host_array(64)
            near = [live.address + 64, freed.address, live.address % 2**32, host.ctypes.data]
            freed.close()
            pointer = wild(random, near)
            if not live.address <= pointer < live.address + 64 and pointer >> 28 != 1:  # the image
                assert outcome(ctx.rpc, kernel, pointer, live), (seed, hex(pointer))


@pytest.fixture(scope="module")
def every_function():
    """Each function that the fake models, and a program that calls one by its number."""
    exits = {"flexio_dev_finish", "flexio_dev_process_finish"}  # they end it, and are no mistake
    names = sorted(DECLARED.keys() - exits)
    source = "#include <stdint.h>\ntypedef uint64_t word, function(word, ...);\n"
    source += "".join(f'function f{n} __asm__("{name}");\n' for n, name in enumerate(names))
    source += f"function *const table[] = {{{', '.join(f'f{n}' for n in range(len(names)))}}};\n"
    parameters = ", ".join(f"word a{n}" for n in range(9))
    source += f"__dpa_rpc__ word call(word n, {parameters}) "
    source += f"{{ return table[n]({parameters.replace('word ', '')}); }}\n"
    return names, dp.Program.from_source(source)


def test_any_library_call_with_wild_arguments_ends_cleanly(every_function, scale):
    names, program = every_function
    seen = Counter()
    for seed in range(scale(1, 60) * len(names)):
        random, number = Random(seed), seed % len(names)
        with context(program, seed=seed, checks="all", **BRIEF) as ctx:
            completion, mmap = ctx.completion(4), ctx.mmap(dp.host_array(64))
            objects = [ctx, completion, mmap, ctx.sync_event(), ctx.hash_table(4)]
            objects += [ctx.async_ops(4, completion=completion), ctx.buffer_array(mmap, 2, 32)]
            known = [each.handle for each in objects] + [mmap.address, ctx.alloc(64).address]
            values = [random.choice((random.choice(known), wild(random, known))) for _ in range(9)]
            try:
                seen[outcome(ctx.rpc, "call", number, *values)] += 1
            except dp.WaitTimeout:  # it waits for something that never comes
                seen["timeout"] += 1
            except Exception as error:
                pytest.fail(f"{names[number]}({', '.join(map(hex, values))}) raised {error!r}")
    assert {"bad-handle", "bad-address", None} <= seen.keys()


def test_random_log_formats_print_or_give_a_finding(caplog, scale):
    pieces = [b"%"] * 12 + b"s d n p c f x ll hh l z * . - 0 # $ 9 99999999999 {0} (a)".split()
    pieces += [b"\n", b"\xff", b"\x1b[2J"]
    caplog.set_level(logging.INFO)
    seen = Counter()
    for seed in range(scale(100, 5000)):
        random = Random(seed)
        with context(ABUSE, seed=MODES[seed % 2]) as ctx:
            text = ctx.to_device(b"".join(random.choices(pieces, k=random.randint(1, 12))) + b"\0")
            values = [wild(random, [text.address]) for _ in range(2)]
            outcome(ctx.rpc, "say", text, *values, 1)
            seen.update(codes(ctx.device) or ["printed"])
        assert sum(map(len, caplog.messages)) <= 1 << 16
        caplog.clear()
    assert {"printed", "bad-format", "bad-address"} <= seen.keys()


def test_logged_text_is_never_a_format_on_the_host(caplog):
    caplog.set_level(logging.INFO)
    text = "%s %(name)s {0.__class__} $(true) [bold]"
    with context(ABUSE) as ctx:
        ctx.rpc("say", ctx.to_device(b"%s\0"), ctx.to_device(text.encode() + b"\0"), 0, 1)
    assert caplog.messages == [text]


def test_a_flood_of_output_stops_at_the_stated_limit(caplog):
    caplog.set_level(logging.INFO, "doca_py.device")
    with context(ABUSE) as ctx:
        ctx.rpc("say", ctx.to_device(b"%60000d\0"), 1, 0, 400)
        (finding,) = ctx.device.findings
    assert finding.code == "log-overflow"
    assert "16777216 bytes" in finding.message
    assert len(caplog.messages) == 2**24 // 60001


@pytest.mark.parametrize(
    ("ask", "says"),
    [
        (lambda ctx, n: ctx.launch("nothing", threads=n), "128"),
        (lambda ctx, n: ctx.thread_group(n), "65,536"),
        (lambda ctx, n: ctx.completion(n), "65,?536|4,194,304"),
        (lambda ctx, n: ctx.async_ops(n, completion=ctx.completion(1)), "65,?536|4,194,304"),
        (lambda ctx, n: ctx.rdma(receive_queue_size=n), "65,?536|4,194,304"),
        (lambda ctx, n: ctx.alloc(n << 14), "heap"),
    ],
    ids=["launch", "group", "completion", "operations", "receives", "heap"],
)
@pytest.mark.parametrize("amount", [65_537, 2**31, 2**70])
def test_a_size_past_a_stated_limit_is_refused_and_the_context_goes_on(ask, says, amount):
    with context(ABUSE) as ctx:
        with pytest.raises((dp.DocaError, ValueError), match=says):
            ask(ctx, amount)
        ctx.launch("nothing").result()


HOSTILE = [
    "');open('pwned','w');('",
    "$(touch pwned);`touch pwned`",
    "<script>&amp;]]><!--",
    "[bold][link=x]{0}%s",
]


@pytest.mark.parametrize("name", HOSTILE, ids=["python", "shell", "xml", "rich"])
def test_names_of_files_and_symbols_stay_text(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = Path(f"{name}.c")
    source.write_text(
        f'void helper(volatile int *p) __asm__("{name}");\n'
        "__attribute__((noinline)) void helper(volatile int *p) { *p = 1; }\n"
        "__dpa_global__ void import$(volatile int *lambda, int args) { helper(lambda + args); }\n"
    )
    with context(dp.Program(source)) as ctx, ctx.device.trace("run.json"):
        ctx.launch("import$", ctx.alloc(4), 0).result()
        with pytest.raises(dp.KernelFault) as caught:
            ctx.launch("import$", ctx.alloc(4), 1).result()
    (finding,) = caught.value.findings
    assert (finding.code, Path(finding.file).name, finding.line) == (
        "out-of-bounds",
        source.name,
        2,
    )

    events = json.loads(Path("run.json").read_text())["traceEvents"]
    assert "import$" in {event["name"] for event in events}
    assert CliRunner().invoke(timeline.command, ["run.json"]).exit_code == 0
    assert "import$" in "".join(ElementTree.parse("run.svg").getroot().itertext())

    source.write_text(
        f'void gone(void) __asm__("{name}");\n__dpa_global__ void k(void) {{ gone(); }}'
    )
    refused = CliRunner().invoke(build.command, ["--backend", "fake", str(source)])
    assert isinstance(refused.exception, dp.BuildError)
    assert name in str(refused.exception)
    assert not Path("pwned").exists()
