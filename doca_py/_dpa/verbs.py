"""DOCA Verbs queue pairs and shared receive queues whose data path is on the DPA."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, get_args

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Child, Handled
from doca_py._core.resource import Stage
from doca_py._dpa.mmap import FULL_ACCESS, Access, checked_access
from doca_py._dpa.queues import MAX_QUEUE_SIZE, Completion
from doca_py._driver.interface import Driver, Handle
from doca_py._errors import ArgumentValueError, BackendError, DocaError, StateError

QueuePairState = Literal["reset", "init", "ready_to_receive", "ready_to_send", "error"]
SharedQueueKind = Literal["linked_list", "contiguous"]

_STATES: dict[str, QueuePairState] = dict(
    zip(("RST", "INIT", "RTR", "RTS", "ERR"), get_args(QueuePairState), strict=True)
)
_MTUS = {256: "256", 512: "512", 1024: "1K", 2048: "2K", 4096: "4K"}
_READS_IN_FLIGHT = {
    "RTR": ("max_dest_rd_atomic", "MAX_DEST_RD_ATOMIC"),
    "RTS": ("max_rd_atomic", "MAX_QP_RD_ATOMIC"),
}
_MAX_SGES = 255
_PORT = 1
_IPV4_MAPPED = bytes(10) + b"\xff\xff"

# The details are a mark, the queue pair's number and GID, and a CRC-32 of those.
_MARK = b"doca_py qp 1"
_DETAILS = struct.Struct(f">{len(_MARK)}sI16s")


class Domain(Child):
    """The protection domain of a context's device, which its mmaps are in, for DOCA Verbs."""

    _stage = Stage.MAPPING

    def __init__(self, context: dp.Context) -> None:
        super().__init__(context)
        driver = self._driver
        with self._creating(context), context._device._lock:
            try:
                ibv_pd = driver.doca_rdma_bridge_get_dev_pd(context._dev)
                self.ibv: Handle = ibv_pd.context
                self.verbs = driver.doca_verbs_bridge_verbs_context_import(self.ibv, 0)
            except BackendError as error:
                raise BackendError(f"verbs need libdoca_verbs, of 3.1 or later: {error}") from None
            self._own(self.verbs, "doca_verbs_context_destroy")
            self.pd = driver.doca_verbs_bridge_verbs_pd_import(ibv_pd)
            self._own(self.pd, "doca_verbs_pd_destroy")

    def create(self, kind: str, settings: dict[str, Any], with_pd: tuple[bool, ...]) -> Handle:
        """Make a "qp" or an "srq". `with_pd` has the ways to try, and the first error counts."""
        settings = {"external_datapath_en": 1, "dpa": self._owner._raw, **settings}
        try:
            extra = {"pd": self.pd} if with_pd[0] else {}
            with attribute_object(
                self._driver, f"{kind}_init_attr", settings | extra
            ) as attributes:
                return getattr(self._driver, f"doca_verbs_{kind}_create")(self.verbs, attributes)
        except DocaError:
            if with_pd[1:]:
                with suppress(DocaError):
                    return self.create(kind, settings, with_pd[1:])
            raise

    def release(self) -> tuple[int, ...]:
        return tuple(map(int, self._driver.doca_version_runtime().split(".")[:2]))


class SharedReceiveQueue(Handled):
    """A queue of receives that several queue pairs take from."""

    _c_type = "doca_dpa_dev_verbs_srq_t"
    _stage = Stage.QUEUE

    def __init__(
        self, context: dp.Context, size: int, max_sges: int, kind: SharedQueueKind
    ) -> None:
        super().__init__(context)
        settings = {
            "srq_wr": arguments.integer(size, "the size of a receive queue", 1, MAX_QUEUE_SIZE),
            "receive_max_sges": arguments.integer(max_sges, "max_sges", 1, _MAX_SGES),
        }
        self._kind = arguments.one_of(kind, get_args(SharedQueueKind), "kind")
        driver, domain = self._driver, Domain._shared_by(context)
        with self._creating(context, domain), context._device._lock:
            settings["type"] = driver.constant(f"DOCA_VERBS_SRQ_TYPE_{kind.upper()}")
            # The header forbids a domain here, and 3.5 may have turned that rule as it did a QP's.
            with_pd = (False, True) if domain.release() >= (3, 5) else (False,)
            raw = self._raw = domain.create("srq", settings, with_pd)
            self._own(raw, "doca_verbs_srq_destroy")
            self._number = driver.doca_verbs_srq_get_srqn(raw)
            self._handle = driver.doca_verbs_srq_get_dpa_handle(raw, context._raw)

    @property
    def number(self) -> int:
        """What `doca_dpa_dev_completion_element_get_srqn` gives for its receives."""
        self._check_open()
        return self._number

    @property
    def kind(self) -> SharedQueueKind:
        """The type that each post must name: "linked_list" or "contiguous"."""
        return self._kind


