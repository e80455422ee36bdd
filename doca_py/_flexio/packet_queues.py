"""FlexIO's receive and send queues, each with its CQ, its rings and its key."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.buffer import DeviceBuffer
from doca_py._core.owner import Child, Identified
from doca_py._core.resource import Memory, Resource, Stage
from doca_py._driver.interface import Attributes, Handle
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._flexio.event_handler import EventHandler
from doca_py._flexio.steering import SteeringRule
from doca_py._flexio.window import Window
from doca_py._values import DeviceValue

R = TypeVar("R", bound=Resource)

_DEEPEST = 1 << 15  # reported of a BlueField-3
_LARGEST_BUFFER = 1 << 20
_ENTRY, _RECORD = 64, 8
_UNUSED_CQE = bytes(_ENTRY - 1) + b"\1"  # the first lap writes the owner bit 0
_RECEIVE_WQE = struct.Struct(">IIQ")


class HeapKey(Child):
    """Lets the queues of a process reach a heap buffer."""

    _stage = Stage.MAPPING

    def __init__(self, process: dp.Process, buffer: DeviceBuffer) -> None:
        super().__init__(process)
        driver = self._driver
        with self._creating(process, buffer._whole):
            attributes = {
                "pd": process._protection_domain(),
                "daddr": buffer.address,
                "len": buffer.nbytes,
                "access": driver.constant("IBV_ACCESS_LOCAL_WRITE"),
            }
            raw = driver.flexio_device_mkey_create(process._raw, attributes)
            self.lkey = driver.flexio_mkey_get_id(self._own(raw, "flexio_device_mkey_destroy"))


class HostBuffers(Memory, Child, DeviceValue):
    """A queue's buffers in host memory. As an argument it stands for `address`, as in WQEs."""

    _stage = Stage.MAPPING
    _c_type = DeviceBuffer._c_type

    def __init__(self, process: dp.Process, window: Window) -> None:
        super().__init__(process)
        with self._creating(process, window):
            self._window, self._address, self._nbytes = window, window.address, window.nbytes

    @property
    def window(self) -> dp.Window:
        """The window through which a kernel reaches them."""
        self._check_open()
        return self._window

    def _device_value(self) -> int:
        return self.address


