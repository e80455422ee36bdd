"""Every check that watches through hooks."""

from __future__ import annotations

from doca_py._fake.checks import closing, undefined
from doca_py._fake.cpu.memory.space import Observer
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import CheckHooks, Process


class Races(CheckHooks):
    codes = ("data-race", "heap-no-writeback")

    def observers(self, process: Process) -> list[Observer]:
        from doca_py._fake.checks.races import observe_races

        return [observe_races(process)]


class FailedWaits(CheckHooks):
    """Always on. Its modules take long to import, and most runs never need them."""

    def wait_failed(self, process: Process) -> None:
        from doca_py._fake.checks import hangs, threads

        threads.report_unwoken(process)
        hangs.report_stuck(process)
        threads.report_starved(process)


CHECKS: tuple[type[CheckHooks], ...] = (closing.Abandoned, Races, undefined.UndefinedC)


def enabled_checks(card: Card) -> list[CheckHooks]:
    chosen = [check() for check in CHECKS if any(map(card.reporter.enabled, check.codes))]
    return [FailedWaits(), *chosen]
