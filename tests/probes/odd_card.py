"""`python -m tests.probes.odd_card QUIRKS ARGUMENTS...`: doca-py on a test SDK with quirks."""

import os
import signal
import sys
import time
from pathlib import Path

from doca_py._cli.main import main
from doca_py._fake.capi.bridge.caller import Status
from tests.sdk.card import Card


def unrounded():
    Card.doca_dpa_completion_get_queue_size = lambda *_: 5


def crashing():
    Card.doca_dpa_async_ops_get_queue_size = lambda *_: os.abort()


def hanging():
    Card.doca_mmap_start = lambda *_: time.sleep(3600)


def interrupted():
    """Ctrl-C arrives while the probe that imports an mmap is on the card."""

    def press(*_):
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(3600)

    Card.doca_mmap_create_from_export = press


def dying():
    """Freeing heap memory takes the card down, for later processes too."""
    dead = Path(os.environ["ODD_CARD_DEAD"])

    def create_unless_dead(card, dev):
        if dead.exists():
            raise Status("DOCA_ERROR_DRIVER")
        return card.runtime.driver.doca_dpa_create(dev)

    Card.doca_dpa_mem_free = lambda *_: dead.touch()
    Card.doca_dpa_create = create_unless_dead


def lazy():
    """Copies to the host succeed, and move nothing."""
    Card.doca_dpa_d2h_memcpy = lambda *_: None


if __name__ == "__main__":
    for quirk in sys.argv[1].split(","):
        globals()[quirk]()
    main(sys.argv[2:])
