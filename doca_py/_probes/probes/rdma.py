"""RDMA between two endpoints of one context."""

from __future__ import annotations

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._dpa.mmap import Access
from doca_py._probes.lab import KILLS_CONTEXT, Lab, probe
from doca_py._probes.puppets import read_elements


class _Link:
    """A sender whose words count from 1, and a receiver whose words are 0."""

    def __init__(self, lab: Lab, receiver_access: Access | None = None) -> None:
        self._lab = lab
        ctx = lab.ctx
        self.sent, self.received = ctx.completion(16), ctx.completion(16)
        self.sender = ctx.rdma(completion=self.sent)
        self.receiver = ctx.rdma(completion=self.received, access=receiver_access)
        self._connection, far = self.sender.export(), self.receiver.export()
        self._connection.connect(far.details)
        far.connect(self._connection.details)
        self.source, self.words = host_array(8, np.uint64), host_array(8, np.uint64)
        self.source[:] = range(1, 9)
        self.local, self.far = ctx.mmap(self.source), ctx.mmap(self.words)
        self.remote = ctx.import_mmap(self.far.export())
        self.flush, self.quiet = ctx.constant("PROBE_FLUSH"), ctx.constant("PROBE_QUIET")

    def post(self, kernel: str, *args: object) -> None:
        self._lab.ctx.rpc(kernel, self.sender, self._connection, *args)

    def write(self, word: int, flags: int, count: int = 1) -> None:
        to = self.far.address + 8 * word
        self.post("probe_write", self.remote, to, self.local, self.local.address, flags, count)

    def elements(self, at_least: int = 1) -> list[str]:
        return read_elements(self._lab, self.sent, at_least)


@probe()
def imported_mmap(lab: Lab) -> None:
    """Does an imported mmap report the address and the length that its owner registered?"""
    mmap = lab.ctx.mmap(host_array(8192)[64:4160])
    imported = lab.ctx.import_mmap(mmap.export())
    lab.note("the same address", imported.address == mmap.address)
    lab.note("length of 4096", imported.nbytes)


@probe()
def rdma_write(lab: Lab) -> None:
    """Does a write wait for its flush, read its source late, and report once for a batch?"""
    link = _Link(lab)
    link.write(0, link.quiet)
    lab.note("elements before a flush", link.elements(0))
    link.source[0] = 2
    link.write(1, link.flush)
    lab.note("elements after it", link.elements())
    lab.note("written of 2, which was 1", int(link.words[0]))


@probe(KILLS_CONTEXT)
def rdma_send_queue(lab: Lab) -> None:
    """How many writes can wait in the send queue for one flush?"""
    link = _Link(lab)

    def post(count: int) -> list[object]:
        link.words[:] = 0
        link.write(0, link.quiet, count - 1)
        link.write(1, link.flush)
        return [*link.elements(), *link.words[:2].tolist()]

    for count in (16, 64, 256, 1024, 4096):
        if not lab.attempt(f"{count} writes", post, count):
            break


@probe(KILLS_CONTEXT)
def rdma_send_before_receive(lab: Lab) -> None:
    """Does a send wait for a receive, has it read its source by then, and is receive_ack needed?"""
    link = _Link(lab)
    link.post("probe_send", link.local, link.local.address)
    lab.pause(2)
    lab.note("elements with no receive", link.elements(0))
    link.source[0] = 2
    for turn in ("first", "second"):
        lab.ctx.rpc("probe_receive", link.receiver, link.far, link.far.address)
        lab.note(f"the {turn} receive", read_elements(lab, link.received, 1))
        lab.note(f"the {turn} message", int(link.words[0]))
        link.post("probe_send", link.local, link.local.address)


@probe()
def rdma_atomic_add(lab: Lab) -> None:
    """Is an atomic add 64 bits wide and little endian?"""
    link = _Link(lab)
    link.words[0] = 0xFFFF_FFFF
    link.post("probe_fetch_add", link.remote, link.far.address, 1)
    lab.note("elements", link.elements())
    lab.note("0xffffffff + 1", hex(link.words[0]))


@probe(KILLS_CONTEXT)
def rdma_signal(lab: Lab) -> None:
    """Does a signal flush its connection and give an element, and which access does it need?"""

    def signal(access: Access, add: bool) -> list[object]:
        link = _Link(lab, Access.LOCAL_READ_WRITE | access)
        event = lab.ctx.sync_event(publisher="remote", subscriber="cpu")
        link.post("probe_signal", lab.ctx.import_sync_event(event.export()), 7, add)
        elements = link.elements()
        return [event.value, *elements]

    for access in (Access.RDMA_WRITE, Access.RDMA_ATOMIC):
        for verb in ("set", "add"):
            lab.attempt(f"{verb} 7 with {access.name}", signal, access, verb == "add")


@probe(KILLS_CONTEXT)
def rdma_refused(lab: Lab) -> None:
    """How is a write past the peer's mmap reported, and does the connection work afterwards?"""
    link = _Link(lab)
    for name, word in (("the bad write", 8), ("a good write afterwards", 0)):
        link.write(word, link.flush)
        lab.attempt(name, link.elements)
