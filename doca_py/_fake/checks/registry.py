"""Every check that watches through hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._fake.checks import queues, threads
from doca_py._fake.checks.hooks import Check

if TYPE_CHECKING:
    from doca_py._fake.cpu.memory.observer import Observer
    from doca_py._fake.hw.process import Process


class Races(Check):
    codes = ("data-race", "heap-no-writeback")

    def observers(self, process: Process) -> list[Observer]:
        from doca_py._fake.checks.races import RaceCheck

        return [RaceCheck(process)]


class UninitialisedReads(Check):
    codes = ("uninitialised-read",)

    def observers(self, process: Process) -> list[Observer]:
        from doca_py._fake.checks.uninitialised import UninitialisedCheck

        return [UninitialisedCheck(process)]


CHECKS: tuple[type[Check], ...] = (
    threads.Unwoken,
    threads.Abandoned,
    threads.Unheard,
    threads.Starved,
    queues.Unarmed,
    queues.Unreported,
    Races,
    UninitialisedReads,
)
