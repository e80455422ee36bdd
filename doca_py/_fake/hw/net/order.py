"""Links two devices, and says who an operation of one is to the race check of the other."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.card import Card


def link(first: Card, second: Card) -> None:
    """From now on, whoever waits for one of the two cards runs both.

    Linked devices have one host: what it has seen on one, it can pass on to another.
    """
    if second in first.linked:
        return
    group = first.linked + second.linked
    for card in group:
        card.linked, card.epoch = group, card.scheduler.now
    checked = [card for card in group if card.ordering.enabled]
    if not checked:
        return
    host, visible = checked[0].ordering.host, checked[0].host.visible
    for card in checked:
        card.host.release(visible)
        card.ordering.host = host
    for card in group:
        card.host.visible = visible


@contextmanager
def visiting(home: Card, peer: Card, actor: Actor) -> Iterator[Actor]:
    """The actor that stands for `actor` on the peer's device.

    A device without the race check keeps no order, so it counts as a part of the host: it knows
    all that has reached either. That misses some races, and invents none.
    """
    if home.ordering.enabled == peer.ordering.enabled:
        yield actor
        return
    checked = home if home.ordering.enabled else peer
    checked.host.release(checked.host.visible)
    visitor = peer.ordering.begin(actor.name, (checked.host.visible,))
    actor.acquire(checked.host.visible)
    try:
        yield visitor
    finally:
        actor.release(checked.host.visible)
        visitor.release(checked.host.visible)
        visitor.end()
