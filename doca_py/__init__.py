"""Python for the Data Path Accelerator (DPA) of NVIDIA BlueField cards.

The names here are the whole public API. Each is imported on first use, so that importing the
package, as pytest does in every project where it is installed, costs next to nothing.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

_EXPORTS = {
    "_core.buffer": "DeviceBuffer",
    "_core.counts": "Hotspot Hotspots StackUse",
    "_core.debug": "Debug",
    "_core.discovery": "DeviceInfo Limits",
    "_core.future": "DeviceFuture",
    "_core.host_memory": "host_array",
    "_core.loaded": "LoadedProgram",
    "_device": "Device",
    "_dpa.context": "Context",
    "_dpa.messages": "MessageCompletion QueueFromDpa QueueToDpa",
    "_dpa.mmap": "Access Mmap PciExport RemoteMmap",
    "_dpa.queues": "AsyncOps Completion",
    "_dpa.rdma": "Connection Rdma",
    "_dpa.sync_event": "RemoteSyncEvent SyncEvent",
    "_dpa.tables": "BufferArray HashTable",
    "_dpa.thread": "Notification Thread ThreadGroup",
    "_dpa.verbs": "QueuePair SharedReceiveQueue",
    "_errors": (
        "ArgumentTypeError ArgumentValueError BackendError BuildError ClosedError DocaError "
        "DpaWarning Error FindingsError KernelFault StateError UnknownNameError WaitTimeout"
    ),
    "_explore": "explore",
    "_fake.injection": "Faults",
    "_fake.profile": "DeviceProfile",
    "_finding": "Finding",
    "_flexio.command_queue": "CommandQueue",
    "_flexio.event_handler": "EventHandler",
    "_flexio.message_stream": "MessageStream",
    "_flexio.process": "Process",
    "_flexio.window": "Window",
    "_open": "devices open",
    "_flexio.packet_queues": "CompletionQueue HostBuffers ReceiveQueue SendQueue",
    "_packets.reading": "read_capture",
    "_flexio.steering": "SteeringRule",
    "_packets.wire": "Wire",
    "_packets.writing": "write_capture",
    "_program.program": "Program",
    "_program.types.structs": "Struct dtype sizeof",
    "_streams.event": "Event",
    "_streams.stream": "Stream",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from doca_py._core.buffer import DeviceBuffer as DeviceBuffer
    from doca_py._core.counts import Hotspot as Hotspot
    from doca_py._core.counts import Hotspots as Hotspots
    from doca_py._core.counts import StackUse as StackUse
    from doca_py._core.debug import Debug as Debug
    from doca_py._core.discovery import DeviceInfo as DeviceInfo
    from doca_py._core.discovery import Limits as Limits
    from doca_py._core.future import DeviceFuture as DeviceFuture
    from doca_py._core.host_memory import host_array as host_array
    from doca_py._core.loaded import LoadedProgram as LoadedProgram
    from doca_py._device import Device as Device
    from doca_py._dpa.context import Context as Context
    from doca_py._dpa.messages import MessageCompletion as MessageCompletion
    from doca_py._dpa.messages import QueueFromDpa as QueueFromDpa
    from doca_py._dpa.messages import QueueToDpa as QueueToDpa
    from doca_py._dpa.mmap import Access as Access
    from doca_py._dpa.mmap import Mmap as Mmap
    from doca_py._dpa.mmap import PciExport as PciExport
    from doca_py._dpa.mmap import RemoteMmap as RemoteMmap
    from doca_py._dpa.queues import AsyncOps as AsyncOps
    from doca_py._dpa.queues import Completion as Completion
    from doca_py._dpa.rdma import Connection as Connection
    from doca_py._dpa.rdma import Rdma as Rdma
    from doca_py._dpa.sync_event import RemoteSyncEvent as RemoteSyncEvent
    from doca_py._dpa.sync_event import SyncEvent as SyncEvent
    from doca_py._dpa.tables import BufferArray as BufferArray
    from doca_py._dpa.tables import HashTable as HashTable
    from doca_py._dpa.thread import Notification as Notification
    from doca_py._dpa.thread import Thread as Thread
    from doca_py._dpa.thread import ThreadGroup as ThreadGroup
    from doca_py._dpa.verbs import QueuePair as QueuePair
    from doca_py._dpa.verbs import SharedReceiveQueue as SharedReceiveQueue
    from doca_py._errors import ArgumentTypeError as ArgumentTypeError
    from doca_py._errors import ArgumentValueError as ArgumentValueError
    from doca_py._errors import BackendError as BackendError
    from doca_py._errors import BuildError as BuildError
    from doca_py._errors import ClosedError as ClosedError
    from doca_py._errors import DocaError as DocaError
    from doca_py._errors import DpaWarning as DpaWarning
    from doca_py._errors import Error as Error
    from doca_py._errors import FindingsError as FindingsError
    from doca_py._errors import KernelFault as KernelFault
    from doca_py._errors import StateError as StateError
    from doca_py._errors import UnknownNameError as UnknownNameError
    from doca_py._errors import WaitTimeout as WaitTimeout
    from doca_py._explore import explore as explore
    from doca_py._fake.injection import Faults as Faults
    from doca_py._fake.profile import DeviceProfile as DeviceProfile
    from doca_py._finding import Finding as Finding
    from doca_py._flexio.command_queue import CommandQueue as CommandQueue
    from doca_py._flexio.event_handler import EventHandler as EventHandler
    from doca_py._flexio.message_stream import MessageStream as MessageStream
    from doca_py._flexio.packet_queues import CompletionQueue as CompletionQueue
    from doca_py._flexio.packet_queues import HostBuffers as HostBuffers
    from doca_py._flexio.packet_queues import ReceiveQueue as ReceiveQueue
    from doca_py._flexio.packet_queues import SendQueue as SendQueue
    from doca_py._flexio.process import Process as Process
    from doca_py._flexio.steering import SteeringRule as SteeringRule
    from doca_py._flexio.window import Window as Window
    from doca_py._open import devices as devices
    from doca_py._open import open as open
    from doca_py._packets.reading import read_capture as read_capture
    from doca_py._packets.wire import Wire as Wire
    from doca_py._packets.writing import write_capture as write_capture
    from doca_py._program.program import Program as Program
    from doca_py._program.types.structs import Struct as Struct
    from doca_py._program.types.structs import dtype as dtype
    from doca_py._program.types.structs import sizeof as sizeof
    from doca_py._streams.event import Event as Event
    from doca_py._streams.stream import Stream as Stream

    __version__: str
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name == "__version__":
            return _import_module("importlib.metadata").version("doca-py")
        if name not in _HOMES:
            raise AttributeError(f"module 'doca_py' has no attribute {name!r}")
        from doca_py._public import public

        value = globals()[name] = public(getattr(_import_module(f"doca_py.{_HOMES[name]}"), name))
        return value

    def __dir__():
        return [*__all__, "__version__"]
