"""Comch message queues, and export over PCI."""

from __future__ import annotations

from contextlib import suppress

from doca_py._core.host_memory import host_array
from doca_py._dpa.mmap import Mmap
from doca_py._errors import WaitTimeout
from doca_py._probes.context import KILLS_CONTEXT, WAIT_TIMEOUT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import pattern, read_elements

_SHORT_WAIT = 0.25


class _ToDpa:
    def __init__(self, env: ProbeContext, size: int) -> None:
        self._env, ctx = env, env.ctx
        self.completion = ctx.message_completion(size, thread=ctx.thread("probe_consumer"))
        self.queue = ctx.queue_to_dpa(size, completion=self.completion)

    def grant(self) -> None:
        self._env.ctx.rpc("probe_grant", self.queue, 1)

    def send(self, data: bytes = b"\7") -> None:
        self.queue.send(data, timeout=_SHORT_WAIT)

    def read(self) -> list[int]:
        """The producer's id, the length and the last byte."""
        ctx, seen = self._env.ctx, list[int]()

        def arrived() -> bool:
            seen[:] = [ctx.rpc("probe_read_message", self.completion)]
            return seen[0] != ctx.constant("PROBE_NO_MESSAGE")

        return list(seen[0].to_bytes(3, "big")) if self._env.eventually(arrived) else []


class _FromDpa:
    def __init__(self, env: ProbeContext, size: int = 4, max_message: int = 32) -> None:
        self._ctx = ctx = env.ctx
        self.completion = ctx.completion(16)
        self.queue = ctx.queue_from_dpa(size, completion=self.completion, max_message=max_message)

    def post(self, byte: int = 7, length: int = 4, other: int = 0) -> None:
        to = self.queue.consumer_id + other
        self._ctx.rpc("probe_post_message", self.queue, to, byte, length)

    def drain(self) -> list[int]:
        """The first byte of each message."""
        firsts: list[int] = []
        with suppress(WaitTimeout):
            while len(firsts) < 16:
                firsts += self.queue.receive(timeout=_SHORT_WAIT)[:1] or [-1]
        return firsts

    def copy(self, source: Mmap, size: int, offset: int = 0) -> str:
        """Copy from memory that holds `pattern`."""
        target = host_array(source.nbytes)
        mmap, queue = self._ctx.mmap(target), self.queue
        ends = mmap, mmap.address + offset, source, source.address + offset
        self._ctx.rpc("probe_producer_copy", queue, queue.consumer_id, *ends, size)
        queue.receive(timeout=WAIT_TIMEOUT / 4)
        expected = pattern(source.nbytes)
        expected[:offset] = expected[offset + size :] = 0
        return "right" if (target == expected).all() else "wrong"


@probe()
def comch_limits(env: ProbeContext) -> None:
    """How long can a message be, how large a completion, and where can a queue's ends lie?"""
    driver, ctx = env.driver, env.ctx
    devinfo = driver.doca_dev_as_devinfo(env.device.raw)
    env.attempt("longest message", driver.doca_comch_consumer_cap_get_max_imm_data_len, devinfo)
    env.attempt("most tasks", driver.doca_comch_consumer_cap_get_max_num_tasks, devinfo)
    env.attempt("most consumers", driver.doca_comch_consumer_cap_get_max_consumers, devinfo)
    completion = driver.doca_comch_consumer_completion_create()
    env.attempt("default size", driver.doca_comch_consumer_completion_get_max_num_recv, completion)
    env.note_largest(
        "largest completion",
        [2**n for n in range(8, 18)],
        lambda size: driver.doca_comch_consumer_completion_set_max_num_recv(completion, size),
    )
    share = driver.doca_comch_consumer_completion_set_max_num_consumers
    env.attempt("two consumers of one completion", share, completion, 2)
    driver.doca_comch_consumer_completion_destroy(completion)
    for side in ("CPU", "DPA"):
        msgq = driver.doca_comch_msgq_create(env.device.raw)
        if side == "DPA":
            driver.doca_comch_msgq_set_dpa_consumer(msgq, ctx.raw)
            driver.doca_comch_msgq_set_dpa_producer(msgq, ctx.raw)
        if env.attempt(f"both sides on the {side}", driver.doca_comch_msgq_start, msgq):
            driver.doca_comch_msgq_stop(msgq)
        driver.doca_comch_msgq_destroy(msgq)


