"""Runs the device in short bursts, on whichever thread has the time."""

from __future__ import annotations

import math

from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import LOCK, atomically

_BURST = 20_000  # instructions, or their like: about a millisecond
_EVENT_EFFORT = 200
_CROWD = 8
_CROWD_TIME = 1e-5


def burst(card: Card, limit: float = math.inf, *, alone: bool = False) -> None:
    """Run events up to the device time `limit`: for a while, or until the host can see a change."""
    with LOCK, InterruptsHeld():
        if alone or len(card.linked) == 1:
            _run(card, limit)
        else:
            _run_linked(card, limit)


def end_slice(card: Card) -> None:
    card.watchdog.check(card.scheduler.now)
    card.scheduler.end_slice()


def look_again(card: Card) -> None:
    """Have the parked kernels of these devices see what the host has written to its memory."""
    for peer in card.linked:
        if peer.memory.waiters:
            atomically(peer.memory.recheck)


def total_activity(card: Card) -> int:
    """A number that grows whenever anything changes on a device or one linked to it."""
    if len(card.linked) == 1:
        return card.scheduler.changes
    return sum(peer.scheduler.changes for peer in card.linked)


def _run(card: Card, limit: float) -> None:
    card.scheduler.begin_slice()
    while (
        not card.scheduler.host_should_look
        and card.scheduler.budget_used < _BURST
        and card.scheduler.step(limit)
    ):
        card.scheduler.spend(_EVENT_EFFORT)
    # Go on a little, or a host with many things in flight would look at them all after each.
    if crowd := card.scheduler.backlog() // _CROWD:
        limit = min(limit, card.scheduler.now + _CROWD_TIME)
        while crowd and card.scheduler.budget_used < _BURST and card.scheduler.step(limit):
            crowd -= 1
    end_slice(card)


def _run_linked(first: Card, limit: float) -> None:
    """Keep the clocks of linked devices together, by taking the earliest event of them all."""
    group = first.linked
    for card in group:
        card.scheduler.begin_slice()
    while not any(
        card.scheduler.host_should_look or card.scheduler.budget_used >= _BURST for card in group
    ):
        card = min(group, key=lambda card: card.scheduler.next_time() - card.epoch)
        if not card.scheduler.step(limit - first.epoch + card.epoch):
            break
        card.scheduler.spend(_EVENT_EFFORT)
        for peer in group:
            peer.scheduler.advance(card.scheduler.now - card.epoch + peer.epoch)
    for card in group:
        end_slice(card)
