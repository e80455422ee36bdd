"""The fake's driver, put together from its parts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._fake.doca.core.buf import BufCalls
from doca_py._fake.doca.core.devices import DeviceCalls
from doca_py._fake.doca.core.mmap import MmapCalls
from doca_py._fake.doca.core.sync_event import EventCalls
from doca_py._fake.doca.dpa.async_ops import AsyncOpsCalls
from doca_py._fake.doca.dpa.completion import CompletionCalls
from doca_py._fake.doca.dpa.context import ContextCalls
from doca_py._fake.doca.dpa.launch import LaunchCalls
from doca_py._fake.doca.dpa.thread import ThreadCalls
from doca_py._fake.doca.rdma.driver import CommsCalls
from doca_py._fake.flexio.driver import FlexioCalls
from doca_py._fake.hw.card import Engine

if TYPE_CHECKING:
    from doca_py._fake.runtime import FakeRuntime


class FakeDriver(
    AsyncOpsCalls,
    BufCalls,
    CommsCalls,
    CompletionCalls,
    ContextCalls,
    DeviceCalls,
    EventCalls,
    FlexioCalls,
    LaunchCalls,
    MmapCalls,
    ThreadCalls,
):
    def __init__(self, engine: Engine, runtime: FakeRuntime) -> None:
        self._engine = engine
        self._runtime = runtime
