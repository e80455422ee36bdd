"""Runs the device in short bursts, on whichever thread has the time."""

from __future__ import annotations

import math

from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.sim.lock import atomically

_BURST = 20_000  # instructions, or their like: about a millisecond
_EVENT_EFFORT = 200
_CROWD = 8
_CROWD_TIME = 1e-5


def burst(engine: Engine, limit: float = math.inf, *, alone: bool = False) -> None:
    """Run events up to the device time `limit`: for a while, or until the host can see a change."""
    with LOCK, InterruptsHeld():
        if alone or len(engine.linked) == 1:
            _run(engine, limit)
        else:
            _run_linked(engine, limit)


def look_again(engine: Engine) -> None:
    """Have the parked kernels of these devices see what the host has written to its memory."""
    for peer in engine.linked:
        if peer.parked:
            atomically(peer.look_again)


def total_activity(engine: Engine) -> int:
    """A number that grows whenever anything changes on a device or one linked to it."""
    if len(engine.linked) == 1:
        return engine.activity
    return sum(peer.activity for peer in engine.linked)


def _run(engine: Engine, limit: float) -> None:
    engine.shown = False
    engine.effort = 0
    while not engine.shown and engine.effort < _BURST and engine.step(limit):
        engine.effort += _EVENT_EFFORT
    # Go on a little, or a host with many things in flight would look at them all after each.
    if crowd := engine.backlog() // _CROWD:
        limit = min(limit, engine.now + _CROWD_TIME)
        while crowd and engine.effort < _BURST and engine.step(limit):
            crowd -= 1
    engine.end_burst()


def _run_linked(first: Engine, limit: float) -> None:
    """Keep the clocks of linked devices together, by taking the earliest event of them all."""
    group = first.linked
    for engine in group:
        engine.shown = False
        engine.effort = 0
    while not any(engine.shown or engine.effort >= _BURST for engine in group):
        engine = min(group, key=lambda engine: engine.next_time() - engine.epoch)
        if not engine.step(limit - first.epoch + engine.epoch):
            break
        engine.effort += _EVENT_EFFORT
        for peer in group:
            peer.advance(engine.now - engine.epoch + peer.epoch)
    for engine in group:
        engine.end_burst()
