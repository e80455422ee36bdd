"""Runs probes on the fake and on the card, and builds the report."""

from __future__ import annotations

import difflib
import pkgutil
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import doca_py as dp
from doca_py._choice import Backend
from doca_py._probes import environment, topics
from doca_py._probes.context import (
    PROGRAM,
    REGISTRY,
    RISKS,
    SAFE,
    WAIT_TIMEOUT,
    Probe,
    ProbeContext,
)
from doca_py._probes.isolation import Outcome, Send, run_isolated
from doca_py._program.rv64.clang import build_image
from doca_py._releases import parse_release

_REPORT_VERSION = 1
_SETUP_TIMEOUT = 300
"""Seconds for finding the card and building the program that most probes share."""
_FAKE_SECOND_FUNCTION = "fake_2"


def catalogue() -> list[Probe]:
    """Every probe, the safest first, so that most have run if one hangs the card."""
    for module in pkgutil.iter_modules(topics.__path__, f"{topics.__name__}."):
        import_module(module.name)
    return sorted(REGISTRY.values(), key=lambda each: (RISKS.index(each.risk), each.run.__module__))


def select(names: Sequence[str], risk: str) -> list[Probe]:
    """The named probes, or with no names all that `risk` allows."""
    probes = catalogue()
    allowed = RISKS[: RISKS.index(risk) + 1]
    for name in names:
        if name not in REGISTRY:
            close = difflib.get_close_matches(name, REGISTRY, 1)
            hint = f"Did you mean {close[0]}?" if close else "--list shows them all."
            raise dp.ArgumentValueError(f"no probe is called {name!r}. {hint}")
        if (needed := REGISTRY[name].risk) not in allowed:
            raise dp.ArgumentValueError(f"{name} runs only with --risk {needed}")
    return [each for each in probes if (each.name in names if names else each.risk in allowed)]


class Result(NamedTuple):
    probe: Probe
    fake: Outcome
    card: Outcome | None

    @property
    def verdict(self) -> str:
        if self.fake.status != "completed":
            return "unsettled"
        if self.card is None:
            return "fake-only"
        same = (self.card.status, self.card.facts) == (self.fake.status, self.fake.facts)
        return "same" if same else "differs"


@dataclass
class Runner:
    """Runs each probe in a fork of this process, and so must never open a card itself."""

    probes: list[Probe]
    device: str | None
    rdma_device: str | None
    timeout: float
    wire: str | None
    results: list[Result] = field(default_factory=list)
    card: dict[str, Any] | None = None
    lost: str | None = None
    release: str | None = None
    """The DOCA release that the fake stands for: the card's, if the fake knows it."""

    def find_card(self, backend: Backend | None) -> None:
        """Set `card`, if `backend` allows one."""

        def find(send: Send) -> None:
            with dp.open(backend, device=self.device) as device:
                send("fact", ["device", environment.describe_device(device)])

        found = run_isolated(find, _SETUP_TIMEOUT)
        if found.status != "completed":
            raise dp.BackendError(found.reason)
        if found.facts["device"]["backend"] == "native":
            self.card = found.facts["device"]
            with suppress(dp.Error):
                self.release = str(parse_release(found.facts["device"]["doca_version"]))

    def prepare(self) -> None:
        """Build the program that most probes share, and try it on the card."""
        if self.card and (problem := self._health_check(_SETUP_TIMEOUT)):
            self.lost = f"the card cannot run the probes' kernels: {problem}"
        _preload()

    def run(self, probe: Probe) -> Result:
        limit = self.timeout + probe.extra_seconds
        fake, card = run_isolated(lambda send: self._on_fake(probe, send), limit), None
        if self.card and not self.lost and (self.wire or not probe.needs_wire):
            card = run_isolated(lambda send: self._on_card(probe, send), limit)
        self.results.append(result := Result(probe, fake, card))
        suspect = card and (probe.risk != SAFE or card.status != "completed")
        if suspect and (problem := self._health_check(max(self.timeout, 3 * WAIT_TIMEOUT))):
            self.lost = f"the card stopped answering after {probe.name}: {problem}"
        return result

    def report(self) -> dict[str, Any]:
        pending = [probe.name for probe in self.probes[len(self.results) :]]
        return {
            "version": _REPORT_VERSION,
            "host": environment.describe_host(),
            "card": self.card,
            "rdma_device": self.rdma_device,
            "wire": self.wire,
            "complete": not pending and not self.lost,
            "card_lost": self.lost,
            "not_run": pending,
            "probes": [_entry(result) for result in self.results],
        }

    def _on_card(self, probe: Probe, send: Send) -> None:
        name = self.card and self.card["name"]
        device = dp.open("native", device=name or None, timeout=WAIT_TIMEOUT)
        _experiment(device, probe, send, self.rdma_device, self.wire)

    def _on_fake(self, probe: Probe, send: Send) -> None:
        # With a seed the answers repeat, and timeouts pass in modelled time.
        device = dp.open(
            "fake", timeout=WAIT_TIMEOUT, seed=0, checks="default", release=self.release
        )
        _experiment(device, probe, send, self.rdma_device and _FAKE_SECOND_FUNCTION)

    def _health_check(self, limit: float) -> str:
        """Why the card does not answer an RPC, or "" if it does."""
        check = Probe("", "", SAFE, _answer_rpc, 0, PROGRAM)
        return run_isolated(lambda send: self._on_card(check, send), limit).reason


def _answer_rpc(env: ProbeContext) -> None:
    if (answer := env.ctx.rpc("doca_py_sum", 1, 2, 3)) != 6:
        raise dp.BackendError(f"an RPC returned {answer} for 1 + 2 + 3")


def _preload() -> None:
    """Import and build here, once, what every child would otherwise do for itself."""
    for package in ("doca_py._fake", "doca_py._flexio"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    import_module("doca_py._program.dwarf.source_map")
    build_image(PROGRAM)


def _experiment(
    device: dp.Device, probe: Probe, send: Send, rdma_device: str | None, wire: str | None = None
) -> None:
    warnings.simplefilter("ignore", dp.DpaWarning)
    with device:
        try:
            probe.run(ProbeContext(device, probe.program, send, rdma_device, wire))
        finally:
            for code in sorted({finding.code for finding in device.findings}):
                send("remark", f"finding: {code}")
        # Sent before closing, since a probe may leave things in a state that cannot be closed.
        send("end", ["completed", ""])


def _entry(result: Result) -> dict[str, Any]:
    probe = result.probe
    return {
        "name": probe.name,
        "question": probe.question,
        "risk": probe.risk,
        "verdict": result.verdict,
        "fake": result.fake._asdict(),
        "card": result.card and result.card._asdict(),
    }
