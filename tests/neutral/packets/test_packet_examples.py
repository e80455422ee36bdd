"""The tests of examples/packets, on whichever backend this run has."""

from examples.packets.conftest import *  # noqa: F403
from examples.packets.test_nat import *  # noqa: F403
from examples.packets.test_reflector import *  # noqa: F403
