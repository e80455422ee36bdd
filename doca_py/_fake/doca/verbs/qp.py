"""Queue pairs, as the host creates them and takes them through their states."""

from __future__ import annotations

import math
import os
from typing import get_args
from weakref import WeakValueDictionary

from doca_py._driver.constants import family
from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.rdma.access import REMOTE_USES
from doca_py._fake.doca.verbs.attributes import Changes, PairSettings, require_reliable
from doca_py._fake.doca.verbs.domains import VerbsContext
from doca_py._fake.doca.verbs.keys import find_key
from doca_py._fake.doca.verbs.ports import GID_COUNT, gid_of
from doca_py._fake.doca.verbs.queue import SGE_SIZE, VerbsQueue, depth, power_of_two
from doca_py._fake.doca.verbs.srq import SharedQueue
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.rc import Denied, QueuePair, ReceiveQueue, Segment, State, Use, retries
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.report.words import counted

_STATES: tuple[State, ...] = get_args(State)
"""In the order of `enum doca_verbs_qp_state`."""
_REQUIRED: dict[tuple[State, State], str] = {
    ("reset", "init"): "ALLOW_REMOTE_WRITE ALLOW_REMOTE_READ PKEY_INDEX PORT_NUM",
    ("init", "init"): "",
    ("init", "ready_to_receive"): "RQ_PSN DEST_QP_NUM PATH_MTU AH_ATTR MIN_RNR_TIMER",
    ("ready_to_receive", "ready_to_send"): "SQ_PSN ACK_TIMEOUT RETRY_CNT RNR_RETRY",
    ("ready_to_send", "ready_to_send"): "",
    **{(state, target): "" for state in _STATES for target in ("reset", "error")},
}
"""The mask bits of each transition. The header asks for three more, which the sample leaves out."""
_BITS = family("DOCA_VERBS_QP_ATTR_")
_RIGHTS = {"read": "ALLOW_REMOTE_READ", "write": "ALLOW_REMOTE_WRITE", "atomic": "ATOMIC_MODE"}
_SEND_SIZE = 64

_listening: WeakValueDictionary[tuple[bytes, int], VerbsPair] = WeakValueDictionary()
"""The queue pairs of all fakes, by GID and number."""
os.register_at_fork(after_in_child=_listening.clear)


class VerbsPair(VerbsQueue):
    kind = "queue pair"

    def __init__(self, verbs: VerbsContext, settings: PairSettings) -> None:
        require_reliable(settings["qp_type"])
        _check_domain_rule(settings)
        self.shared = SharedQueue.of(settings["srq"]) if settings["srq"] else None
        send_size = depth(settings, "sq_wr", "send_max_sges")
        receive_size = 0 if self.shared else depth(settings, "rq_wr", "receive_max_sges")
        sent = _completion(settings, "send", send_size)
        received = _completion(settings, "receive", receive_size or self.shared)
        receive_ring = receive_size * power_of_two(settings["receive_max_sges"]) * SGE_SIZE
        parents = filter(None, (sent, received, self.shared, settings["external_uar"]))
        super().__init__(verbs, settings, send_size * _SEND_SIZE + receive_ring, *parents)
        self.settings = settings.values | {"sq_wr": send_size, "rq_wr": receive_size}
        self.send_sges: int = settings["send_max_sges"]
        self.signals_all = bool(settings["sq_sig_all"])
        self.rights: set[str] = set()
        self.receives = self.shared.receives if self.shared else ReceiveQueue(self, receive_size)
        sends = WorkQueue(self, self.context.process, send_size, sent.queue if sent else None)
        reports = received.queue if received else None
        self.pair = QueuePair(self, self.wire_number, self.translate, sends, self.receives, reports)
        self.pair.user_data = settings["user_index"]
        self.start(self.pair)
        _listening[gid_of(self.card, self.function), self.wire_number] = self

    def translate(self, segment: Segment, use: Use) -> MemoryKey | None:
        if use in REMOTE_USES and use not in self.rights:
            raise Denied(f"{self.with_origin()} lacks {REMOTE_USES[use]} access")
        queue = self.shared if self.shared and use == "receive buffer" else self
        return find_key(queue, segment, use) if segment.size else None

    def modify(self, changes: Changes, mask: int) -> None:
        self.context.working()
        require(not mask & ~sum(_BITS.values()), "INVALID_VALUE", "the mask has an unknown bit")
        given, pair = {name for name, bit in _BITS.items() if mask & bit}, self.pair
        if "CURRENT_STATE" in given:
            is_true = _STATES[changes["current_state"]] == pair.state
            require(is_true, "INVALID_VALUE", f"the state of {self} is {pair.state}")
        target = _STATES[changes["next_state"]] if "NEXT_STATE" in given else pair.state
        step = f"from {pair.state} to {target}"
        require((pair.state, target) in _REQUIRED, "INVALID_VALUE", f"{self} cannot go {step}")
        missing = [name for name in _REQUIRED[pair.state, target].split() if name not in given]
        require(not missing, "INVALID_VALUE", f"to go {step}, the mask needs {', '.join(missing)}")
        if "PORT_NUM" in given:
            require_range("the port", changes["port_num"], 1, 1)
        self._enter(target, changes)
        for use, name in _RIGHTS.items():
            if name in given:
                (self.rights.add if changes[name.lower()] else self.rights.discard)(use)
        if "MIN_RNR_TIMER" in given:
            pair.retry_delay = _retry_delay(changes["min_rnr_timer"])

    def describe(self) -> list[str]:
        receives = f"receives from {self.shared}" if self.shared else self.receives.state()
        return [f"{self}: number {self.wire_number}, {self.pair.state}; {receives}"]

    def wait_failed(self) -> None:
        sends = self.pair.sends
        super().wait_failed()
        sends.report_loss()
        if sends.unflushed:
            count = counted(len(sends.unflushed), "send request")
            message = f"{self} has {count} posted and never committed"
            self.card.reporter.warn("verbs-not-committed", message, sends.unflushed[-1].site)
        hint = "set DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED on the last request of a batch"
        sends.report_deferred("it is not signalled", hint)
        self.pair.explain_to(self.card)

    def _enter(self, target: State, changes: Changes) -> None:
        pair = self.pair
        if target == "reset":
            pair.reset()
            self.rights.clear()
        elif target == "error":
            pair.enter_error(self.card.host.actor)
        elif target == "ready_to_receive":
            peer = _find_peer(changes)
            pair.mtu, pair.receive_sequence = 256 << changes["path_mtu"], _psn(changes["rq_psn"])
            pair.connect(peer.pair, target)
        elif pair.state == "ready_to_receive":
            exponent = changes["ack_timeout"]
            timeout = 4.096e-6 * 2**exponent if exponent else math.inf
            pair.answer_timeout = timeout * (changes["retry_cnt"] + 1)
            pair.receive_retries = retries(changes["rnr_retry"])
            pair.send_sequence = _psn(changes["sq_psn"])
        pair.state = target