class QueuePair(Handled):
    """One end of a reliable connection, on which device code posts verbs work requests."""

    _c_type = "doca_dpa_dev_verbs_qp_t"
    _stage = Stage.QUEUE

    def __init__(
        self,
        context: dp.Context,
        completion: Completion,
        receive_completion: Completion | None,
        send_size: int,
        receive_size: int | None,
        max_sges: int,
        shared: SharedReceiveQueue | None,
        access: Access | None,
        gid_index: int,
    ) -> None:
        super().__init__(context)
        sent = received = self._sibling(completion, Completion, "completion")
        if receive_completion is not None:
            received = self._sibling(receive_completion, Completion, "receive_completion")
        max_sges = arguments.integer(max_sges, "max_sges", 1, _MAX_SGES)
        settings = {
            "sq_wr": arguments.integer(send_size, "send_size", 1, MAX_QUEUE_SIZE),
            "send_max_sges": max_sges,
            "send_dpa_completion": sent._raw,
            "receive_dpa_completion": received._raw,
        }
        supports: list[Handled] = list(dict.fromkeys((sent, received)))
        if shared is not None:
            supports.append(self._sibling(shared, SharedReceiveQueue, "shared"))
            settings["srq"] = shared._raw
        elif receive_size is None:
            raise ArgumentValueError("a queue pair needs receive_size, or else shared")
        else:
            settings["rq_wr"] = arguments.integer(receive_size, "receive_size", 0, MAX_QUEUE_SIZE)
            settings["receive_max_sges"] = max_sges
        access = FULL_ACCESS if access is None else checked_access(access)
        self._gid_index = arguments.integer(gid_index, "gid_index", 0, 255)
        driver, domain = self._driver, Domain._shared_by(context)
        self._domain = domain
        with self._creating(context, domain, *supports), context._device._lock:
            self._gid = _local_gid(driver, domain.ibv, self._gid_index)
            settings["qp_type"] = driver.constant("DOCA_VERBS_QP_TYPE_RC")
            raw = self._raw = domain.create("qp", settings, _domain_rule(domain.release()))
            self._own(raw, "doca_verbs_qp_destroy")
            self._number = driver.doca_verbs_qp_get_qpn(raw)
            self._handle = driver.doca_verbs_qp_get_dpa_handle(raw, context._raw)
            atomics = "IB_SPEC" if access & Access.RDMA_ATOMIC else "NONE"
            self._modify(
                "INIT",
                "PKEY_INDEX",
                allow_remote_write=int(bool(access & Access.RDMA_WRITE)),
                allow_remote_read=int(bool(access & Access.RDMA_READ)),
                atomic_mode=driver.constant(f"DOCA_VERBS_QP_ATOMIC_MODE_{atomics}"),
                port_num=_PORT,
            )

    @property
    def number(self) -> int:
        """What `doca_dpa_dev_completion_element_get_qpn` gives for its work."""
        self._check_open()
        return self._number

    @property
    def details(self) -> bytes:
        """What the peer passes to its own `connect`."""
        return _sealed(_DETAILS.pack(_MARK, self.number, self._gid))

    @property
    def state(self) -> QueuePairState:
        """It is "init", then "ready_to_send" once connected, and "error" once work has failed.

        An SDK that cannot query a queue pair never shows the error.
        """
        driver = self._driver
        with (
            self._calling(),
            attribute_object(driver, "qp_attr", {}) as current,
            attribute_object(driver, "qp_init_attr", {}) as initial,
        ):
            try:
                driver.doca_verbs_qp_query(self._raw, current, initial)
            except BackendError:
                return self._state
            state = driver.doca_verbs_qp_attr_get_current_state(current)
        return {driver.constant(f"DOCA_VERBS_QP_STATE_{k}"): v for k, v in _STATES.items()}[state]

    def connect(self, details: bytes, *, mtu: int = 1024, rnr_retry: int = 7) -> None:
        """Connect to the peer whose `details` these are. Both ends must do so, with one `mtu`.

        A message that finds no receive is sent again `rnr_retry` times, and at 7 without end.
        """
        number, gid = _read_details(arguments.blob(details, "details"))
        if (mtu := arguments.integer(mtu, "mtu", 256, 4096)) not in _MTUS:
            raise ArgumentValueError(f"mtu must be 256, 512, 1024, 2048 or 4096, not {mtu}")
        rnr_retry = arguments.integer(rnr_retry, "rnr_retry", 0, 7)
        driver, family = self._driver, "IPv4" if gid.startswith(_IPV4_MAPPED) else "IPv6"
        with self._calling():
            if (state := self.state) != "init":
                raise StateError(f"this QueuePair was connected or used before: it is {state!r}")
            route = {
                "addr_type": driver.constant(f"DOCA_VERBS_ADDR_TYPE_{family}"),
                "sgid_index": self._gid_index,
                "hop_limit": 255,
                "gid": gid,
            }
            with attribute_object(driver, "ah_attr", route, self._domain.verbs) as address:
                self._modify(
                    "RTR",
                    rq_psn=0,
                    dest_qp_num=number,
                    path_mtu=driver.constant(f"DOCA_MTU_SIZE_{_MTUS[mtu]}_BYTES"),
                    ah_attr=address,
                    min_rnr_timer=12,  # 0.64 ms
                )
            self._modify("RTS", sq_psn=0, ack_timeout=14, retry_cnt=7, rnr_retry=rnr_retry)

    def _summary(self) -> str:
        return f"number {self._number} {super()._summary()}"

    def _modify(self, state: str, *bits: str, **settings: Any) -> None:
        """The mask has the bit of each setting, and `bits`."""
        driver = self._driver
        settings["next_state"] = driver.constant(f"DOCA_VERBS_QP_STATE_{state}")
        mask = attribute_mask(driver, *bits, *map(str.upper, settings))
        with attribute_object(driver, "qp_attr", settings) as attributes:
            if state in _READS_IN_FLIGHT:
                setter, bit = _READS_IN_FLIGHT[state]
                with suppress(BackendError):  # These are first seen in 3.2.
                    getattr(driver, f"doca_verbs_qp_attr_set_{setter}")(attributes, 1)
                    mask |= attribute_mask(driver, bit)
            driver.doca_verbs_qp_modify(self._raw, attributes, mask)
        self._state = _STATES[state]


