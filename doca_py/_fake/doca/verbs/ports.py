"""The address of each function's port. It means something only in this process."""

from __future__ import annotations

import os
from weakref import WeakKeyDictionary

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes
from doca_py._fake.abi.functions import FUNCTIONS, NetworkFunction
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import require_range
from doca_py._fake.hw.card import Card
from doca_py._fake.ibverbs import VerbsContext

GID_COUNT = 4
_IPV4_MAPPED = bytes(10) + b"\xff\xff"
_RESERVED_NETWORK = 240

_hosts: WeakKeyDictionary[Card, bytes] = WeakKeyDictionary()


def gid_of(card: Card, function: NetworkFunction) -> bytes:
    """An IPv4 address, as RoCE writes it. Every index of the table holds the same one."""
    while card not in _hosts:
        if (host := os.urandom(3)) not in _hosts.values():
            _hosts[card] = host
    return _IPV4_MAPPED + bytes([_RESERVED_NETWORK + FUNCTIONS.index(function)]) + _hosts[card]


class PortCalls(HostCalls):
    def ibv_query_gid(self, verbs: VerbsContext, port_num: int, index: int) -> bytes:
        require_range("the port", port_num, 1, 1)
        require_range("the GID index", index, 0, GID_COUNT - 1)
        return gid_of(verbs.card, verbs.function)

    def ibv_query_port(self, context: VerbsContext, port_num: int) -> Attributes:
        require_range("the port", port_num, 1, 1)
        return {
            "state": CONSTANTS["IBV_PORT_ACTIVE"],
            "active_mtu": CONSTANTS["IBV_MTU_4096"],
            "gid_tbl_len": GID_COUNT,
            "link_layer": CONSTANTS["IBV_LINK_LAYER_ETHERNET"],
        }
