"""The objects that carry settings to the calls that create and modify queues, and the limits."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, ClassVar

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Driver, Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.verbs.domains import VerbsContext, VerbsDomain
from doca_py._fake.doca.verbs.rings import Uar, Umem
from doca_py._fake.hw.card import Card

MAX_REQUESTS = 1 << 15
MAX_SGES = 30
_MAX_READS = 16
_LIMITS = {
    "atomic_cap": CONSTANTS["DOCA_VERBS_ATOMIC_CAP_HCA"],
    "max_cqe": (1 << 22) - 1,
    "max_qp": 1 << 17,
    "max_qp_init_rd_atom": _MAX_READS,
    "max_qp_rd_atom": _MAX_READS,
    "max_qp_wr": MAX_REQUESTS,
    "max_sge": MAX_SGES,
    "max_srq": 1 << 17,
    "max_srq_sge": MAX_SGES,
    "max_srq_wr": MAX_REQUESTS,
}
"""No source gives a card's limits. These are assumed."""

_24_BITS = range(1 << 24)


class Settings(HostObject):
    """Values by the names of their setters. One that was never set is 0.

    `ALLOWED` has, for some names, the values or the class of object that the setter takes.
    """

    PREFIX: ClassVar[str]
    ALLOWED: ClassVar[dict[str, Container[int] | type[HostObject]]] = {}

    def __init__(self, card: Card, *parents: HostObject) -> None:
        super().__init__(card, *parents)
        self.values: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        value = self.values.get(name, 0)
        return type(value).of(value) if isinstance(value, HostObject) else value

    def set(self, name: str, value: Any, offset: int = 0) -> None:
        allowed = self.ALLOWED.get(name)
        if isinstance(allowed, type):
            allowed.of(value)
        elif allowed is not None:
            require(value in allowed, "INVALID_VALUE", f"{name} cannot be {value}")
        self.values[name], self.values[f"{name}_offset"] = value, offset


class DeviceLimits(Settings):
    kind = "device attributes"
    PREFIX = "doca_verbs_device_attr_"


class Address(Settings):
    kind = "address attributes"
    PREFIX = "doca_verbs_ah_attr_"
    ALLOWED: ClassVar = {"addr_type": range(4), "sl": range(16)}


class SharedSettings(Settings):
    kind = "SRQ init attributes"
    PREFIX = "doca_verbs_srq_init_attr_"
    ALLOWED: ClassVar = {
        "dpa": Context,
        "external_dbr_umem": Umem,
        "external_umem": Umem,
        "pd": VerbsDomain,
        "type": range(2),
    }


class PairSettings(Settings):
    kind = "QP init attributes"
    PREFIX = "doca_verbs_qp_init_attr_"
    ALLOWED: ClassVar = {
        **SharedSettings.ALLOWED,
        "external_uar": Uar,
        "qp_type": range(2),
        "receive_dpa_completion": Completion,
        "send_dpa_completion": Completion,
        "srq": HostObject,
        "user_index": _24_BITS,
    }


class Changes(Settings):
    """The ranges are the widths of InfiniBand's fields."""

    kind = "QP attributes"
    PREFIX = "doca_verbs_qp_attr_"
    ALLOWED: ClassVar = {
        "ack_timeout": range(32),
        "ah_attr": Address,
        "atomic_mode": range(9),
        "current_state": range(5),
        "dest_qp_num": _24_BITS,
        "max_dest_rd_atomic": range(_MAX_READS + 1),
        "max_rd_atomic": range(_MAX_READS + 1),
        "min_rnr_timer": range(32),
        "next_state": range(5),
        "path_mtu": range(5),
        "retry_cnt": range(8),
        "rnr_retry": range(8),
    }


def _accessors(kind: type[Settings]) -> dict[str, Callable[..., Any]]:
    """A method for each setter and getter that is declared for this kind."""

    def method(accessor: str) -> Callable[..., Any]:
        verb, _, field = accessor.partition("_")
        if verb == "get":
            return lambda driver, handle: kind.of(handle)[field]
        return lambda driver, handle, *value: kind.of(handle).set(field, *value)

    names = (n for n in vars(Driver) if n.startswith((f"{kind.PREFIX}set_", f"{kind.PREFIX}get_")))
    return {name: method(name.removeprefix(kind.PREFIX)) for name in names}


class AttributeCalls(HostCalls):
    doca_verbs_device_attr_free = DeviceLimits.method("destroy")
    doca_verbs_ah_attr_destroy = Address.method("destroy")
    doca_verbs_qp_init_attr_destroy = PairSettings.method("destroy")
    doca_verbs_qp_attr_destroy = Changes.method("destroy")
    doca_verbs_srq_init_attr_destroy = SharedSettings.method("destroy")
    doca_verbs_qp_init_attr_create = PairSettings.constructor()
    doca_verbs_qp_attr_create = Changes.constructor()
    doca_verbs_srq_init_attr_create = SharedSettings.constructor()
    doca_verbs_device_attr_get_is_dpa_external_datapath_supported = DeviceLimits.constant(None)

    for _kind in (DeviceLimits, Address, SharedSettings, PairSettings, Changes):
        vars().update(_accessors(_kind))

    def doca_verbs_query_device(self, context: VerbsContext) -> Handle:
        limits = DeviceLimits(context.card)
        limits.values.update(_LIMITS)
        return limits

    def doca_verbs_device_attr_get_is_qp_type_supported(
        self, limits: DeviceLimits, qp_type: int
    ) -> None:
        require_reliable(qp_type)

    def doca_verbs_ah_attr_create(self, verbs_context: VerbsContext) -> Handle:
        return Address(verbs_context.card, verbs_context)


def require_reliable(qp_type: int) -> None:
    is_reliable = qp_type == CONSTANTS["DOCA_VERBS_QP_TYPE_RC"]
    require(is_reliable, "NOT_SUPPORTED", "the fake has only reliable queue pairs")
