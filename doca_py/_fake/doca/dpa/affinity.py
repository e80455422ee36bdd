"""The objects that name an execution unit, or a group of them, for a thread."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import StatusError, require_range
from doca_py._fake.doca.core.dpa import Context


class Affinity(HostObject):
    kind = "EU affinity"
    value: int | None = None


class GroupAffinity(HostObject):
    """The fake has no EU groups, so a thread with one roams."""

    kind = "EU group affinity"
    value: int | None = None


def _value_of(affinity: Affinity | GroupAffinity) -> int:
    if affinity.value is None:
        raise StatusError("INVALID_VALUE", f"{affinity} is not set")
    return affinity.value


class AffinityCalls(HostCalls):
    def doca_dpa_eu_affinity_create(self, dpa: Handle) -> Handle:
        return Affinity(Context.of(dpa).card)

    def doca_dpa_eu_affinity_set(self, affinity: Handle, eu_id: int) -> None:
        require_range("the EU id", eu_id, 0, 0xFFFF_FFFF)
        Affinity.of(affinity).value = eu_id

    def doca_dpa_eu_affinity_get(self, affinity: Handle) -> int:
        return _value_of(Affinity.of(affinity))

    def doca_dpa_eu_affinity_clear(self, affinity: Handle) -> None:
        Affinity.of(affinity).value = None

    def doca_dpa_eu_affinity_destroy(self, affinity: Handle) -> None:
        Affinity.of(affinity).destroy()

    def doca_dpa_eu_group_affinity_create(self, dpa: Handle) -> Handle:
        return GroupAffinity(Context.of(dpa).card)

    def doca_dpa_eu_group_affinity_set(self, affinity: Handle, eu_group_id: int) -> None:
        GroupAffinity.of(affinity).value = eu_group_id

    def doca_dpa_eu_group_affinity_get(self, affinity: Handle) -> int:
        return _value_of(GroupAffinity.of(affinity))

    def doca_dpa_eu_group_affinity_clear(self, affinity: Handle) -> None:
        GroupAffinity.of(affinity).value = None

    def doca_dpa_eu_group_affinity_destroy(self, affinity: Handle) -> None:
        GroupAffinity.of(affinity).destroy()
