"""RDMA tasks of the host, with each other and with kernels, through the driver."""

import socket

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.rdma_ends import FLUSH, PROGRAM, RECV_SEND_IMM, SEND, End, at

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
TYPES = "receive", "send", "send_imm", "read", "write", "write_imm"
ALL_ACCESS = 15


@pytest.fixture(params=[None, 0], ids=["live", "seeded"])
def device(request):
    with dp.open("fake", seed=request.param, checks="all") as device:
        yield device


class Host:
    """An endpoint on the CPU with eight words of memory, which count up from `first`."""

    def __init__(self, device, first, **settings):
        self.device, self.d = device, device.driver
        d, self.ended = self.d, []
        self.rdma, self.engine = d.doca_rdma_create(device.raw), d.doca_pe_create()
        d.doca_rdma_set_permissions(self.rdma, ALL_ACCESS)
        for name, value in settings.items():
            getattr(d, f"doca_rdma_{name}")(self.rdma, value)
        for name in TYPES:
            callbacks = [lambda _, tag, __, ok=ok: self.ended.append((tag, ok)) for ok in (1, 0)]
            getattr(d, f"doca_rdma_task_{name}_set_conf")(self.rdma, *callbacks, 4)
        d.doca_pe_connect_ctx(self.engine, self.rdma)
        d.doca_ctx_start(self.rdma)
        self.details, self.connection = d.doca_rdma_export(self.rdma)
        self.words = np.arange(first, first + 8, dtype=np.uint64)
        self.mmap, self.inventory = d.doca_mmap_create(), d.doca_buf_inventory_create(16)
        d.doca_mmap_set_memrange(self.mmap, self.words, 64)
        d.doca_mmap_set_permissions(self.mmap, ALL_ACCESS)
        d.doca_mmap_add_dev(self.mmap, device.raw)
        d.doca_mmap_start(self.mmap)
        d.doca_buf_inventory_start(self.inventory)
        self.exported = d.doca_mmap_export_rdma(self.mmap, device.raw)

    def connect(self, details):
        self.d.doca_rdma_connect(self.rdma, details, self.connection)

    def buf(self, how, word, count=1, exported=None):
        """A buffer that is full ("data") or empty ("addr"), here or in a peer's memory."""
        d, mmap = self.d, self.mmap
        if exported:
            mmap = d.doca_mmap_create_from_export(None, exported, self.device.raw)
        address = d.doca_mmap_get_memrange(mmap)[0] + 8 * word
        get = getattr(d, f"doca_buf_inventory_buf_get_by_{how}")
        return get(self.inventory, mmap, address, 8 * count)

    def submit(self, name, *arguments, tag=0):
        connection = () if name == "receive" else (self.connection,)
        allocate = getattr(self.d, f"doca_rdma_task_{name}_allocate_init")
        task = allocate(self.rdma, *connection, *arguments, tag)
        self.d.doca_task_submit(task)
        return task

    def outcomes(self, count):
        """The tag of each task that ends, and whether it has succeeded."""
        progress = self.d.doca_pe_progress
        self.device.wait_until(lambda: (progress(self.engine), len(self.ended) >= count)[1])
        ended, self.ended = self.ended, []
        return ended


def hosts(device, **settings):
    a, b = Host(device, 100, **settings), Host(device, 200, **settings)
    a.connect(b.details)
    b.connect(a.details)
    return a, b


def test_a_send_is_appended_to_the_receives_list(device):
    d, (a, b) = device.driver, hosts(device, task_receive_set_dst_buf_list_len=2)
    head, tail = b.buf("addr", 6), b.buf("addr", 0, 4)
    d.doca_buf_chain_list(head, tail)
    a.submit("send_imm", a.buf("data", 1, 3), 0x01020304, tag=7)
    task = b.submit("receive", head, tag=8)
    assert (a.outcomes(1), b.outcomes(1)) == ([(7, 1)], [(8, 1)])
    assert b.words.tolist() == [102, 103, 202, 203, 204, 205, 101, 207]
    assert [d.doca_buf_get_data_len(buf) for buf in (head, tail)] == [8, 16]
    assert d.doca_rdma_task_receive_get_result_len(task) == 24
    assert d.doca_rdma_task_receive_get_result_immediate_data(task) == 0x01020304
    opcode = d.constant("DOCA_RDMA_OPCODE_RECV_SEND_WITH_IMM")
    assert d.doca_rdma_task_receive_get_result_opcode(task) == opcode
    assert d.doca_rdma_task_receive_get_result_rdma_connection(task) is b.connection
    assert not device.findings


