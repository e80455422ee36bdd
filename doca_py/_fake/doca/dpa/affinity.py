"""The objects that name an execution unit, or a group of them, for a thread."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import StatusError, require_range
from doca_py._fake.doca.core.dpa import Context


class _Choice(HostObject):
    value: int | None = None

    def get(self) -> int:
        if self.value is None:
            raise StatusError("INVALID_VALUE", f"{self} is not set")
        return self.value

    def clear(self) -> None:
        self.value = None


class Affinity(_Choice):
    kind = "EU affinity"


class GroupAffinity(_Choice):
    """The fake has no EU groups, so a thread with one roams."""

    kind = "EU group affinity"


class AffinityCalls(HostCalls):
    doca_dpa_eu_affinity_get = Affinity.method("get")
    doca_dpa_eu_affinity_clear = Affinity.method("clear")
    doca_dpa_eu_affinity_destroy = Affinity.method("destroy")
    doca_dpa_eu_group_affinity_set = GroupAffinity.setter("value")
    doca_dpa_eu_group_affinity_get = GroupAffinity.method("get")
    doca_dpa_eu_group_affinity_clear = GroupAffinity.method("clear")
    doca_dpa_eu_group_affinity_destroy = GroupAffinity.method("destroy")

    def doca_dpa_eu_affinity_create(self, dpa: Context) -> Handle:
        return Affinity(dpa.card)

    def doca_dpa_eu_affinity_set(self, affinity: Handle, eu_id: int) -> None:
        require_range("the EU id", eu_id, 0, 0xFFFF_FFFF)
        Affinity.of(affinity).value = eu_id

    def doca_dpa_eu_group_affinity_create(self, dpa: Context) -> Handle:
        return GroupAffinity(dpa.card)