def attribute_mask(driver: Driver, *bits: str) -> int:
    return sum(driver.constant(f"DOCA_VERBS_QP_ATTR_{bit}") for bit in bits)


@contextmanager
def attribute_object(
    driver: Driver, kind: str, settings: dict[str, Any], *parents: Handle
) -> Iterator[Handle]:
    """One of DOCA's attribute objects, filled in through its setters."""
    attributes = getattr(driver, f"doca_verbs_{kind}_create")(*parents)
    try:
        for name, value in settings.items():
            getattr(driver, f"doca_verbs_{kind}_set_{name}")(attributes, value)
        yield attributes
    finally:
        getattr(driver, f"doca_verbs_{kind}_destroy")(attributes)


def _domain_rule(release: tuple[int, ...]) -> tuple[bool, ...]:
    """With `set_dpa`, 3.1 refuses a domain and 3.5 needs one. It is unknown where that turned."""
    return (False,) if release <= (3, 1) else (True,) if release >= (3, 5) else (True, False)


def _local_gid(driver: Driver, ibv: Handle, index: int) -> bytes:
    port = driver.ibv_query_port(ibv, _PORT)
    if port["link_layer"] != driver.constant("IBV_LINK_LAYER_ETHERNET"):
        raise BackendError("queue pairs need an Ethernet (RoCE) port, and this one is not")
    arguments.integer(index, "gid_index", 0, port["gid_tbl_len"] - 1)
    gid = driver.ibv_query_gid(ibv, _PORT, index)
    if not any(gid):
        raise ArgumentValueError(f"the port has no GID at index {index}; see `show_gids`")
    return gid


def _sealed(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(4, "big")


def _read_details(details: bytes) -> tuple[int, bytes]:
    body = details[: _DETAILS.size]
    if not (len(body) == _DETAILS.size and body.startswith(_MARK) and details == _sealed(body)):
        problem = "are cut short or damaged, or are not the `details` of a QueuePair"
        raise ArgumentValueError(f"these {len(details)} bytes {problem}")
    _, number, gid = _DETAILS.unpack(body)
    return number, gid
