"""Runs a card, and those linked to it, in short slices on whichever thread has the time."""

from __future__ import annotations

import math

from doca_py._driver.interrupts import InterruptsHeld, uninterrupted
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import LOCK, atomically

_BUDGET = 20_000  # instructions: about a millisecond of simulation
_EVENT_COST = 200
_BATCH_DIVISOR = 8
_BATCH_TIME = 1e-5


def run_slice(card: Card, limit: float = math.inf, *, alone: bool = False) -> bool:
    """Run events up to the device time `limit`, until the budget is used or the host should look.

    Returns whether any ran.
    """
    with LOCK:
        return uninterrupted(_run if alone or len(card.linked) == 1 else _run_linked, card, limit)


def pass_time(card: Card, moment: float) -> None:
    """Let idle device time pass."""
    with LOCK, InterruptsHeld():
        card.scheduler.advance(moment)
        _end_slice(card)


def recheck_memory(card: Card) -> None:
    """Have parked kernels look again, since the host's writes to its own memory leave no trace."""
    for peer in card.linked:
        if peer.memory.waiters:
            atomically(peer.memory.recheck)


def total_changes(card: Card) -> int:
    if len(card.linked) == 1:
        return card.scheduler.changes
    return sum(peer.scheduler.changes for peer in card.linked)


def next_time(card: Card) -> float:
    """When the next event of any linked card is due, on this one's clock."""
    with LOCK:
        if len(card.linked) == 1:
            return card.scheduler.next_time()
        return min(peer.scheduler.next_time() - peer.epoch for peer in card.linked) + card.epoch


def _run(card: Card, limit: float) -> bool:
    scheduler = card.scheduler
    scheduler.begin_slice()
    while not scheduler.host_should_look and scheduler.budget_used < _BUDGET:
        if not scheduler.step(limit):
            break
        scheduler.spend(_EVENT_COST)
    # Go on a little, or a host with many things in flight would look at them all after each.
    if batch := scheduler.backlog() // _BATCH_DIVISOR:
        limit = min(limit, scheduler.now + _BATCH_TIME)
        while batch and scheduler.budget_used < _BUDGET and scheduler.step(limit):
            batch -= 1
    _end_slice(card)
    return scheduler.budget_used > 0


def _run_linked(first: Card, limit: float) -> bool:
    """Keep the clocks of linked cards together, by taking the earliest event of them all."""
    group = first.linked
    schedulers = [card.scheduler for card in group]
    for scheduler in schedulers:
        scheduler.begin_slice()
    while not any(each.host_should_look or each.budget_used >= _BUDGET for each in schedulers):
        card = min(group, key=lambda card: card.scheduler.next_time() - card.epoch)
        if not card.scheduler.step(limit - first.epoch + card.epoch):
            break
        card.scheduler.spend(_EVENT_COST)
        for peer in group:
            peer.scheduler.advance(card.scheduler.now - card.epoch + peer.epoch)
    for card in group:
        _end_slice(card)
    return any(each.budget_used for each in schedulers)


def _end_slice(card: Card) -> None:
    card.watchdog.check(card.scheduler.now)
    card.scheduler.end_slice()
