"""Flow tables: where the NIC sends a frame, going by its headers."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from doca_py._driver.match import MATCH_SIZE, OFFSETS, TCP, UDP, mac_key, match_key, parse

_PAST_THE_MACS = ~mac_key(b"\xff" * 12)
_PORTS = sum(
    0xFFFF << 8 * (MATCH_SIZE - at - 2) for name, at in OFFSETS.items() if name.endswith("_port")
)


class Verdict(NamedTuple):
    """What a rule does. `target` is the queue or the table, and `tag` goes into the CQE."""

    kind: Literal["queue", "table", "wire", "vport", "drop", "miss"]
    target: Any = None
    tag: int = 0


MISS = Verdict("miss")


class FlowTable:
    """The lowest priority value goes first, and among equals the oldest mask and rule."""

    def __init__(self) -> None:
        self._groups: dict[tuple[int, int], dict[int, list[Verdict]]] = {}
        self.has_had_rules = False

    def __bool__(self) -> bool:
        return bool(self._groups)

    def add(self, priority: int, mask: int, value: int, verdict: Verdict) -> None:
        if (priority, mask) not in self._groups:
            groups = [*self._groups.items(), ((priority, mask), {})]
            self._groups = dict(sorted(groups, key=lambda group: group[0][0]))
        self._groups[priority, mask].setdefault(value, []).append(verdict)
        self.has_had_rules = True

    def remove(self, priority: int, mask: int, value: int, verdict: Verdict) -> None:
        group = self._groups[priority, mask]
        group[value].remove(verdict)
        if not group[value]:
            del group[value]
        if not group:
            del self._groups[priority, mask]

    def look_up(self, frame: bytes) -> Verdict:
        """Follows rules that lead to further tables."""
        key, is_whole = mac_key(frame), False
        for (_, mask), group in self._groups.items():
            if mask & _PAST_THE_MACS and not is_whole:
                key, is_whole = match_key(frame), True
            if verdicts := group.get(key & mask):
                if mask & _PORTS and not key & _PORTS and _lacks_its_ports(frame):
                    continue
                verdict = verdicts[0]
                if verdict.kind != "table":
                    return verdict
                last: Verdict = verdict.target.look_up(frame)
                return last._replace(tag=last.tag or verdict.tag)
        return MISS


def _lacks_its_ports(frame: bytes) -> bool:
    """A later fragment or a cut header has zeros in the key, which must not match port 0."""
    headers = parse(frame)
    return headers.protocol in (TCP, UDP) and not headers.transport
