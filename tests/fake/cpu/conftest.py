import math
from types import SimpleNamespace

import pytest

from doca_py._fake.cpu.jit import functions, processor
from doca_py._fake.cpu.jit.machine import Machine


@pytest.fixture
def compiled(monkeypatch):
    """With `jit=True`, all code is compiled at once and preferred. It counts what ran that way."""
    counts, run = SimpleNamespace(instructions=0, runs=0, longest=0), Machine.run

    def counting(machine, hart, *arguments):
        before, outcome = hart.retired, run(machine, hart, *arguments)
        counts.instructions += hart.retired - before
        counts.runs += 1
        counts.longest = max(counts.longest, hart.retired - before)
        return outcome

    monkeypatch.setattr(Machine, "run", counting)
    monkeypatch.setattr(functions, "HOT", 0)
    monkeypatch.setattr(functions, "IN_BACKGROUND", False)
    monkeypatch.setattr(processor, "_MOST_CREDIT", math.inf)
    functions.functions_of.cache_clear()
    yield counts
    functions.functions_of.cache_clear()
