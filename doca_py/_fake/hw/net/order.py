"""Who an RDMA operation is to the race check of the device that it reaches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.hw.card import Engine

_points: WeakKeyDictionary[object, SyncPoint] = WeakKeyDictionary()


def point_of(key: object) -> SyncPoint:
    point = _points.get(key)
    if point is None:
        point = _points[key] = SyncPoint()
    return point


def share_host(group: list[Engine]) -> None:
    """Linked devices have one host: what it has seen on one, it can pass on to another."""
    checked = [engine for engine in group if engine.ordering.enabled]
    if not checked:
        return
    host, visible = checked[0].ordering.host, checked[0].visible
    for engine in checked:
        engine.host_release(visible)
        engine.ordering.host = host
    for engine in group:
        engine.visible = visible


@contextmanager
def visiting(home: Engine, peer: Engine, actor: Actor) -> Iterator[Actor]:
    """The actor that stands for `actor` on the peer's device.

    A device without the race check keeps no order, so it counts as a part of the host: it knows
    all that has reached either. That misses some races, and invents none.
    """
    if home.ordering.enabled == peer.ordering.enabled:
        yield actor
        return
    checked = home if home.ordering.enabled else peer
    checked.host_release(checked.visible)
    visitor = peer.ordering.begin(actor.name, (checked.visible,))
    actor.acquire(checked.visible)
    try:
        yield visitor
    finally:
        actor.release(checked.visible)
        visitor.release(checked.visible)
        visitor.end()
