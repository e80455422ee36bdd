"""The modules that model C functions. They are imported as their functions are first needed."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TypeVar

from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.sim.lock import LOCK

T = TypeVar("T")

# A look-up imports them in this order until it succeeds, so what most programs use comes first.
_PARTS = """
    doca.core.devices doca.core.sync_event doca.dpa.launch doca.dpa.context doca.dpa.log
    libc.strings libc.compiler_rt libc.stdio libc.diagnostics
    doca.dpa.thread doca.dpa.affinity doca.dpa.completion doca.dpa.sync_event doca.core.mmap
    doca.dpa.external_ptr doca.dpa.async_ops doca.dpa.copy doca.dpa.hash_table
    doca.core.buf doca.core.buf_array doca.core.ctx doca.core.pe doca.core.pci
    ibverbs flexio.apps flexio.process flexio.memory flexio.window flexio.event_handler
    flexio.msg_stream flexio.command_queue
    doca.rdma.remote doca.rdma.endpoint doca.rdma.calls doca.rdma.tasks doca.dma
    doca.comch.msgq doca.comch.completion doca.comch.consumer doca.comch.producer
    flexio.uar flexio.cq flexio.rq flexio.sq steering
    doca.verbs.attributes doca.verbs.domains doca.verbs.ports doca.verbs.rings doca.verbs.srq
    doca.verbs.qp doca.verbs.requests doca.verbs.calls
"""
_not_imported = deque(_PARTS.split())


class Registry(Mapping[str, T]):
    """What the parts declare, by the name of the C function."""

    def __init__(self) -> None:
        self._declared: dict[str, T] = {}

    def add(self, name: str, value: T) -> None:
        self._declared[name] = value

    def __getitem__(self, name: str) -> T:
        self._import_until(name)
        return self._declared[name]

    def __iter__(self) -> Iterator[str]:
        self._import_until(None)
        return iter(self._declared)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _import_until(self, name: str | None) -> None:
        # Neither another thread, a fork nor Ctrl-C may see a part that is half imported.
        with LOCK, InterruptsHeld():
            while _not_imported and name not in self._declared:
                import_module(f"doca_py._fake.{_not_imported[0]}")
                _not_imported.popleft()
