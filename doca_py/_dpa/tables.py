"""Hash tables and buffer arrays, whose entries only device code reaches."""

from __future__ import annotations

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Handled
from doca_py._core.resource import Stage
from doca_py._dpa.mmap import Mmap
from doca_py._dpa.queues import MAX_QUEUE_SIZE
from doca_py._errors import ArgumentValueError


class HashTable(Handled):
    """A table from 32-bit keys to 64-bit values."""

    _c_type = "doca_dpa_dev_hash_table_t"

    def __init__(self, context: dp.Context, entries: int) -> None:
        super().__init__(context)
        entries = arguments.integer(entries, "the size of a hash table", 1, MAX_QUEUE_SIZE)
        with self._creating(context):
            raw = self._raw = self._driver.doca_dpa_hash_table_create(context._raw, entries)
            self._own(raw, "doca_dpa_hash_table_destroy")
            self._handle = self._driver.doca_dpa_hash_table_get_dpa_handle(raw)


class BufferArray(Handled):
    """An mmap cut into equal buffers, for the `doca_dpa_dev_buf_*` calls."""

    _c_type = "doca_dpa_dev_buf_arr_t"
    _stage = Stage.MAPPING

    def __init__(
        self, context: dp.Context, mmap: Mmap, count: int, element_size: int, offset: int
    ) -> None:
        super().__init__(context)
        size = self._sibling(mmap, Mmap, "mmap").nbytes
        count = arguments.integer(count, "count", 1, MAX_QUEUE_SIZE)
        element_size = arguments.integer(element_size, "element_size", 1, size)
        offset = arguments.integer(offset, "offset", 0, size)
        if offset + count * element_size > size:
            raise ArgumentValueError(
                f"{count} buffers of {element_size} bytes from offset {offset} "
                f"do not fit in an mmap of {size} bytes"
            )
        driver = self._driver
        with self._creating(context, mmap):
            raw = self._raw = self._own(driver.doca_buf_arr_create(count), "doca_buf_arr_destroy")
            driver.doca_buf_arr_set_params(raw, mmap._raw, element_size, offset)
            driver.doca_buf_arr_set_target_dpa(raw, context._raw)
            driver.doca_buf_arr_start(raw)
            self._handle = driver.doca_buf_arr_get_dpa_handle(raw)
