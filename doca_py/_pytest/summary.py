"""What a run used and covered, gathered from the reports of every worker."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from doca_py._core.info import DeviceInfo

Rig = dict[str, str]


def rig_of(info: DeviceInfo) -> Rig:
    """What to record of a device, in plain strings that xdist can send."""
    unknown = "none" if info.backend == "fake" else "unknown"
    return {
        "backend": info.backend,
        "card": f"{info.model or 'unknown model'} ({info.name}, {info.pci_address})",
        "firmware": info.firmware or unknown,
        "doca": info.doca_version or unknown,
        "dpacc": info.dpacc_version or unknown,
    }


def header_line(rig: Rig) -> str:
    template = (
        "dpa: backend {backend}, card {card}, firmware {firmware}, DOCA {doca}, dpacc {dpacc}"
    )
    return template.format_map(rig)


class Summary:
    def __init__(self) -> None:
        self.rigs: dict[str, Rig] = {}
        self.backends_used: set[str] = set()
        self._hits: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def add(self, report: pytest.TestReport) -> None:
        news = report.dpa
        if rig := news.get("rig"):
            self.rigs[rig["backend"]] = rig
            if report.when == "call" and not report.skipped:
                self.backends_used.add(rig["backend"])
        for file, lines in news.get("coverage", {}).items():
            self._hits[file].update(dict(lines))

    def properties(self) -> dict[str, str]:
        """For JUnit XML. With both backends, each value lists the fake's and then the card's."""
        rigs = [self.rigs[backend] for backend in sorted(self.rigs)]
        keys = rigs[0] if rigs else ()
        return {f"dpa_{key}": "; ".join(rig[key] for rig in rigs) for key in keys}

    def write_lcov(self, path: Path) -> None:
        records = []
        for file, hits in sorted(self._hits.items()):
            records += ["TN:", f"SF:{file}", *(f"DA:{line},{hits[line]}" for line in sorted(hits))]
            records += [f"LF:{len(hits)}", f"LH:{len(+hits)}", "end_of_record"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{record}\n" for record in records), "utf-8", "surrogateescape")

    def coverage_table(self, root: Path) -> list[str]:
        if not self._hits:
            return ["No C kernel ran on the fake."]
        rows = [
            (_shortened(file, root), len(hits), len(+hits), _missed(hits))
            for file, hits in sorted(self._hits.items())
        ]
        rows.append(("TOTAL", sum(row[1] for row in rows), sum(row[2] for row in rows), ""))
        width = max(len(row[0]) for row in rows)
        table = [f"{'File':{width}}  Lines    Hit  Cover  Missed"]
        for name, lines, hit, missed in rows:
            percent = 100 * hit // max(lines, 1)
            table.append(f"{name:{width}}  {lines:5}  {hit:5}  {percent:4}%  {missed}".rstrip())
        return table


def _shortened(file: str, root: Path) -> str:
    path = Path(file)
    return str(path.relative_to(root)) if path.is_relative_to(root) else file


def _missed(hits: Counter[int]) -> str:
    """Lines never run, as ranges that no line which did run interrupts."""
    runs: list[list[int]] = [[]]
    for line in sorted(hits):
        if hits[line]:
            runs.append([])
        else:
            runs[-1].append(line)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs if run)
