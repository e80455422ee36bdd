"""The moments that checks can watch. A hook that no check overrides costs an empty loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from doca_py._fake.cpu.memory.observer import Observer
    from doca_py._fake.doca.dpa.thread import Thread
    from doca_py._fake.hw.activation import Activation
    from doca_py._fake.hw.process import Process


class Check:
    """One check of one device. It is made only if one of its `codes` is switched on."""

    codes: ClassVar[tuple[str, ...]]

    def observers(self, process: Process) -> list[Observer]:
        """What is to see each access to the memory of a new process."""
        return []

    def activation_ended(self, activation: Activation) -> None:
        """`activation.outcome` says how."""

    def thread_halted(self, thread: Thread) -> None:
        """The host is about to tear a DOCA thread down."""

    def wait_failed(self, process: Process) -> None:
        """A host wait has ended in vain, and this process is alive."""


class Hooks:
    """For each method of Check, the bound methods that override it."""

    def __init__(self) -> None:
        self.observers: list[Callable[[Process], list[Observer]]] = []
        self.activation_ended: list[Callable[[Activation], None]] = []
        self.thread_halted: list[Callable[[Thread], None]] = []
        self.wait_failed: list[Callable[[Process], None]] = []

    def add(self, check: Check) -> None:
        for name, hooks in vars(self).items():
            if getattr(type(check), name) is not getattr(Check, name):
                hooks.append(getattr(check, name))
