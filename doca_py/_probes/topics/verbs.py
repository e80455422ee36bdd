"""Verbs between two queue pairs of one context."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._dpa.queues import Completion
from doca_py._dpa.verbs import Domain, attribute_mask, attribute_object
from doca_py._driver.interface import Handle
from doca_py._probes.context import KILLS_CONTEXT, ProbeContext, probe
from doca_py._probes.remote_kernels import ELEMENT_TYPES

_INIT_BITS = "NEXT_STATE", "ALLOW_REMOTE_WRITE", "ALLOW_REMOTE_READ", "PKEY_INDEX", "PORT_NUM"


class _Element(NamedTuple):
    type: int
    counter: int
    syndrome: int
    immediate: int
    user_data: int

    def __str__(self) -> str:
        name = ELEMENT_TYPES.get(self.type, str(self.type))
        return f"{name} {self.counter}" + f", syndrome {self.syndrome:#x}" * name.endswith("ERR")


class _Link:
    """A sender whose words count from 1, and a receiver whose words are 0."""

    def __init__(
        self, env: ProbeContext, *, connect: bool = True, rnr_retry: int = 7, **settings: Any
    ) -> None:
        self._env = env
        self.ctx = ctx = env.rdma_ctx
        self.sent, self.received = ctx.completion(16), ctx.completion(16)
        self._shared = settings.pop("shared", None)
        settings |= {"send_size": 4, "receive_size": 4}
        self.sender = ctx.queue_pair(completion=self.sent, **settings)
        self.receiver = ctx.queue_pair(completion=self.received, shared=self._shared, **settings)
        if connect:
            self.sender.connect(self.receiver.details, rnr_retry=rnr_retry)
            self.receiver.connect(self.sender.details)
        self.source, self.words = host_array(8, np.uint64), host_array(8, np.uint64)
        self.source[:] = range(1, 9)
        self.local, self.far = ctx.mmap(self.source), ctx.mmap(self.words)
        self._out = ctx.alloc(4 * len(_Element._fields))

    def send(self, opcode: str = "WRITE", entries: int = 1, **changes: int) -> int:
        ctx = self.ctx
        request = {
            "opcode": ctx.constant(f"PROBE_VERBS_{opcode}"),
            "flags": ctx.constant("PROBE_VERBS_SIGNALED"),
            "local": self.local.address,
            "local_key": self.local.handle,
            "remote": self.far.address,
            "remote_key": self.far.handle,
            "entries": entries,
            "counted": entries,
            "commit": 1,
        }
        return ctx.rpc("probe_post_send", ctx, self.sender, request | changes)

    def receive(self, counted: int = 1) -> int:
        ctx, far, queue = self.ctx, self.far, self._shared or self.receiver
        request = {"local": far.address, "local_key": far.handle, "entries": 1, "counted": counted}
        return ctx.rpc("probe_post_receive", ctx, queue.handle, bool(self._shared), request)

    def take(self, completion: Completion, at_least: int = 1) -> list[_Element]:
        """The elements that arrive, with a brief wait for late ones."""

        def next_element() -> _Element | None:
            if not self.ctx.rpc("probe_verbs_element", self.ctx, completion, self._out):
                return None
            return _Element(*self._out.read(np.uint32).tolist())

        return self._env.collect(next_element, at_least)

    def elements(self, at_least: int = 1) -> list[str]:
        return list(map(str, self.take(self.sent, at_least)))

    def arrivals(self, at_least: int = 1) -> list[str]:
        return list(map(str, self.take(self.received, at_least)))


def _has_verbs(env: ProbeContext) -> bool:
    return env.succeeds("verbs", Domain._shared_by, env.rdma_ctx)


def _bare_pair(env: ProbeContext, with_pd: tuple[bool, ...], kind: str = "RC") -> Handle:
    """A queue pair in the reset state, which closes with its completion."""
    completion = env.rdma_ctx.completion(4)
    settings = {
        "qp_type": env.driver.constant(f"DOCA_VERBS_QP_TYPE_{kind}"),
        **dict.fromkeys(("sq_wr", "rq_wr", "send_max_sges", "receive_max_sges"), 1),
        **dict.fromkeys(("send_dpa_completion", "receive_dpa_completion"), completion.raw),
    }
    qp = Domain._shared_by(env.rdma_ctx).create("qp", settings, with_pd)
    return completion._own(qp, "doca_verbs_qp_destroy")


@probe()
def verbs_creation(env: ProbeContext) -> None:
    """Does set_dpa need a protection domain or refuse one, and can a queue pair be unreliable?"""
    if _has_verbs(env):
        env.succeeds("with a domain", _bare_pair, env, (True,))
        env.succeeds("with none", _bare_pair, env, (False,))
        env.succeeds("unreliable", _bare_pair, env, (True, False), "UC")
        env.succeeds("a shared receive queue", env.rdma_ctx.shared_receive_queue, 4)


@probe()
def verbs_limits(env: ProbeContext) -> None:
    """How many requests can a queue hold, and how many entries a list?"""

    def limits() -> list[int]:
        driver = env.driver
        found = driver.doca_verbs_query_device(Domain._shared_by(env.rdma_ctx).verbs)
        names = "qp_wr", "sge", "srq_wr", "srq_sge", "qp_rd_atom"
        values = [getattr(driver, f"doca_verbs_device_attr_get_max_{n}")(found) for n in names]
        driver.doca_verbs_device_attr_free(found)
        return values

    env.attempt("requests, entries, the same when shared, and reads in flight", limits)


@probe()
def verbs_transitions(env: ProbeContext) -> None:
    """Which mask bits does INIT need, and what is the error for a state that is skipped?"""

    def modify(state: str, *bits: str) -> None:
        driver = env.driver
        settings = {"next_state": driver.constant(f"DOCA_VERBS_QP_STATE_{state}"), "port_num": 1}
        with attribute_object(driver, "qp_attr", settings) as attributes:
            qp = _bare_pair(env, (True, False))
            driver.doca_verbs_qp_modify(qp, attributes, attribute_mask(driver, *bits))

    if _has_verbs(env):
        env.attempt("INIT without ATOMIC_MODE", modify, "INIT", *_INIT_BITS)
        env.attempt("INIT without PORT_NUM", modify, "INIT", *_INIT_BITS[:-1])
        env.attempt("RTS at once", modify, "RTS", *_INIT_BITS)


@probe()
def verbs_counters(env: ProbeContext) -> None:
    """Does work wait for its commit, and do counters count requests or blocks of 64 bytes?"""
    if _has_verbs(env):
        link = _Link(env, max_sges=4)
        counters = [link.send(entries=4, flags=0, commit=0)]
        env.note("elements before a commit", link.elements(0))
        env.note("words before it", link.words[:4].tolist())
        env.note("counters of two long requests", [*counters, link.send(entries=4)])
        env.note("elements, with the first not signalled", link.elements())


@probe()
def verbs_byte_order(env: ProbeContext) -> None:
    """Do an immediate and an atomic keep their byte order, and what is an element's user data?"""
    if _has_verbs(env):
        link = _Link(env)
        link.receive()
        link.send("SEND_WITH_IMM", value=0x0102_0304)
        arrived = link.take(link.received)
        env.note("the immediate 0x1020304", [hex(each.immediate) for each in arrived])
        env.note("user data", [each.user_data for each in arrived])
        link.words[0] = 0xFFFF_FFFF
        link.send("FETCH_ADD", value=1)
        env.note("elements", link.elements(2))
        env.note("0xffffffff + 1, and the old value", [hex(link.words[0]), hex(link.source[0])])


