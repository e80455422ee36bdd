"""What kernels do with hash tables."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.doca.dpa.hash_table import HashTable
from doca_py._fake.report.rule import Fault


def _table_and_key(hart: Hart) -> tuple[HashTable, int]:
    return hart.platform.lookup(hart.x[10], HashTable), hart.x[11] & 0xFFFF_FFFF


@device_call()
def doca_dpa_dev_hash_table_add(hart: Hart) -> None:
    table, key = _table_and_key(hart)
    if key not in table.entries and len(table.entries) == table.size:
        raise Fault("hash-table-full", f"{table} has {table.size} entries, and no room for {key}")
    added = SyncPoint()
    hart.actor.release(added)
    table.entries[key] = hart.x[12], added


@device_call()
def doca_dpa_dev_hash_table_remove(hart: Hart) -> None:
    table, key = _table_and_key(hart)
    table.entries.pop(key, None)


@device_call()
def doca_dpa_dev_hash_table_find(hart: Hart) -> int:
    table, key = _table_and_key(hart)
    if key not in table.entries:
        hart.looked(table, 2)
        return 0
    value, added = table.entries[key]
    hart.actor.acquire(added)
    hart.store(hart.x[12], 8, value)
    return 1
