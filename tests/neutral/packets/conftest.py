import pytest

from tests.neutral.packets.support import PROGRAM


@pytest.fixture
def process(dpa_process):
    return dpa_process(PROGRAM)
