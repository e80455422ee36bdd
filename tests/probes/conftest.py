import subprocess
import sys
from pathlib import Path

import pytest

from tests.driver.machine import pretend
from tests.sdk.install import Sdk

OPTIONS = {"cwd": Path(__file__).parents[2], "stdin": subprocess.DEVNULL, "text": True}


@pytest.fixture
def no_card(monkeypatch, tmp_path):
    """Runs doca-py on a machine that has no card."""
    pretend(monkeypatch, tmp_path)

    def run(*arguments, stderr=subprocess.PIPE):
        command = [sys.executable, "-m", "doca_py", *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, **OPTIONS)

    return run


@pytest.fixture
def card(tmp_path):
    """Runs doca-py on the test SDK, with the quirks of odd_card.py if any are named."""

    def run(*arguments, quirks=None, variant="3.6", **variables):
        module = ["tests.probes.odd_card", quirks] if quirks else ["doca_py"]
        command = [sys.executable, "-m", *module, *map(str, arguments)]
        variables |= {"ODD_CARD_DEAD": tmp_path / "dead", "DOCA_PY_BACKEND": None}
        # Probes do these on purpose.
        variables["TEST_SDK_ALLOW"] = "event-add-unsupported,read-behind-launch,concurrent-rpcs"
        # The card's lock lives there, and must not be shared with this run's other tests.
        variables["TMPDIR"] = tmp_path
        return Sdk(variant).run(command, variables, capture_output=True, **OPTIONS)

    return run
