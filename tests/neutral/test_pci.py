"""Export over PCI. On one card, these need it to import what it has exported itself."""

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.message_ends import PROGRAM, dma_copy, outlet
from tests.neutral.stress.ledger import reopen


@pytest.fixture
def ctx(dpa_device):
    return dpa_device.context(PROGRAM)


@pytest.fixture
def x86(dpa_device, ctx):
    with reopen(dpa_device) as device:
        yield device


@pytest.fixture
def words():
    words = dp.host_array(32, np.uint64)
    words[:] = range(100, 132)
    return words


def test_an_import_has_the_exporters_address_and_size(x86, ctx, words):
    export = x86.export_pci(words[8:24])
    imported = ctx.import_mmap(export.export())
    assert (imported.address, imported.nbytes) == (words.ctypes.data + 64, 128)
    assert (export.address, export.nbytes) == (imported.address, 128)


def test_a_producer_copies_from_the_host(x86, ctx, words):
    imported = ctx.import_mmap(x86.export_pci(words, access=dp.Access.PCI_READ_ONLY).export())
    (queue, _), local = outlet(ctx), dp.host_array(32, np.uint64)
    dma_copy(ctx, queue, ctx.mmap(local), imported, 256)
    queue.receive()
    assert local.tolist() == list(range(100, 132))


def test_async_ops_copy_to_the_host_while_it_waits(x86, ctx, words):
    imported = ctx.import_mmap(x86.export_pci(words).export())
    heap = ctx.mmap(ctx.to_device(np.arange(32, dtype=np.uint64)))
    ops = ctx.async_ops(4, completion=ctx.completion(4))
    ctx.rpc("async_copy", ops, imported, imported.address, heap, heap.address, 256)
    x86.wait_until(lambda: words.tolist() == list(range(32)))


def test_external_pointers_reach_the_host(x86, ctx, words):
    imported = ctx.import_mmap(x86.export_pci(words).export())
    ctx.rpc("double_word", imported, imported.address + 8)
    x86.wait_until(lambda: words[1] == 202)
    assert ctx.rpc("first_word", ctx.buffer_array(imported, 4, 64), 2) == 116


def test_bad_exports_are_refused_and_leave_the_context_usable(x86, ctx, words):
    export = x86.export_pci(words)
    for bad in (export.export()[:-1], export.export()[:4]):
        with pytest.raises(dp.DocaError, match="doca_mmap_create_from_export"):
            ctx.import_mmap(bad)
    with pytest.raises(dp.ArgumentValueError, match="PCI_READ_ONLY or"):
        x86.export_pci(words, access=dp.Access.RDMA_READ)
    with pytest.raises(dp.ArgumentValueError, match="read-only"):
        x86.export_pci(bytes(64), access=dp.Access.PCI_READ_WRITE)
    with pytest.raises(dp.ArgumentTypeError, match="not the DPA's heap"):
        x86.export_pci(ctx.alloc(64))
    assert x86.export_pci(bytes(64)).access == dp.Access.PCI_READ_ONLY
    assert ctx.import_mmap(export.export()).nbytes == 256
    export.close()
    with pytest.raises(dp.ClosedError):
        export.export()
