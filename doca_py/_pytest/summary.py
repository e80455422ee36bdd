"""The devices, the line coverage and the counts of a run, merged from every worker's reports."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pytest

from doca_py._core.counts import Hotspots, StackUse
from doca_py._core.discovery import DeviceInfo
from doca_py._device import Device

DeviceRecord = dict[str, str]


def device_record(info: DeviceInfo) -> DeviceRecord:
    """What to record of a device, in plain strings that xdist can send."""
    unknown = "none" if info.backend == "fake" else "unknown"
    return {
        "backend": info.backend,
        "card": f"{info.model or 'unknown model'} ({info.name}, {info.pci_address})",
        "firmware": info.firmware or unknown,
        "doca": info.doca_version or unknown,
        "dpacc": info.dpacc_version or unknown,
    }


def coverage_record(device: Device, root: Path) -> dict[str, Any]:
    """A device's line coverage, stack use and hotspots, in plain values that xdist can send."""
    # Relative paths, since a worker on another machine may have the project elsewhere.
    hits = [(_relative(file, root), list(each.items())) for file, each in device.coverage().items()]
    stacks = device.debug.stack_use()
    hotspots = [
        (function, file and _relative(file, root), line, count)
        for function, file, line, count in device.debug.hotspots()
    ]
    return {"hits": hits, "stacks": dict(stacks), "stack_size": stacks.limit, "hotspots": hotspots}


def header_line(device: DeviceRecord) -> str:
    line = "dpa: backend {backend}, card {card}, firmware {firmware}, DOCA {doca}, dpacc {dpacc}"
    return line.format_map(device)


class Summary:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.devices: dict[str, DeviceRecord] = {}
        """By header line."""
        self.backends_used: set[str] = set()
        self._hits: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._stacks: Counter[str] = Counter()
        self._stack_size = 0
        self._instructions: Counter[tuple[str, str | None, int | None]] = Counter()

    def add(self, report: pytest.TestReport) -> None:
        if device := report.dpa.get("device"):
            self.add_device(device)
            if report.when == "call" and not report.skipped:
                self.backends_used.add(device["backend"])
        for record in report.dpa.get("coverage", ()):
            for file, lines in record["hits"]:
                self._hits[str(self._root / file)].update(dict(lines))
            for kernel, peak in record["stacks"].items():
                self._stacks[kernel] = max(self._stacks[kernel], peak)
            self._stack_size = max(self._stack_size, record["stack_size"])
            for function, file, line, count in record["hotspots"]:
                self._instructions[function, file, line] += count

    def add_device(self, device: DeviceRecord) -> None:
        self.devices[header_line(device)] = device

    def covered_lines(self) -> tuple[int, int]:
        """How many lines ran, and how many there are."""
        files = self._hits.values()
        return sum(len(+hits) for hits in files), sum(map(len, files))

    def properties(self) -> dict[str, str]:
        """For JUnit XML. With several devices, each value lists the fake's and then the cards'."""
        records = [record for _, record in sorted(self.devices.items())]
        keys = records[0] if records else ()
        return {f"dpa_{key}": "; ".join(record[key] for record in records) for key in keys}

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
            (_relative(file, root), len(hits), len(+hits), _missed(hits))
            for file, hits in sorted(self._hits.items())
        ]
        hit, lines = self.covered_lines()
        rows.append(("TOTAL", lines, hit, ""))
        width = max(len(row[0]) for row in rows)
        table = [f"{'File':{width}}  Lines    Hit  Cover  Missed"]
        for name, lines, hit, missed in rows:
            percent = 100 * hit // max(lines, 1)
            table.append(f"{name:{width}}  {lines:5}  {hit:5}  {percent:4}%  {missed}".rstrip())
        return table

    def counts_tables(self) -> str:
        """Empty if no kernel ran."""
        tables = f"{StackUse(self._stacks, self._stack_size)}\n{Hotspots(self._instructions)}"
        return tables if self._stacks else ""


def _relative(file: str, root: Path) -> str:
    path = Path(file)
    return str(path.relative_to(root)) if path.is_relative_to(root) else file


def _missed(hits: Counter[int]) -> str:
    """The lines that never ran, as in "3-7, 12". A range may span lines that have no code."""
    runs: list[list[int]] = [[]]
    for line in sorted(hits):
        if hits[line]:
            runs.append([])
        else:
            runs[-1].append(line)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs if run)