@probe(KILLS_CONTEXT)
def verbs_lists(env: ProbeContext) -> None:
    """Is the terminating entry of a receive counted, and what does a list that is too long do?"""

    def receive(counted: int) -> list[object]:
        link = _Link(env, max_sges=4)
        link.receive(counted)
        link.send("SEND")
        return [*link.arrivals(), int(link.words[0])]

    def too_long() -> list[str]:
        link = _Link(env)
        link.send(entries=2)
        return link.elements()

    if _has_verbs(env):
        env.attempt("not counted", receive, 1)
        env.attempt("counted", receive, 2)
        env.attempt("2 entries of 1", too_long)


@probe(KILLS_CONTEXT)
def verbs_errors(env: ProbeContext) -> None:
    """Which syndromes do errors give, and is the other work of both ends flushed?"""

    def fail(opcode: str, changes: dict[str, int], receives: int = 1) -> list[str]:
        link = _Link(env, rnr_retry=1, max_sges=2)
        for _ in range(receives):
            link.receive()
        link.send(opcode, flags=0, commit=0, **changes)
        link.send()
        return [*link.elements(2), *link.arrivals(0)]

    if _has_verbs(env):
        env.attempt("a wrong local key", fail, "WRITE", {"local_key": 0x1234})
        env.attempt("a wrong remote key", fail, "WRITE", {"remote_key": 0x1234})
        env.attempt("a message that is too long", fail, "SEND", {"entries": 2})
        env.attempt("no receive", fail, "SEND", {}, 0)


@probe(KILLS_CONTEXT)
def verbs_not_ready(env: ProbeContext) -> None:
    """What does a send do on a queue pair that is not connected, and on one that is full?"""

    def early() -> list[str]:
        link = _Link(env, connect=False)
        link.send()
        return link.elements()

    def overfill() -> list[object]:
        link = _Link(env)
        return [*(link.send(commit=n == 4) for n in range(5)), *link.elements()]

    if _has_verbs(env):
        env.attempt("before connect", early)
        env.attempt("5 posts to 4 slots", overfill)


@probe(KILLS_CONTEXT)
def verbs_shared_receives(env: ProbeContext) -> None:
    """Is a linked list's receive acknowledged by its counter, and what are the counters then?"""

    def rounds() -> list[object]:
        ctx, seen = env.rdma_ctx, list[object]()
        shared = ctx.shared_receive_queue(2)
        link = _Link(env, shared=shared)
        for _ in range(4):
            seen.append(link.receive())
            link.send("SEND")
            for element in link.take(link.received):
                seen.append(str(element))
                ctx.rpc("probe_acknowledge_receive", ctx, shared, element.counter)
        return seen

    env.attempt("4 posts to 2 slots, each with its element", rounds)
