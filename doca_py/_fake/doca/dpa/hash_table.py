"""Hash tables, which only device code can fill or read."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call, int32, pointer, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import rounded_size
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.waitable import Waitable

_MOST_ENTRIES = 2**32 - 1


class HashTable(Member):
    kind = "hash table"

    def __init__(self, context: Context, size: int) -> None:
        context.working()
        self.size = rounded_size("the number of entries", size, _MOST_ENTRIES)
        super().__init__(context)
        self.entries: dict[int, tuple[int, SyncPoint]] = {}
        """Each key's value, and what whoever finds it comes after."""
        self.changes = Waitable(self.card.scheduler, self)
        self.start()


class HashTableCalls(HostCalls):
    doca_dpa_hash_table_destroy = HashTable.method("destroy")
    doca_dpa_hash_table_get_dpa_handle = HashTable.method("handle")
    doca_dpa_hash_table_create = HashTable.constructor()


@device_call
def doca_dpa_dev_hash_table_add(
    caller: Activation, table: HashTable, key: uint32, value: uint64
) -> None:
    if key not in table.entries and len(table.entries) == table.size:
        raise Fault("hash-table-full", f"{table} has {table.size} entries, and no room for {key}")
    caller.actor.release(added := SyncPoint())
    table.entries[key] = value, added
    table.changes.notify()


@device_call
def doca_dpa_dev_hash_table_remove(caller: Activation, table: HashTable, key: uint32) -> None:
    table.entries.pop(key, None)


@device_call
def doca_dpa_dev_hash_table_find(
    caller: Activation, table: HashTable, key: uint32, to: pointer
) -> int32:
    if key not in table.entries:
        caller.no_effect(until=table.changes)
        return 0
    value, added = table.entries[key]
    caller.actor.acquire(added)
    caller.hart.store(to, 8, value)
    return 1
