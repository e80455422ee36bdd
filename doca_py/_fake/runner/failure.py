"""What the error of a failed wait says."""

from __future__ import annotations

from functools import partial

from doca_py._errors import WaitTimeout
from doca_py._fake.checks import hangs
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import Process

_LONG_RUN = 1000  # instructions; a kernel that has run fewer has only just started
_RAISE_IT = (
    "If the kernel is meant to run this long, raise timeout= in this call or in dp.open() "
    "(--timeout for doca-py run), or give it less work."
)


def wait_error(card: Card, what: object, timeout: float, *, idle: bool) -> WaitTimeout:
    """Call it with the lock held. `idle` says that the device can do no more by itself."""
    cards = [card, *(each for each in card.linked if each is not card)]
    findings = [f for each in cards for f in each.reporter.explain_wait(partial(_diagnose, each))]
    if idle:
        summary = (
            f"gave up waiting for {what}: on the device, nothing could still end it "
            f"(timeout {timeout:g} s)"
        )
    else:
        summary = f"timed out after {timeout:g} s waiting for {what}"
    if not any(finding.code in hangs.CODES for finding in findings):
        summary += ("" if idle else _progress(cards)) or _suspicion(cards)
    state = "\nLinked by RDMA: ".join(each.describe() for each in cards)
    return WaitTimeout(summary, findings, state)


def _diagnose(card: Card) -> None:
    for process in card.processes:
        process.diagnose()


def _suspicion(cards: list[Card]) -> str:
    unchecked = [card for card in cards if not card.reporter.enabled("rank-left-barrier")]
    processes = (each for card in unchecked for each in card.processes)
    guesses = (hangs.suspected_barrier(each) for each in processes if isinstance(each, Process))
    return next((f"\n  A possible cause: {guess}." for guess in guesses if guess), "")


def _progress(cards: list[Card]) -> str:
    """A slow kernel would otherwise look like a hung one."""
    holders = (run for card in cards for run in card.units.holders.values())
    runs = [run for run in holders if isinstance(run, Activation) and run.has_hart]
    computing = [run for run in runs if run.state == "running" and run.hart.retired >= _LONG_RUN]
    if not computing:
        if timed := next(filter(_waits_for_the_clock_alone, runs), None):
            return f"\n  {timed} waits for nothing but the clock, at {timed.site()}. {_RAISE_IT}"
        return ""
    run = max(computing, key=lambda run: run.hart.retired)
    others = f", as are {len(computing) - 1} more" if len(computing) > 1 else ""
    seconds = run.hart.retired * run.card.instruction_time
    return (
        f"\n  {run} is still computing{others}. It is at {run.site()}, after "
        f"{run.hart.retired:,} instructions and {seconds:.3g} s of device time."
        f"\n  The fake computes far more slowly than a card. {_RAISE_IT}{_about_jit(run)}"
    )


def _waits_for_the_clock_alone(run: Activation) -> bool:
    poll = run.hart.poll if run.state == "polling" else None
    return poll is not None and poll.remaining is not None and not (poll.reads or poll.objects)


def _about_jit(run: Activation) -> str:
    if not run.card.options.jit:
        return " dp.open(jit=True) or DOCA_PY_JIT=1 makes most computing far faster."
    from doca_py._fake.cpu.jit.processor import JitProcessor

    if isinstance(cpu := run.process.cpu, JitProcessor):
        problem = cpu.functions.problem
    else:
        problem = "it does not work with gdb, coverage, or the checks of races and unwritten memory"
    return f"\n  jit=True had no effect: {problem}" if problem else ""
