"""Switches on the checks for undefined C: the build that they need, and their hooks."""

from __future__ import annotations

from functools import partial

from doca_py._fake.cpu.hart import Hart, Tracker
from doca_py._fake.cpu.memory.space import Observer
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import CheckHooks, Process
from doca_py._program.program import Program
from doca_py._program.rv64 import unset_locals, volatiles
from doca_py._program.rv64.clang import build_image
from doca_py._program.rv64.image import Image

_FLAGS = {
    "index-out-of-bounds": ("-fsanitize=array-bounds",),
    "division-by-zero": ("-fsanitize=integer-divide-by-zero",),
    "invalid-shift": ("-fsanitize=shift-exponent",),
    # Variables that share a slot in a frame would seem to have written each other.
    "uninitialised-read": ("-mllvm", "-no-stack-coloring", unset_locals.FLAG),
    "data-race": (volatiles.FLAG,),
}


def flags_for_all() -> list[str]:
    """For a build that is made before anyone has chosen the checks."""
    return [flag for flags in _FLAGS.values() for flag in flags]


def build_for(card: Card, program: Program) -> Image:
    """The program, instrumented for the checks that are on."""
    flags = [flag for code in _FLAGS if card.reporter.enabled(code) for flag in _FLAGS[code]]
    image = build_image(program, card.release, flags)
    if flags:
        image.build_plain = partial(build_image, program, card.release, ["-w"])
    return image


def check_written(card: Card, address: int, size: int, item_size: int) -> None:
    """The host has read items of this size from a heap."""
    if card.reporter.enabled("uninitialised-read"):
        from doca_py._fake.checks.uninitialised import check_host_read

        for process in card.processes:
            if isinstance(process, Process):
                check_host_read(process, address, size, item_size)


class UndefinedC(CheckHooks):
    codes = tuple(code for code in _FLAGS if code != "data-race")

    def observers(self, process: Process) -> list[Observer]:
        from doca_py._fake.checks.uninitialised import UninitialisedCheck, UnwrittenShadow

        self._check = UninitialisedCheck(process)
        return [partial(UnwrittenShadow, self._check)]

    def prepare(self, process: Process) -> None:
        from doca_py._fake.checks.stack_use import SPARE_BYTES, StackUse
        from doca_py._fake.checks.undefined_flow import UndefinedFlow

        check, limit = self._check, process.card.profile.stack_size & -16
        del self._check
        for name, address, size, _ in process.image.symbols:
            is_unset = name in (unset_locals.SYMBOL, unset_locals.MASK_SYMBOL)
            if is_unset and (region := process.space.find(address)):
                check.shadow_of(region).fill(address, size, 0xFF)
            if name == unset_locals.MASK_SYMBOL:
                check.unset_mask = address

        def new_tracker(hart: Hart) -> Tracker:
            flow = UndefinedFlow(check, hart, StackUse(hart, process.image, limit).grow)
            check.followers[hart] = flow.loading
            return flow

        process.cpu.track(new_tracker, limit + (SPARE_BYTES if process.image.build_plain else 0))