def _check_domain_rule(settings: PairSettings) -> None:
    """Reported of 3.1 and 3.5. Where the rule turned is unknown, so those between take both."""
    release = settings.card.release
    if settings["dpa"] and settings["pd"]:
        require(release > (3, 1), "INVALID_VALUE", f"in DOCA {release}, set_dpa excludes set_pd")
    elif settings["dpa"]:
        require(release < (3, 5), "INVALID_VALUE", f"in DOCA {release}, set_dpa needs set_pd too")


def _completion(settings: PairSettings, direction: str, is_needed: object) -> Completion | None:
    completion: Completion | None = settings[f"{direction}_dpa_completion"] or None
    if completion is None:
        require(not is_needed, "INVALID_VALUE", f"{direction}_dpa_completion must be set")
    else:
        completion.require_started()
    return completion


def _find_peer(changes: Changes) -> VerbsPair:
    address, number = changes["ah_attr"], changes["dest_qp_num"]
    require(address and address["gid"], "INVALID_VALUE", "the address or its GID is not set")
    require_range("the GID index", address["sgid_index"], 0, GID_COUNT - 1)
    peer = _listening.get((bytes(address["gid"]), number))
    if peer is None or peer.pair.is_closed:
        where = "it is closed, or in another process, which a fake cannot reach"
        raise StatusError("CONNECTION_ABORTED", f"that GID has no queue pair {number}: {where}")
    return peer


def _psn(number: int) -> int:
    return number & 0xFF_FFFF


def _retry_delay(code: int) -> float:
    """InfiniBand's table: from 0.01 ms it doubles in two steps, and 0 is the longest."""
    doublings, half = divmod(code or 32, 2)
    return (1.5e-5 if half and doublings else 1e-5) * (1 << doublings)


class PairCalls(HostCalls):
    doca_verbs_qp_destroy = VerbsPair.method("destroy")
    doca_verbs_qp_get_qpn = VerbsPair.getter("wire_number")
    doca_verbs_qp_create = VerbsPair.constructor()

    def doca_verbs_qp_get_dpa_handle(self, qp: VerbsPair, dpa_ctx: Context) -> int:
        return qp.handle_in(dpa_ctx)

    def doca_verbs_qp_modify(self, qp: VerbsPair, changes: Changes, attr_mask: int) -> None:
        qp.modify(changes, attr_mask)

    def doca_verbs_qp_query(self, qp: VerbsPair, changes: Handle, settings: PairSettings) -> int:
        settings.values.update(qp.settings)
        Changes.of(changes).set("current_state", _STATES.index(qp.pair.state))
        return _BITS["CURRENT_STATE"]
