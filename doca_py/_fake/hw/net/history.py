"""What became of a port's frames, for `device.describe()` and failed waits."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass

from doca_py._driver.match import TCP, UDP, parse
from doca_py._fake.report.words import counted

_REMEMBERED_RUNS = 24
_MOST_FATES = 16


@dataclass(slots=True)
class _Run:
    """Frames in a row that had the same fate. `frame` is the first."""

    first: int
    last: int
    fate: str
    frame: bytes


class History:
    """Frames count from 1. Older runs are only counted, so that memory stays constant."""

    def __init__(self, heading: str) -> None:
        self._heading = heading
        self._runs: deque[_Run] = deque()
        self._earlier: Counter[str] = Counter()
        self.count = 0

    def add(self, number: int, frame: bytes, fate: str) -> None:
        runs = self._runs
        if runs and runs[-1].fate == fate and runs[-1].last == number - 1:
            runs[-1].last = number
            return
        runs.append(_Run(number, number, fate, frame))
        if len(runs) > _REMEMBERED_RUNS:
            old = runs.popleft()
            has_room = old.fate in self._earlier or len(self._earlier) < _MOST_FATES
            self._earlier[old.fate if has_room else "other fates"] += old.last - old.first + 1

    def describe(self) -> list[str]:
        lines = [f"{counted(n, 'earlier frame')}: {fate}" for fate, n in self._earlier.items()]
        for run in self._runs:
            which = "the first is " if run.last > run.first else ""
            lines.append(f"{span(run.first, run.last)}: {run.fate} ({which}{summary(run.frame)})")
        return [f"{self._heading}, {line}" for line in lines]


def span(first: int, last: int) -> str:
    return f"frame {first}" if first == last else f"frames {first} to {last}"


def summary(frame: bytes) -> str:
    """Its length, and the fields that a rule can match."""
    import ipaddress

    headers = parse(frame)
    words = [f"{len(frame)} bytes", f"{frame[6:12].hex(':')} > {frame[:6].hex(':')}"]
    if headers.network > 14:
        words.append(f"VLAN {int.from_bytes(frame[14:16], 'big') & 0xFFF}")
    if not headers.version:
        return ", ".join([*words, f"ethertype {headers.ethertype:#06x}"])
    first, size = (12, 4) if headers.version == 4 else (8, 16)
    ends = []
    for side in (0, 1):
        at, port = headers.network + first + side * size, headers.transport + 2 * side
        end = str(ipaddress.ip_address(frame[at : at + size]))
        if headers.transport:
            end += f" port {int.from_bytes(frame[port : port + 2], 'big')}"
        ends.append(end)
    protocol = {TCP: "TCP", UDP: "UDP"}.get(headers.protocol, f"protocol {headers.protocol}")
    return ", ".join([*words, f"{protocol} {' > '.join(ends)}"])
