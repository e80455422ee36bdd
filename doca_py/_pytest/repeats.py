"""Prints a failure that many seeds share once, with its seeds. Counts and JUnit keep them all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator
from itertools import groupby
from typing import Any

import pytest

_SeedsByCause = dict[str, list[int]]


class RepeatFilter:
    """A pytest plugin that leaves the repeats out while the terminal prints its summary."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        stats = terminalreporter.stats
        whole = {kind: stats[kind] for kind in ("failed", "error", "warnings") if kind in stats}
        failed = [each for kind in ("failed", "error") for each in whole.get(kind, ())]
        failed = [each for each in failed if "failure" in getattr(each, "dpa", {})]
        seeds_by_test, repeats = _group(failed)
        headlines: dict[str, list[str]] = defaultdict(list)
        for report in failed:
            headlines[report.nodeid] += report.dpa["failure"]["headlines"]

        def is_new(kind: str, entry: Any) -> bool:
            if kind == "warnings":
                return not any(each in entry.message for each in headlines.get(entry.nodeid, ()))
            return id(entry) not in repeats

        for kind, entries in whole.items():
            stats[kind] = [entry for entry in entries if is_new(kind, entry)]
        try:
            yield
        finally:
            stats.update(whole)
        if repeats and not terminalreporter.no_summary:
            terminalreporter.section("DPA failures by seed")
            for test, causes in seeds_by_test.items():
                terminalreporter.line(test)
                for cause, seeds in causes.items():
                    terminalreporter.line(f"  {cause}: {_listed(seeds)}")
            terminalreporter.line(f"Repeats not printed: {len(repeats)}. To see the last of them:")
            terminalreporter.line(dict(list(repeats.values())[-1].sections)["DPA replay"])


def _group(
    reports: list[pytest.TestReport],
) -> tuple[dict[str, _SeedsByCause], dict[int, pytest.TestReport]]:
    """Return the seeds by test and cause, and by id the reports that only repeat a lower seed."""
    seeds: dict[str, _SeedsByCause] = defaultdict(lambda: defaultdict(list))
    repeats = {}
    seeded = [report for report in reports if report.dpa["failure"]["seed"] is not None]
    for report in sorted(seeded, key=lambda report: report.dpa["failure"]["seed"]):
        failure = report.dpa["failure"]
        known = [seeds[failure["test"]][cause] for cause in failure["causes"]]
        if all(each and each[0] != failure["seed"] for each in known):
            repeats[id(report)] = report
        for each in known:
            each.append(failure["seed"])
    return dict(sorted(seeds.items())), repeats


def _listed(seeds: list[int]) -> str:
    """As in "seeds 0 to 3, 7, 8"."""
    unique, parts = sorted(set(seeds)), []
    for _, pairs in groupby(enumerate(unique), lambda pair: pair[1] - pair[0]):
        run = [str(seed) for _, seed in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return f"{'seeds' if unique[1:] else 'seed'} {', '.join(parts)}"
