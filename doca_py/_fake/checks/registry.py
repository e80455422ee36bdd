"""Every check that watches through hooks."""

from __future__ import annotations

from doca_py._fake.checks import closing, hangs, threads, undefined
from doca_py._fake.cpu.memory.space import Observer
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import CheckHooks, Process


class Races(CheckHooks):
    codes = ("data-race", "heap-no-writeback")

    def observers(self, process: Process) -> list[Observer]:
        from doca_py._fake.checks.races import observe_races

        return [observe_races(process)]


CHECKS: tuple[type[CheckHooks], ...] = (
    threads.Unwoken,
    closing.Abandoned,
    hangs.StuckKernels,
    threads.Starved,
    Races,
    undefined.UndefinedC,
)


def enabled_checks(card: Card) -> list[CheckHooks]:
    return [check() for check in CHECKS if any(map(card.reporter.enabled, check.codes))]
