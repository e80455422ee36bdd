"""The far end of the cable on a card's port."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

SHORTEST_FRAME, PADDED_FRAME, LONGEST_FRAME = 14, 60, 0xFFFF
"""In bytes, without the frame check sequence. Ethernet pads a frame to `PADDED_FRAME`."""


class Link(Protocol):
    sees_queues: bool
    """Whether it is part of a model, and so carries no other traffic and honours `lossless`."""

    @property
    def lost(self) -> int:
        """How many frames came while there was no room to keep them for `take`."""

    def send(self, frame: bytes, gap: float, *, lossless: bool = False) -> None:
        """Send `gap` seconds after the frame before. A `lossless` one waits for a free buffer."""

    def backlog(self) -> int:
        """How many frames have been given to `send`, and have not reached the card yet."""

    def withdraw(self) -> None:
        """Forget those frames."""

    def take(self) -> list[tuple[float, bytes]]:
        """Some of the frames that have come from the card, each after its time in seconds."""

    def drained(self) -> Callable[[], bool]:
        """A test for whether the card is done with the frames so far. It needs `sees_queues`."""

    def close(self) -> None: ...