@probe()
def comch_echo(env: ProbeContext) -> None:
    """Do messages pass in both directions, with which ids, and what does a post report?"""
    to_dpa, from_dpa = _ToDpa(env, 4), _FromDpa(env)
    to_dpa.grant()
    to_dpa.send(b"\1\2\3")
    env.note("producer, length and last byte", to_dpa.read())
    env.note("ids", [to_dpa.queue.producer_id, from_dpa.queue.consumer_id])
    from_dpa.post()
    env.note("received", from_dpa.drain())
    env.note("elements", read_elements(env, env.ctx, from_dpa.completion, 1))


@probe()
def comch_no_credit(env: ProbeContext) -> None:
    """Is a send with no credit refused, and can it be made later?"""
    to_dpa = _ToDpa(env, 4)
    env.attempt("a send", to_dpa.send, b"\1")
    to_dpa.grant()
    env.attempt("a send after one credit", to_dpa.send, b"\2")
    env.note("what arrives", to_dpa.read())


@probe(KILLS_CONTEXT)
def comch_credit_order(env: ProbeContext) -> None:
    """Is a credit lost if it is granted before the completion has a free slot?"""
    to_dpa = _ToDpa(env, 1)
    to_dpa.grant()
    to_dpa.send()
    to_dpa.read()
    to_dpa.grant()
    env.ctx.rpc("probe_free_message", to_dpa.completion)
    env.attempt("a send after a credit with no free slot", to_dpa.send)


@probe(KILLS_CONTEXT)
def comch_no_receive(env: ProbeContext) -> None:
    """What becomes of a post that finds no receive, and of the next one?"""
    from_dpa = _FromDpa(env, 2)
    for byte in range(3):
        from_dpa.post(byte)
    env.attempt("messages of 3, with 2 receives", from_dpa.drain)
    env.attempt("elements", read_elements, env, env.ctx, from_dpa.completion, 0)
    env.attempt("a later post", from_dpa.post, 9)
    env.attempt("messages after it", from_dpa.drain)


@probe(KILLS_CONTEXT)
def comch_long_message(env: ProbeContext) -> None:
    """Can the DPA send more than 32 bytes, and what becomes of a message that is too long?"""

    def received(length: int, max_message: int) -> int:
        from_dpa = _FromDpa(env, max_message=max_message)
        from_dpa.post(7, length)
        return from_dpa.queue.receive(timeout=_SHORT_WAIT).count(7)

    for length in (32, 33, 64, 96):
        env.attempt(f"{length} bytes", received, length, length)
    env.attempt("33 bytes to a queue of 32", received, 33, 32)


@probe(KILLS_CONTEXT)
def comch_unknown_consumer(env: ProbeContext) -> None:
    """What does a post to an id with no consumer do?"""
    from_dpa = _FromDpa(env)
    env.attempt("the post", from_dpa.post, 7, 4, 1)
    env.attempt("messages", from_dpa.drain)


@probe(KILLS_CONTEXT)
def comch_copy_limits(env: ProbeContext) -> None:
    """Which lengths and alignments can a producer copy?"""
    source = env.ctx.mmap(pattern(16384))
    for size in (128, 127, 8192, 0, 129, 8320):
        env.attempt(f"{size} bytes", _FromDpa(env).copy, source, size)
    env.attempt("128 bytes at an odd address", _FromDpa(env).copy, source, 128, 1)


@probe(KILLS_CONTEXT)
def comch_copy_heap(env: ProbeContext) -> None:
    """Can a producer copy from the heap?"""
    source = env.ctx.mmap(env.ctx.to_device(pattern(128)))
    env.attempt("the copy", _FromDpa(env).copy, source, 128)


@probe(KILLS_CONTEXT)
def pci_import_own(env: ProbeContext) -> None:
    """Can this side export over PCI, import over PCI, and copy from its own export?"""
    driver = env.driver
    devinfo = driver.doca_dev_as_devinfo(env.device.raw)
    env.attempt("exports", driver.doca_mmap_cap_is_export_pci_supported, devinfo)
    env.attempt("imports", driver.doca_mmap_cap_is_create_from_export_pci_supported, devinfo)

    def copy() -> str:
        export = env.device.export_pci(pattern(128))
        return _FromDpa(env).copy(env.ctx.import_mmap(export.export()), 128)

    env.attempt("the copy", copy)


@probe(WEDGES_CARD)
def pci_export_closed(env: ProbeContext) -> None:
    """What does a copy from an export that has been closed do?"""
    from_dpa = _FromDpa(env)

    def copy() -> str:
        with env.device.export_pci(pattern(128)) as export:
            imported = env.ctx.import_mmap(export.export())
        return from_dpa.copy(imported, 128)

    env.attempt("the copy", copy)
    env.attempt("elements", read_elements, env, env.ctx, from_dpa.completion, 0)