class Ring(Identified):
    """A queue in the heap. The buffers, key and CQ that it creates are closed after it."""

    _ring: DeviceBuffer

    def __init__(self, process: dp.Process, depth: int) -> None:
        super().__init__(process)
        self._process = process
        self._parts: list[Resource] = []
        self._depth = arguments.integer(depth, "depth", 1, _DEEPEST)
        if self._depth & self._depth - 1:
            raise ArgumentValueError(f"depth must be a power of two, not {depth}")

    @property
    def number(self) -> int:
        """The queue's number, for WQEs and doorbells. It is also its handle."""
        return self.handle

    @property
    def ring(self) -> dp.DeviceBuffer:
        """The queue's entries."""
        self._check_open()
        return self._ring

    @property
    def depth(self) -> int:
        """How many entries the ring has."""
        return self._depth

    @property
    def log_depth(self) -> int:
        """The base-2 logarithm of `depth`."""
        return self._depth.bit_length() - 1

    def _summary(self) -> str:
        return f"{self._handle:#x} of depth {self._depth}"

    def _keep(self, part: R) -> R:
        self._parts.append(part)
        return part

    @contextmanager
    def _building(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._close([])
            raise

    def _in_heap(self, buffer: DeviceBuffer) -> Attributes:
        return {"memtype": self._driver.constant("FLEXIO_MEMTYPE_DPA"), "daddr": buffer.address}

    def _uar_id(self) -> int:
        driver = self._driver
        return driver.flexio_uar_get_id(driver.flexio_process_get_uar(self._process._raw))

    def _close(self, problems: list[str]) -> bool:
        if not super()._close(problems):
            return False
        parts, self._parts = self._parts, []
        return all(part._close(problems) for part in parts[::-1])


class CompletionQueue(Ring):
    """The CQ of a packet queue. It starts armed, with every owner bit set to 1."""

    _stage = Stage.COMPLETION

    def __init__(self, process: dp.Process, depth: int, handler: EventHandler | None) -> None:
        super().__init__(process, depth)
        driver, kind = self._driver, "DPA_THREAD" if handler else "NON_DPA_CQ"
        with self._building():
            self._ring = self._keep(process.to_device(_UNUSED_CQE * depth))
            self._record = self._keep(process.to_device(bytes(_RECORD)))
            with self._creating(process, *self._parts, *([handler] if handler else [])):
                attributes = {
                    "log_cq_depth": self.log_depth,
                    "element_type": driver.constant(f"FLEXIO_CQ_ELEMENT_TYPE_{kind}"),
                    "uar_id": self._uar_id(),
                    "cq_ring_qmem": self._in_heap(self._ring),
                    "cq_dbr_daddr": self._record.address,
                }
                if handler is not None:
                    attributes["thread"] = driver.flexio_event_handler_get_thread(handler._raw)
                raw = driver.flexio_cq_create(process._raw, None, attributes)
                self._raw = self._own(raw, "flexio_cq_destroy")
                self._handle = driver.flexio_cq_get_cq_num(raw)

    @property
    def record(self) -> dp.DeviceBuffer:
        """The doorbell record, for `flexio_dev_dbr_cq_set_ci`."""
        self._check_open()
        return self._record


class PacketQueue(Ring):
    """What receive and send queues share."""

    _stage = Stage.QUEUE
    _tir: Handle = None

    def __init__(self, process: dp.Process, depth: int, buffer_size: int) -> None:
        super().__init__(process, depth)
        self._buffer_size = arguments.integer(buffer_size, "buffer_size", 1, _LARGEST_BUFFER)

    @property
    def cq(self) -> dp.CompletionQueue:
        """The queue's CQ, which is as deep as it is."""
        self._check_open()
        return self._cq

    @property
    def buffers(self) -> dp.DeviceBuffer | dp.HostBuffers:
        """The memory for frames. Buffer `i` starts `i * buffer_size` bytes after its `address`."""
        self._check_open()
        return self._buffers

    @property
    def buffer_size(self) -> int:
        """The size of one buffer in bytes."""
        return self._buffer_size

    @property
    def lkey(self) -> int:
        """The key of `buffers`, for WQEs. Every queue of the process accepts it."""
        self._check_open()
        return self._lkey

    def steer(
        self,
        *,
        src_mac: str | bytes | int | None = None,
        dst_mac: str | bytes | int | None = None,
        ethertype: int | None = None,
        vlan: int | None = None,
        src_ip: Any = None,
        dst_ip: Any = None,
        protocol: str | int | None = None,
        src_port: int | None = None,
        dst_port: int | None = None,
        priority: int | None = None,
    ) -> dp.SteeringRule:
        """Lead the frames that match every given field to this queue, or from it to the wire.

        An IP address may be a network, as in "10.0.0.0/8". Where rules overlap, the lowest
        `priority` (0 to 15) wins, and by default the rule with more fields.
        """
        fields = {
            "src_mac": src_mac,
            "dst_mac": dst_mac,
            "ethertype": ethertype,
            "vlan": vlan,
            "src_ip": src_ip,
            "dst_ip": dst_ip,
            "protocol": protocol,
            "src_port": src_port,
            "dst_port": dst_port,
        }
        self._check_open()
        assert isinstance(self, (ReceiveQueue, SendQueue))
        return SteeringRule(self, self._tir, priority, fields)

    def _prepare(self, handler: Any, buffers: Any, least_bytes: int) -> None:
        """Make the CQ, the buffers and the key."""
        process = self._process
        if handler is not None:
            self._sibling(handler, EventHandler, "handler")
        if isinstance(buffers, HostBuffers):
            buffers = buffers.window
        if buffers is None:
            buffers = self._keep(process.alloc(self._depth * self._buffer_size))
        elif not isinstance(buffers, (DeviceBuffer, Window)):
            raise ArgumentTypeError(
                f"buffers must be a DeviceBuffer or a Window, not {type(buffers).__name__}; "
                "process.window(array) makes one for host memory"
            )
        self._sibling(buffers, type(buffers), "buffers")
        if buffers.nbytes < least_bytes:
            raise ArgumentValueError(
                f"{self._depth} buffers of {self._buffer_size} bytes take {least_bytes:,}, "
                f"and buffers has {buffers.nbytes:,}"
            )
        self._buffers: DeviceBuffer | HostBuffers
        if isinstance(buffers, Window):
            self._buffers, self._lkey = self._keep(HostBuffers(process, buffers)), buffers.lkey
        else:
            self._buffers, self._lkey = buffers, self._keep(HeapKey(process, buffers)).lkey
        self._cq = self._keep(CompletionQueue(process, self._depth, handler))

    def _attributes(self) -> dict[str, Any]:
        return {
            "log_wq_depth": self.log_depth,
            "pd": self._process._protection_domain(),
            "wq_ring_qmem": self._in_heap(self._ring),
        }


class ReceiveQueue(PacketQueue):
    """An RQ whose WQE `i` points at buffer `i`. It starts with every buffer posted."""

    def __init__(
        self,
        process: dp.Process,
        depth: int,
        buffer_size: int,
        handler: Any,
        buffers: Any,
        strip_vlan: bool,
    ) -> None:
        super().__init__(process, depth, buffer_size)
        driver, size = self._driver, self._buffer_size
        with self._building():
            self._prepare(handler, buffers, self._depth * size)
            start = self._buffers.address
            wqes = (_RECEIVE_WQE.pack(size, self._lkey, start + i * size) for i in range(depth))
            self._ring = self._keep(process.to_device(b"".join(wqes)))
            self._record = self._keep(process.to_device(bytes(_RECORD)))
            with self._creating(process, *self._parts):
                attributes = self._attributes()
                attributes["wq_dbr_qmem"] = self._in_heap(self._record)
                attributes["rq"] = {"vlan_strip_disable": int(not strip_vlan)}
                raw = driver.flexio_rq_create(process._raw, None, self._cq.number, attributes)
                self._raw = self._own(raw, "flexio_rq_destroy")
                self._handle = driver.flexio_rq_get_wq_num(raw)
                self._tir = driver.flexio_rq_get_tir(raw)
            self._record.write(self._depth.to_bytes(4, "big"))

    @property
    def record(self) -> dp.DeviceBuffer:
        """The doorbell record, for `flexio_dev_dbr_rq_inc_pi`."""
        self._check_open()
        return self._record

    def _progress(self) -> tuple[int, int]:
        """Count the CQEs that the kernel has read and the buffers known to be free, in 3 RPCs."""
        read = int.from_bytes(self._cq._record.read(count=4), "big")
        lap, slot = divmod(read, self._depth)
        if self._cq._ring.read(count=1, offset=(slot + 1) * _ENTRY - 1)[0] & 1 == lap & 1:
            return read, 0
        posted = int.from_bytes(self._record.read(count=4), "big")
        return read, min(posted - read & 0xFFFF, self._depth)


class SendQueue(PacketQueue):
    """An SQ of `depth` 64-byte blocks, which the kernel fills. FlexIO gives it no record."""

    def __init__(
        self, process: dp.Process, depth: int, buffer_size: int, handler: Any, buffers: Any
    ) -> None:
        super().__init__(process, depth, buffer_size)
        driver = self._driver
        with self._building():
            self._prepare(handler, buffers, 0)
            self._ring = self._keep(process.alloc(self._depth * _ENTRY))
            with self._creating(process, *self._parts):
                attributes = self._attributes() | {"uar_id": self._uar_id()}
                raw = driver.flexio_sq_create(process._raw, None, self._cq.number, attributes)
                self._raw = self._own(raw, "flexio_sq_destroy")
                self._handle = driver.flexio_sq_get_wq_num(raw)
