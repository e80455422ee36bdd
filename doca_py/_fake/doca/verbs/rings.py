"""The memory and the doorbell page of a queue that is made without `set_dpa`.

The fake keeps its requests elsewhere, so it only checks that the rings are there and large enough.
"""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.doca.core.dpa import Context


class Umem(HostObject):
    kind = "umem"

    def __init__(self, context: Context, address: int, size: int) -> None:
        self.region = context.working().heap.locate(address, size, writing=True)
        super().__init__(context.card, context)
        self.context = context
        self.size = size


class Uar(HostObject):
    kind = "UAR"

    def __init__(self, context: Context) -> None:
        context.working()
        super().__init__(context.card, context)
        self.context = context


class RingCalls(HostCalls):
    doca_uar_destroy = Uar.method("destroy")
    doca_uar_dpa_create = Uar.constructor()
    doca_umem_destroy = Umem.method("destroy")  # NVIDIA's sample does this before the queue pair's

    def doca_umem_dpa_create(
        self, dpa: Context, address: int, size: int, access_flags: int
    ) -> Handle:
        return Umem(dpa, address, size)
