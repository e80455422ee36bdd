"""Lets test runs, probes and benchmarks on one machine take turns on a card."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from filelock import FileLock, Timeout

from doca_py._errors import BackendError

# The kernel drops this kind of lock when its process dies, however it dies.
_lock_of = cache(partial(FileLock, mode=0o666, thread_local=False))


@contextmanager
def card_lock(pci_address: str, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Hold the card against other processes. Blocks within one process may overlap."""
    # A card's ports are functions of one PCI device, and share its DPA.
    slot = pci_address.rpartition(".")[0].replace(":", "-")
    path = Path(tempfile.gettempdir(), f"doca_py-{slot}.lock")
    lock = _lock_of(path)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        raise BackendError(f"cannot lock the card with {path}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
