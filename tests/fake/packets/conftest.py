import warnings
from contextlib import ExitStack

import pytest

import doca_py as dp
from tests.neutral.packets.support import PROGRAM


@pytest.fixture
def start():
    """`start(**options)` gives a seeded fake, a process on it and its wire."""

    def open_fake(**options):
        device = stack.enter_context(dp.open("fake", **{"seed": 0, **options}))
        return device, device.flexio(PROGRAM), device.wire()

    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("ignore", dp.DpaWarning)
        yield open_fake
