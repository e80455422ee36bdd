"""Compiled code on a bare processor, held against the Python translation, and its cache."""

import os
import threading
import warnings
from random import Random

import pytest

from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.isa.decode import decode
from doca_py._fake.cpu.isa.semantics import OPERATIONS
from doca_py._fake.cpu.jit import functions, library
from doca_py._fake.cpu.memory.region import Region
from doca_py._program.building import cache
from tests.fake.cpu import programs
from tests.fake.cpu.rig import (
    RET,
    TEXT,
    addi,
    branch,
    code_of_words,
    i_type,
    load,
    new_hart,
    r_type,
    run_unwatched,
    store,
)

A0, A1, A2, A3 = 10, 11, 12, 13
COUNT_DOWN = [addi(A1, A1, 3), addi(A0, A0, -1), branch(1, A0, 0, -2), RET]


def every_operation():
    """Each on a0 and a1, with its result stored at a2."""
    words = [r_type(op, A3, f3, A0, A1, f7) for op, f3, f7 in programs.THREE_REGISTERS]
    words += [i_type(op, A3, f3, A0, top) for op, f3, top in programs.UNARY]
    words += [i_type(op, A3, f3, A0, n) for op, f3 in programs.IMMEDIATES for n in (-1, 2047)]
    words += [
        i_type(op, A3, f3, A0, top | n)
        for op, f3, top, end in programs.SHIFTS
        for n in (0, end - 1)
    ]
    assert {decode(word, 0).op for word in words} == OPERATIONS.keys()
    stored = [(word, store(3, A3, A2, 8 * index)) for index, word in enumerate(words)]
    return [*(word for pair in stored for word in pair), RET]


def test_every_operation_at_the_edges_of_its_operands(compiled):
    code, random = code_of_words(every_operation()), Random(1)
    harts = [new_hart(code, jit=jit) for jit in (False, True)]
    results = [hart.space.allocate(1024) for hart in harts]
    edges = [0, 1, 2**31, 2**32 - 1, 2**63, 2**64 - 2**31, 2**64 - 1]
    pairs = [(a, b) for a in edges for b in edges]
    for a, b in [
        (0, 0),
        *pairs,
        *((programs.edgy(random), programs.edgy(random)) for _ in range(500)),
    ]:
        for hart, result in zip(harts, results, strict=True):
            hart.start(TEXT, hart.actor, (a, b, result.base))
            assert run_unwatched(hart) is hooks.RETURNED
        expected, got = (result.view(result.base, 1024).cast("Q").tolist() for result in results)
        assert got == expected, (a, b)
    assert compiled.instructions > 100_000


@pytest.mark.parametrize("fine", [False, True])
def test_wild_code_stops_and_traps_just_as_in_python(fine, compiled, scale):
    """Accesses, jumps and stack pointers at and around the edges of every kind of memory."""

    def word(random):
        base, offset = random.choice((2, A0, A1, A2)), random.choice((0, 0, 4, 8, 16, -8, 1, 24))
        return random.choice(
            (
                load(random.randrange(7), random.choice((0, A3, A3, A3, 2)), base, offset),
                store(random.randrange(4), A3, base, offset),
                addi(base, base, random.choice((-2048, -16, -16, -4, 1, 4, 8, 16))),
                branch(random.choice(programs.CONDITIONS), A0, A3, random.randint(-3, 3)),
                random.choice((i_type(0x67, 1, 0, base, offset), random.getrandbits(32))),
            )
        )

    def outcome(code, seed, jit):
        random, hart = Random(seed), new_hart(code, fine=fine, jit=jit)
        space, size = hart.space, random.choice((1, 20, 4096))
        regions = [space.allocate(size), space.add(Region(0x1800_0003, 30, "data")), hart.stack]
        places = [*regions, space.add(Region(0x1900_0000, 32, "constants")), space.find(TEXT)]
        stops = []
        for _ in range(40):
            hart.start(TEXT + 4 * 7 * random.randrange(30), hart.actor)
            hart.x[2] -= random.choice((0, 16, 64, 8176))
            for register in (A0, A1, A2):
                place = random.choice(places)
                hart.x[register] = random.choice((place.base + 7, place.end - 9)) & ~7
            stop = run_unwatched(hart, random.choice((1, 20, 3000)), random.choice((0, 2, 999)))
            trap = hart.trap and vars(hart.trap) | {"region": None}  # each hart has its own
            stops.append((stop, trap, hart.pc, hart.retired, hart.accesses, hart.x[2]))
        return stops, [bytes(region.view(region.base, region.size)) for region in regions]

    for batch in range(scale(2, 50)):
        random = Random(batch)
        code = code_of_words([RET if at % 7 == 6 else word(random) for at in range(7 * 30)])
        for seed in range(30):
            assert outcome(code, seed, True) == outcome(code, seed, False), (batch, seed)
    assert compiled.instructions > 5000


def count_down():
    """Run the loop as a new process would, and return the reason if it was not compiled."""
    hart = new_hart(code_of_words(COUNT_DOWN), jit=True)
    hart.x[A0] = 1000
    assert run_unwatched(hart) is hooks.RETURNED
    assert hart.x[A1] == 3000
    return hart.processor.functions.problem


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """The C of each build, in an empty cache."""
    sources, build = [], library.build
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(library, "build", lambda *a: sources.append(a[0]) or build(*a))
    return sources


def test_a_damaged_or_foreign_library_is_never_loaded(builds, compiled, tmp_path):
    assert not count_down()
    assert not count_down()
    assert len(builds) == 1
    (entry,) = (p for p in tmp_path.glob("*/*") if p.is_file() and b"\x7fELF" in p.read_bytes())
    entry.write_bytes(entry.read_bytes()[:-100])
    assert not count_down()
    assert len(builds) == 2
    (other,) = {"x86_64", "aarch64"} - {library.host_machine()}
    cache.put(entry.name, library.build(builds[0], other))
    assert not count_down()
    assert len(builds) == 4
    (loaded,) = tmp_path.rglob("*.so")
    loaded.unlink()
    loaded.write_bytes(b"not a library")
    assert not count_down()
    assert loaded.read_bytes().startswith(b"\x7fELF")
    assert compiled.instructions == 5 * 3001


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_python_runs_if_the_compiler_is_missing_or_fails(compiler, builds, compiled, monkeypatch):
    monkeypatch.setenv("DOCA_PY_CC", compiler)
    assert compiler in count_down()
    assert not compiled.instructions


def test_a_child_forked_during_a_build_makes_its_own(builds, compiled, monkeypatch):
    parent, forked, build = os.getpid(), threading.Event(), library.build
    monkeypatch.setattr(functions, "IN_BACKGROUND", True)
    monkeypatch.setattr(
        library, "build", lambda *a: (os.getpid() != parent or forked.wait(60)) and build(*a)
    )
    function = functions.functions_of(code_of_words(COUNT_DOWN), False).at(TEXT)

    def is_loaded_soon():
        for _ in range(3):
            function.prepare()
            for thread in threading.enumerate():
                if thread.name == "doca_py-jit":
                    thread.join()
            if function.library:
                return True
        return False

    function.prepare()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        child = os.fork()
    if not child:
        try:
            os._exit(0 if is_loaded_soon() else 1)
        finally:
            os._exit(2)
    status = os.waitpid(child, 0)[1]
    forked.set()
    assert status == 0
    assert is_loaded_soon()
