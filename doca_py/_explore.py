"""Running one function under many schedules."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, TypeVar

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py import _open
from doca_py._errors import ArgumentTypeError, ArgumentValueError, DpaWarning, FindingsError

T = TypeVar("T")


def explore(
    function: Callable[[dp.Device], T],
    seeds: int | Iterable[int] = 100,
    *,
    device: str | None = None,
    timeout: float | None = None,
    checks: str | Iterable[str] | None = None,
    watchdog: float | None = None,
    profile: dp.DeviceProfile | None = None,
    silence: str | Iterable[str] | None = None,
    coverage: bool | None = None,
    release: str | None = None,
    mode: str | None = None,
    jit: bool | None = None,
    **unknown: NoReturn,
) -> list[T]:
    """Call `function(device)` on a fresh fake for each seed, and return the results.

    `seeds` is a count or the seeds themselves, and the options go to `dp.open`. The first exception
    passes through, and the first finding raises FindingsError. Either way the error says how to
    replay the run, and has the seed in `.seed`.
    """
    if not callable(function):
        raise ArgumentTypeError("explore takes a function of one argument, the device")
    if {"seed", "backend"} & unknown.keys():
        raise ArgumentTypeError("explore chooses the backend and the seed; pass seeds= instead")
    if not isinstance(seeds, Iterable):
        seeds = range(arguments.integer(seeds, "seeds", 1, arguments.UINT32_MAX))
    # An iterator would be used up by the first seed.
    checks, silence = (
        list(each) if isinstance(each, Iterator) else each for each in (checks, silence)
    )
    options = _open.given(device=device, timeout=timeout, checks=checks, watchdog=watchdog)
    options |= _open.given(profile=profile, silence=silence, coverage=coverage, release=release)
    options |= _open.given(mode=mode, jit=jit)
    results = [_run(function, seed, options | unknown) for seed in seeds]
    if not results:
        raise ArgumentValueError("seeds is empty, so nothing was explored")
    return results


def _run(function: Callable[[dp.Device], T], seed: int, options: dict[str, Any]) -> T:
    device = _open.open("fake", seed=seed, **options)
    try:
        with warnings.catch_warnings(record=True) as caught, device:
            result = function(device)
        for warning in caught:
            # Findings come out as the error below, so only other warnings are passed on.
            if not (isinstance(warning.message, DpaWarning) and warning.message.finding):
                # The filters have been applied to it already.
                warnings.showwarning(
                    warning.message, warning.category, warning.filename, warning.lineno
                )
        if device.findings:
            raise FindingsError("the fake's checks found a mistake", device.findings)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        settings = "".join(f", {name}={value!r}" for name, value in options.items())
        _annotate(error, f'Failed with seed {seed}; replay: dp.open("fake", seed={seed}{settings})')
        error.seed = seed  # type: ignore[attr-defined]
        raise
    return result


def _annotate(error: BaseException, note: str) -> None:
    message = str(error)
    if error.args in ((), (message,)):
        error.args = (f"{message}\n\n{note}".lstrip(),)
    if note not in str(error):
        # Python 3.10 has no add_note(), though pytest shows its notes.
        vars(error).setdefault("__notes__", []).append(note)