def test_write_and_read(device):
    d, (a, b) = device.driver, hosts(device)
    a.submit("write", a.buf("data", 0, 2), a.buf("addr", 6, 2, b.exported))
    read = a.submit("read", a.buf("data", 1, 3, b.exported), a.buf("addr", 4, 2), tag=1)
    assert a.outcomes(2) == [(0, 1), (1, 1)]
    assert (b.words[6:].tolist(), a.words[4:7].tolist()) == ([100, 101], [201, 202, 106])
    assert d.doca_rdma_task_read_get_result_len(read) == 16


def test_a_task_is_used_again_with_another_immediate(device):
    d, (a, b) = device.driver, hosts(device)
    receive, write = b.submit("receive", None), a.submit("write_imm", None, None, 1)
    assert a.outcomes(1) + b.outcomes(1) == [(0, 1)] * 2
    d.doca_rdma_task_write_imm_set_immediate_data(write, 2)
    d.doca_task_submit(write)
    d.doca_task_submit(receive)
    assert a.outcomes(1) + b.outcomes(1) == [(0, 1)] * 2
    assert d.doca_rdma_task_receive_get_result_immediate_data(receive) == 2


def test_the_host_talks_to_a_kernel(device):
    host, far = Host(device, 100), End(device.context(PROGRAM), 200, heap=True)
    host.connect(far.connection.details)
    far.connection.connect(host.details)
    far.call("post_receive", at(far.mmap), 8)
    host.submit("send_imm", host.buf("data", 0), socket.htonl(5))
    host.submit("write", host.buf("data", 1), host.buf("addr", 1, 1, far.mmap.export()))
    report = far.report()
    assert (report.type, report.immediate, host.outcomes(2)) == (RECV_SEND_IMM, 5, [(0, 1)] * 2)
    host.submit("receive", host.buf("addr", 4, 3))
    far.call("post_send", at(far.mmap), 24, FLUSH)
    assert (far.report().type, host.outcomes(1)) == (SEND, [(0, 1)])
    assert (host.words[4:7].tolist(), device.findings) == ([100, 101, 202], [])


def test_an_error_fails_the_later_tasks_too(device):
    a, b = hosts(device)
    b.submit("receive", b.buf("addr", 0))
    long = a.submit("send", a.buf("data", 0, 2))
    a.submit("send", None, tag=1)
    assert (a.outcomes(2), b.outcomes(1)) == ([(0, 0), (1, 0)], [(0, 0)])
    with pytest.raises(dp.DocaError, match="IO_FAILED"):
        device.driver.doca_task_get_status(long)
    assert [finding.code for finding in device.findings] == ["rdma-refused"]


def test_retries_run_out(device):
    a, _ = hosts(device, set_rnr_retry_count=0)
    a.submit("send", None)
    assert a.outcomes(1) == [(0, 0)]
    assert [finding.code for finding in device.findings] == ["rdma-no-receive"]


def test_bad_submissions_are_refused(device):
    with pytest.raises(dp.DocaError, match="not connected"):
        Host(device, 0).submit("send", None)
    a, b = hosts(device, set_send_queue_size=1)
    with pytest.raises(dp.DocaError, match="room for 8"):
        a.submit("write", a.buf("data", 0, 2), a.buf("addr", 0, 1, b.exported))
    with pytest.raises(dp.DocaError, match="not local memory"):
        a.submit("send", a.buf("data", 0, 1, b.exported))
    a.submit("send", None)
    with pytest.raises(dp.DocaError, match="FULL"):
        a.submit("send", None)


def test_a_disconnect_and_a_stop_fail_the_tasks_that_wait(device):
    d, (a, _) = device.driver, hosts(device)
    tasks = a.submit("send", None), a.submit("receive", None, tag=1)
    d.doca_rdma_connection_disconnect(a.connection)
    assert a.outcomes(1) == [(0, 0)]
    assert d.doca_rdma_connection_get_id(d.doca_rdma_export(a.rdma)[1]) == 0
    with pytest.raises(dp.DocaError, match="IN_PROGRESS"):
        d.doca_ctx_stop(a.rdma)
    assert a.outcomes(1) == [(1, 0)]
    for task in tasks:
        d.doca_task_free(task)
    assert d.doca_ctx_get_state(a.rdma) == d.constant("DOCA_CTX_STATE_IDLE")
    d.doca_rdma_destroy(a.rdma)
