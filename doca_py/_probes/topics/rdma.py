"""RDMA between two endpoints of one context."""

from __future__ import annotations

import numpy as np

import doca_py as dp
from doca_py._probes.context import KILLS_CONTEXT, ProbeContext, probe
from doca_py._probes.remote_kernels import read_elements


class _Link:
    """A sender whose words count from 1, and a receiver whose words are 0."""

    def __init__(self, env: ProbeContext, receiver_access: dp.Access | None = None) -> None:
        self._env = env
        self.ctx = ctx = env.rdma_ctx
        self.sent, self.received = ctx.completion(16), ctx.completion(16)
        self.sender = ctx.rdma(completion=self.sent)
        self.receiver = ctx.rdma(completion=self.received, access=receiver_access)
        self._connection, far = self.sender.export(), self.receiver.export()
        self._connection.connect(far.details)
        far.connect(self._connection.details)
        self.source, self.words = dp.host_array(8, np.uint64), dp.host_array(8, np.uint64)
        self.source[:] = range(1, 9)
        self.local, self.far = ctx.mmap(self.source), ctx.mmap(self.words)
        self.remote = ctx.import_mmap(self.far.export())
        self.flush, self.quiet = ctx.constant("PROBE_FLUSH"), ctx.constant("PROBE_QUIET")

    def post(self, kernel: str, *args: object) -> None:
        self.ctx.rpc(kernel, self.ctx, self.sender, self._connection, *args)

    def write(self, word: int, flags: int, count: int = 1) -> None:
        to = self.far.address + 8 * word
        self.post("probe_write", self.remote, to, self.local, self.local.address, flags, count)

    def elements(self, at_least: int = 1) -> list[str]:
        return read_elements(self._env, self.ctx, self.sent, at_least)


@probe()
def imported_mmap(env: ProbeContext) -> None:
    """Does an imported mmap report the address and the length that its owner registered?"""
    mmap = env.rdma_ctx.mmap(dp.host_array(8192)[64:4160])
    imported = env.rdma_ctx.import_mmap(mmap.export())
    env.note("the same address", imported.address == mmap.address)
    env.note("length of 4096", imported.nbytes)


@probe()
def rdma_write(env: ProbeContext) -> None:
    """Does a write wait for its flush, read its source late, and report once for a batch?"""
    link = _Link(env)
    link.write(0, link.quiet)
    env.note("elements before a flush", link.elements(0))
    link.source[0] = 2
    link.write(1, link.flush)
    env.note("elements after it", link.elements())
    env.note("written of 2, which was 1", int(link.words[0]))


@probe(KILLS_CONTEXT)
def rdma_send_queue(env: ProbeContext) -> None:
    """How many writes can wait in the send queue for one flush?"""
    link = _Link(env)

    def post(count: int) -> list[object]:
        link.words[:] = 0
        link.write(0, link.quiet, count - 1)
        link.write(1, link.flush)
        return [*link.elements(), *link.words[:2].tolist()]

    for count in (16, 64, 256, 1024, 4096):
        if not env.attempt(f"{count} writes", post, count):
            break


@probe(KILLS_CONTEXT)
def rdma_send_before_receive(env: ProbeContext) -> None:
    """Does a send wait for a receive, has it read its source by then, and is receive_ack needed?"""
    link = _Link(env)
    link.post("probe_send", link.local, link.local.address)
    env.pause(2)
    env.note("elements with no receive", link.elements(0))
    link.source[0] = 2
    for which in ("first", "second"):
        link.ctx.rpc("probe_receive", link.ctx, link.receiver, link.far, link.far.address)
        env.note(f"the {which} receive", read_elements(env, link.ctx, link.received, 1))
        env.note(f"the {which} message", int(link.words[0]))
        link.post("probe_send", link.local, link.local.address)


@probe()
def rdma_atomic_add(env: ProbeContext) -> None:
    """Is an atomic add 64 bits wide and little endian?"""
    link = _Link(env)
    link.words[0] = 0xFFFF_FFFF
    link.post("probe_fetch_add", link.remote, link.far.address, 1)
    env.note("elements", link.elements())
    env.note("0xffffffff + 1", hex(link.words[0]))


@probe(KILLS_CONTEXT)
def rdma_signal(env: ProbeContext) -> None:
    """Does a signal flush its connection and give an element, and which access does it need?"""

    def signal(access: dp.Access, add: bool) -> list[object]:
        link = _Link(env, dp.Access.LOCAL_READ_WRITE | access)
        event = env.rdma_ctx.sync_event(publisher="remote", subscriber="cpu")
        link.post("probe_signal", env.rdma_ctx.import_sync_event(event.export()), 7, add)
        elements = link.elements()
        return [event.value, *elements]

    for access in (dp.Access.RDMA_WRITE, dp.Access.RDMA_ATOMIC):
        for verb in ("set", "add"):
            env.attempt(f"{verb} 7 with {access.name}", signal, access, verb == "add")


@probe(KILLS_CONTEXT)
def rdma_refused(env: ProbeContext) -> None:
    """How is a write past the peer's mmap reported, and does the connection work afterwards?"""
    link = _Link(env)
    for name, word in (("the bad write", 8), ("a good write afterwards", 0)):
        link.write(word, link.flush)
        env.attempt(name, link.elements)
