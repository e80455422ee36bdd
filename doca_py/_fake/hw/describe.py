"""The state of a device in words."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from doca_py._fake.abi.objects import Part
from doca_py._fake.hw.traps import name_bytes
from doca_py._fake.hw.window.keys import ADDRESS_MASK

if TYPE_CHECKING:
    from doca_py._fake.hw.activation import Activation
    from doca_py._fake.hw.card import Engine
    from doca_py._fake.hw.process import Process

_MOST_LINES = 100
_MOST_READS = 3


def describe(engine: Engine) -> str:
    mode = "live" if engine.live else f"seed {engine.options.seed}"
    busy = f"{len(engine.units.holders)} of {engine.units.count} EUs busy"
    lines = [f"Fake device ({mode}) at {engine.clock():.6f} s of modelled time, {busy}"]
    for process in engine.processes:
        lines += describe_process(process)
    return "\n".join(lines)


def describe_process(process: Process) -> list[str]:
    health = f"dead of {process.failure.code}" if process.failure else "ended"
    head = process.owner.with_origin()
    lines, members = [], dict(process.members)
    for (_, action), alike in itertools.groupby(process.activations, _summary):
        first, *others = alike
        if first.kind in ("thread", "handler") and isinstance(first.host, Part):
            lines += first.host.describe()
            members.pop(first.host, None)
        else:
            more = f" and {len(others)} more like it" if others else ""
            lines.append(f"{first}{more}: {action}")
        if first.window is not None:
            lines += [f"  {line}" for line in first.window.describe()]
    for member in members:
        lines += member.describe()
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more lines"]
    head += f": {health}" if process.dead else "" if lines else ": idle"
    return [head, *(f"  {line}" for line in lines)]


def _summary(activation: Activation) -> tuple[object, str]:
    return activation.host or activation.function, doing(activation)


def doing(activation: Activation) -> str:
    state, hart = activation.state, activation.hart
    if state == "queued":
        wanted = activation.affinity
        return "waiting for a free EU" if wanted is None else f"waiting for EU {wanted}"
    if hart is None:
        return "about to start"
    if state == "polling" and hart.poll is not None:
        return f"polling at {activation.site(hart.poll.pc)} on {_polled(activation)}"
    if activation.waits_for is not None:
        return f"{state} at {activation.site()}, waiting for {activation.waits_for}"
    return f"running at {activation.site()}"


def _polled(activation: Activation) -> str:
    assert activation.hart is not None
    poll, process = activation.hart.poll, activation.process
    assert poll is not None
    things = [str(thing) for thing in poll.objects if thing is not process.engine.units]
    for address, size in poll.reads[:_MOST_READS]:
        region = process.space.find(address)
        if region is None:
            things.append(f"host memory at {address & ADDRESS_MASK:#x}, through a window")
            continue
        value = process.space.peek(address, size)
        things.append(f"{name_bytes(process, region, address)} (it holds {value})")
    if poll.wait_ns is not None:
        things.append("the clock")
    return ", ".join(things) or "nothing, in an endless loop"
