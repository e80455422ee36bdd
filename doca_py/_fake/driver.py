"""The fake's driver, put together from its parts. Importing them also declares the device calls."""

from __future__ import annotations

from types import MethodType

from doca_py._driver.interface import SINCE, Driver
from doca_py._errors import BackendError
from doca_py._fake.abi.host_calls import HostRuntime
from doca_py._fake.doca.comch.completion import ConsumerCompletionCalls
from doca_py._fake.doca.comch.consumer import ConsumerCalls
from doca_py._fake.doca.comch.msgq import MessageQueueCalls
from doca_py._fake.doca.comch.producer import ProducerCalls
from doca_py._fake.doca.core.buf import BufCalls
from doca_py._fake.doca.core.buf_array import BufferArrayCalls
from doca_py._fake.doca.core.ctx import CtxCalls
from doca_py._fake.doca.core.devices import DeviceCalls
from doca_py._fake.doca.core.mmap import MmapCalls
from doca_py._fake.doca.core.pci import PciCalls
from doca_py._fake.doca.core.pe import ProgressEngineCalls
from doca_py._fake.doca.core.sync_event import EventCalls
from doca_py._fake.doca.dma import DmaCalls
from doca_py._fake.doca.dpa import copy, external_ptr, sync_event  # noqa: F401
from doca_py._fake.doca.dpa.affinity import AffinityCalls
from doca_py._fake.doca.dpa.async_ops import AsyncOpsCalls
from doca_py._fake.doca.dpa.completion import CompletionCalls
from doca_py._fake.doca.dpa.context import ContextCalls
from doca_py._fake.doca.dpa.hash_table import HashTableCalls
from doca_py._fake.doca.dpa.launch import LaunchCalls
from doca_py._fake.doca.dpa.log import LogCalls
from doca_py._fake.doca.dpa.thread import ThreadCalls
from doca_py._fake.doca.rdma import calls  # noqa: F401
from doca_py._fake.doca.rdma.endpoint import EndpointCalls
from doca_py._fake.doca.rdma.remote import RemoteCalls
from doca_py._fake.doca.rdma.tasks import RdmaTaskCalls
from doca_py._fake.doca.verbs.host import DocaVerbsCalls
from doca_py._fake.flexio.apps import AppCalls
from doca_py._fake.flexio.command_queue import QueueCalls
from doca_py._fake.flexio.event_handler import HandlerCalls
from doca_py._fake.flexio.memory import MemoryCalls
from doca_py._fake.flexio.msg_stream import MessageCalls
from doca_py._fake.flexio.packets import PacketCalls
from doca_py._fake.flexio.process import ProcessCalls
from doca_py._fake.flexio.window import WindowCalls
from doca_py._fake.hw.activation import LIBRARY
from doca_py._fake.hw.card import Card
from doca_py._fake.ibverbs import VerbsCalls
from doca_py._fake.libc import compiler_rt, diagnostics, stdio, strings  # noqa: F401


class FakeDriver(
    AffinityCalls,
    AppCalls,
    AsyncOpsCalls,
    BufCalls,
    BufferArrayCalls,
    CompletionCalls,
    ConsumerCalls,
    ConsumerCompletionCalls,
    ContextCalls,
    CtxCalls,
    DeviceCalls,
    DmaCalls,
    DocaVerbsCalls,
    EndpointCalls,
    EventCalls,
    HandlerCalls,
    HashTableCalls,
    LaunchCalls,
    LogCalls,
    MemoryCalls,
    MessageCalls,
    MessageQueueCalls,
    MmapCalls,
    PciCalls,
    PacketCalls,
    ProcessCalls,
    ProducerCalls,
    ProgressEngineCalls,
    QueueCalls,
    RdmaTaskCalls,
    RemoteCalls,
    ThreadCalls,
    VerbsCalls,
    WindowCalls,
):
    def __init__(self, card: Card, runtime: HostRuntime) -> None:
        self._card = card
        self._runtime = runtime
        for name, since in SINCE.items():
            if card.release < since:
                setattr(self, name, MethodType(getattr(Driver, name), self))

    def _lacks(self, name: str) -> BackendError:
        if self._card.release < SINCE.get(name, (0, 0)):
            return BackendError(f"{name} is not available: DOCA {self._card.release} lacks it")
        return BackendError(f"{name} is not available: the fake does not model it")


def is_modelled(name: str) -> bool:
    """Whether device code can call this function on the fake."""
    return name in LIBRARY
