"""Keeps one device's findings: once for each place, with a count."""

from __future__ import annotations

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._fake.report.catalogue import RULES, SYMPTOMS, rule_of
from doca_py._fake.report.location import Place, SourceLocation, script_place
from doca_py._fake.report.rule import Fault
from doca_py._finding import Finding
from doca_py._program.rv64.image import Image
from doca_py._script import warn


class Reporter:
    def __init__(
        self, checks: frozenset[str], silence: Iterable[str], only_logged: frozenset[str]
    ) -> None:
        self.findings: list[Finding] = []
        self.undelivered: deque[Finding] = deque()
        self.on_finding: Callable[[Finding, SourceLocation | None], None] | None = None
        """Called for each new finding, before a fault has ended anything."""
        self._on = {code for code in RULES if _chosen(code, checks)}
        self._only_logged = only_logged
        self._silenced: list[tuple[str, str | None, int | None]] = []
        self._by_place: dict[tuple[str, Place], Finding] = {}
        self._by_pc: dict[tuple[str, str, int], Finding | None] = {}
        self._diagnosed: dict[int, int] = {}
        """By position, the count of each finding when a failed wait last raised it."""
        for entry in silence:
            code, file, line = [*entry.split(":", 2), "", ""][:3]
            if line and not line.isdecimal():
                raise ArgumentValueError(f"silence takes CODE[:FILE[:LINE]], not {entry!r}")
            self.silence(code, file=file or None, line=int(line) if line else None)

    def enabled(self, code: str) -> bool:
        return code in self._on

    def silence(
        self, code: str, *, file: str | os.PathLike[str] | None = None, line: int | None = None
    ) -> None:
        """Report no more of a warning: anywhere, in one file, or at one line."""
        # The first release could silence `thread-returned`, and programs that do so still start.
        if rule_of(code).severity == "error" and code != "thread-returned":
            raise ArgumentValueError(f"{code} ends the context, so it cannot be silenced")
        if not isinstance(file, (str, os.PathLike, type(None))):
            raise ArgumentTypeError(f"file must be a path, not {type(file).__name__}")
        if not isinstance(line, (int, type(None))):
            raise ArgumentTypeError(f"line must be an integer, not {type(line).__name__}")
        self._silenced.append((code, None if file is None else os.path.normpath(file), line))
        self._by_pc.clear()

    def repeated(self, code: str, image: Image, pc: int) -> bool:
        """Count a warning if it needs no new message, as when it is off or was seen here before."""
        if code not in self._on:
            return True
        key = (code, image.key, pc)
        if key not in self._by_pc:
            return False
        if (finding := self._by_pc[key]) is not None:
            finding.count += 1
        return True

    def warn(
        self,
        code: str,
        message: str,
        site: SourceLocation | None,
        details: Iterable[str] = (),
        hint: str | None = None,
        place: Place | None = None,
    ) -> None:
        """Report a warning. With no site or place, it is where the user's script is now."""
        if code not in self._on or (site and self.repeated(code, site.image, site.pc)):
            return
        place = site.place() if site else place or script_place()
        finding = None
        if not self._is_silenced(code, place):
            finding = self._by_place.get((code, place))
            if finding is None:
                lines = (*details, *(site.lines() if site else ()))
                finding = Finding(code, "warning", message, *place, hint or RULES[code].cure, lines)
                self._by_place[code, place] = finding
                self.undelivered.append(finding)
                if code not in self._only_logged:
                    self._add(finding, site)
            else:
                finding.count += 1
        if site:
            self._by_pc[code, site.image.key, site.pc] = finding

    def error(self, fault: Fault, site: SourceLocation | None) -> Finding:
        place = site.place() if site else (None, None)
        lines = (*fault.details, *(site.lines() if site else ()))
        hint = fault.hint or RULES[fault.code].cure
        finding = Finding(fault.code, "error", fault.message, *place, hint, lines)
        self._add(finding, site)
        return finding

    def explain_wait(self, diagnose: Callable[[], None]) -> list[Finding]:
        """The warnings for a failed wait, with the likeliest cause first.

        Those are the causes found now, then earlier warnings, and last mere symptoms. What was
        true only when an earlier wait failed is left out.
        """
        before = [finding.count for finding in self.findings]
        enabled, self._on = self._on, self._on - SYMPTOMS
        try:
            diagnose()
        finally:
            self._on = enabled
        if [finding.count for finding in self.findings] == before:
            diagnose()
        ranked = []
        for index, finding in enumerate(self.findings):
            is_new = index >= len(before) or finding.count > before[index]
            if is_new:
                self._diagnosed[index] = finding.count
            elif self._diagnosed.get(index) == finding.count:
                continue
            if finding.severity == "warning":
                ranked.append(((2 if finding.code in SYMPTOMS else 0) if is_new else 1, finding))
        return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]

    def deliver(self) -> None:
        """Issue the new warnings. Call it on a thread of the user's, without the lock."""
        while True:
            try:
                finding = self.undelivered.popleft()
            except IndexError:
                return
            if finding.code in self._only_logged:
                note = "name your DOCA release with release= to make this a finding"
                logging.getLogger("doca_py").warning("%s\n  note: %s", finding, note)
            else:
                warn(str(finding), finding)

    def _add(self, finding: Finding, site: SourceLocation | None) -> None:
        self.findings.append(finding)
        if self.on_finding is not None:
            self.on_finding(finding, site)

    def _is_silenced(self, code: str, place: Place) -> bool:
        path = os.path.normpath(place[0] or "")
        return any(
            code == silenced
            and line in (None, place[1])
            and (file is None or path == file or path.endswith(os.sep + file))
            for silenced, file, line in self._silenced
        )


def _chosen(code: str, checks: frozenset[str]) -> bool:
    return code in checks or "all" in checks or ("default" in checks and RULES[code].default)
